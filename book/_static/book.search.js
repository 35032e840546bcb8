// The page of results. Each quotes a passage, and its link leads there with the words marked.
// Sphinx's own search knows only pages, and quotes their TeX and their code.

(() => {
  const CONTEXT = 110; // characters quoted before the first word found; twice as many follow it
  const MOST_RESULTS = 40;

  /** The words and formulas of a passage, with no other markup, around the first word found. */
  function excerpt(passage, phrases = [], context = Infinity) {
    const pieces = (node) => {
      if (node.nodeType === Node.TEXT_NODE) return node.data.split(/(?<=\s)/);
      if (node.matches?.(".math, .highlighted")) return [node];
      if (node.matches?.(searchWords.NOT_TEXT)) return [];
      const inside = [...node.childNodes].flatMap(pieces);
      return node.matches?.("tr > * + *") && inside.length ? [" · ", ...inside] : inside;
    };
    const copy = passage.cloneNode(true);
    copy.querySelector(".eqno")?.remove();
    searchWords.mark(phrases, copy);
    const all = pieces(copy);
    const reach = (from, step, room) => {
      while (all[from + step] !== undefined && room > 0) room -= all[(from += step)].length ?? 8;
      return from;
    };
    const hit = Math.max(0, all.findIndex((piece) => piece.matches?.(".highlighted")));
    const [first, last] = [reach(hit, -1, context), reach(hit, 1, 2 * context)];
    const box = document.createElement(passage.matches("pre") ? "code" : "span");
    box.append(first ? "… " : "", ...all.slice(first, last + 1), last < all.length - 1 ? " …" : "");
    return box;
  }

  function listItem({ page, article, kind, id, names, passage }, phrases) {
    const [item, link, where, context] = ["li", "a", "small", "p"].map((tag) => document.createElement(tag));
    const find = phrases.map((phrase) => phrase.join(" ")).join();
    link.href = `${addressOf(page)}?${new URLSearchParams({ find, passage: passage?.number ?? "" })}#${id}`;
    for (const { element } of names.filter((name) => name.element)) {
      link.append(link.firstChild ? ", " : "", excerpt(element));
    }
    const title = article.querySelector("h1");
    if (title !== names[0].element) where.append(excerpt(title));
    context.className = "context";
    if (passage) context.append(excerpt(passage.element, phrases, kind === "term" ? Infinity : CONTEXT));
    item.append(link, where, context);
    return item;
  }

  function summary(asked, { query, results: { length }, complete }) {
    if (!length) {
      const hint = /\d/.test(asked) ? " Equations and figures are numbered by chapter, like 2.1." : "";
      return `Nothing was found for “${asked}”.${hint}`;
    }
    const count = length === 1 ? "One result" : `${length} results`;
    const instead = query === asked ? "" : `, in place of “${asked}”`;
    const rest = length > MOST_RESULTS ? ` These are the best ${MOST_RESULTS}.` : "";
    return `${count} for ${complete ? "" : "only some words of "}“${query}”${instead}.${rest}`;
  }

  async function search(query) {
    const placesOf = async (page) => searchPlaces.inArticle(page, await loadArticle(page));
    try {
      const places = await Promise.all(Search._index.docnames.map(placesOf));
      const answer = searchRanking.rank(query, places.flat());
      const shown = answer.results.slice(0, MOST_RESULTS);
      Search.output.append(...shown.map((result) => listItem(result, answer.phrases)));
      await typeset(Search.output);
      Search.status.textContent = summary(query, answer);
    } catch (error) {
      Search.status.textContent = `The search failed: ${error.message}.`;
    }
    Search.stopPulse();
    Search.title.textContent = "Results";
  }

  /** On the page that a result leads to: mark the words, and show the passage that was quoted. */
  async function arrive() {
    const address = new URL(location);
    const [find, number] = ["find", "passage"].map((name) => address.searchParams.get(name));
    const place = targetOf(address);
    if (!find || !place) return;
    address.search = "";
    history.replaceState(history.state, "", address); // so that Back returns to where one left
    const article = document.querySelector("article.bd-article");
    const passage = searchPlaces.passagesIn(article)[number] ?? place;
    searchWords.mark(find.split(",").map((phrase) => phrase.split(" ")), article);
    const word = passage.querySelector(".highlighted") ?? passage;

    await new Promise((loaded) => addEventListener("load", loaded));
    unfold(word);
    await MathJax.startup.promise;
    await document.fonts.ready;
    place.scrollIntoView({ behavior: "instant" });
    if (word.getBoundingClientRect().bottom > 0.9 * innerHeight) {
      word.scrollIntoView({ behavior: "instant", block: "center" });
    }
  }

  // Before Sphinx's script starts its own search, which it does on the same event.
  addEventListener("DOMContentLoaded", () => (Search.query = search), { capture: true });
  // Before MathJax and the other scripts change the page.
  document.addEventListener("readystatechange", arrive, { once: true });
})();
