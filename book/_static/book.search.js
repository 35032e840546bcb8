// Search by section. A result quotes a passage, and its link leads there with the words marked.
// Sphinx's own search knows only pages, and quotes their TeX and their code.

{
  const PLACES = "section, dl.glossary > dt, dl.py > dt[id], div.citation"; // where a link can lead
  const PASSAGES = "h1, h2, h3, h4, p, dt, caption, pre";
  const NOT_WORDS = ".math, .headerlink, .downloads, .equation-checks, .label, script, style, svg";
  const CONTEXT = 110; // characters quoted before the first word found; twice as many follow it
  const MOST_RESULTS = 60;

  /** For each word of the query, a pattern that also finds its other endings. */
  function patternsOf(query) {
    const all = query.toLowerCase().match(/[\p{L}\p{N}_]+(\.\d+)?/gu) ?? [];
    const telling = all.filter((word) => !stopwords.includes(word));
    return (telling.length ? telling : all).map((word) => {
      let stem = new Stemmer().stemWord(word);
      while (!word.startsWith(stem)) stem = stem.slice(0, -1); // the stem of "entropy" is "entropi"
      const forms = stem.length > 3 ? `${stem}[\\p{L}\\p{N}]*` : `(?:${word}|${stem})s?`;
      return new RegExp(`(?<![\\p{L}\\p{N}])${forms.replaceAll(".", "\\.")}(?![\\p{L}\\p{N}])`, "giu");
    });
  }

  function textNodes(node) {
    if (node.nodeType === Node.TEXT_NODE) return [node];
    return node.matches?.(NOT_WORDS) ? [] : [...node.childNodes].flatMap(textNodes);
  }

  const wordsOf = (element) => textNodes(element).map((node) => node.data).join("");
  const spaced = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;

  /** The passages of an article by their places. The first of each is its heading. */
  function passagesByPlace(article) {
    const places = new Map();
    for (const passage of article.querySelectorAll(PASSAGES)) {
      const defined = passage.closest("dl.glossary > dd, dl.py > dd")?.previousElementSibling;
      const place = passage.matches(PLACES) ? passage : (defined ?? passage.closest(PLACES));
      if (!place?.id || passage.closest(NOT_WORDS)) continue;
      if (!places.has(place)) places.set(place, []);
      places.get(place).push(passage);
    }
    return places;
  }

  /** How well a place answers the query, and its best passage; or nothing, if a word is missing. */
  function judge(place, passages, query, patterns) {
    const texts = passages.map(wordsOf);
    const found = (text) => patterns.filter((pattern) => text.search(pattern) >= 0).length;
    if (found(texts.join(" ")) < patterns.length) return null;
    const merits = passages.map((passage, i) => {
      const merit = found(texts[i]) / patterns.length + spaced(texts[i]).includes(spaced(query));
      const aside = passage.closest("details, .dropdown, table") ? 0.3 : 1;
      return merit ** 2 * (passage.matches("pre") ? 0.01 : aside);
    });
    const title = titleOf(place, passages[0]);
    const name = wordsOf(title).replace(/^[\d.]+ /, "");
    // The share of the title that the query makes up: all of it, for the term's own definition.
    const share = found(name) === patterns.length ? patterns.length / spaced(name).trim().split(" ").length : 0;
    const exact = spaced(name) === spaced(query);
    const weight = place.matches(".glossary > dt") ? 30 : place.matches("section") ? 12 : 6;
    const score = weight * (Math.min(share, 1) + exact + (share > 0)) + Math.log1p(merits.reduce((a, b) => a + b));
    const best = merits.indexOf(Math.max(...merits.slice(1)), 1);
    return { place, title, score, passage: passages[place.matches("dt") && share ? 1 : best] ?? passages[0] };
  }

  function titleOf(place, heading) {
    if (place.matches(".citation")) return Object.assign(document.createElement("span"), { textContent: "A cited work" });
    return heading.querySelector(".descname") ?? heading;
  }

  function mark(element, patterns) {
    const anyWord = new RegExp(patterns.map((pattern) => pattern.source).join("|"), "giu");
    for (const node of textNodes(element)) {
      for (const { index, 0: word } of [...node.data.matchAll(anyWord)].reverse()) {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        // Sphinx takes this class away on Escape.
        range.surroundContents(Object.assign(document.createElement("span"), { className: "highlighted" }));
      }
    }
  }

  /** The words and formulas of a passage, with no other markup, around the first word found. */
  function excerpt(passage, patterns, context = CONTEXT) {
    const pieces = (node) => {
      if (node.nodeType === Node.TEXT_NODE) return node.data.split(/(?<=\s)/);
      if (node.matches?.("span.math")) return [node.cloneNode(true)];
      return node.matches?.(NOT_WORDS) ? [] : [...node.childNodes].flatMap(pieces);
    };
    const all = pieces(passage);
    const isFound = (piece) => patterns.some((pattern) => piece.search?.(pattern) >= 0);
    const reach = (from, step, room) => {
      while (all[from + step] !== undefined && room > 0) room -= all[(from += step)].length ?? 8;
      return from;
    };
    const hit = Math.max(0, all.findIndex(isFound));
    const [first, last] = [reach(hit, -1, context), reach(hit, 1, 2 * context)];
    const box = document.createElement(passage.matches("pre") ? "code" : "span");
    box.append(first ? "… " : "", ...all.slice(first, last + 1), last < all.length - 1 ? " …" : "");
    box.normalize();
    mark(box, patterns);
    return box;
  }

  function listItem({ name, page, place, title, passage }, query, patterns) {
    const [item, link, where, context] = ["li", "a", "small", "p"].map((tag) => document.createElement(tag));
    link.href = `${addressOf(name)}?${new URLSearchParams({ find: query })}#${place.id}`;
    link.append(excerpt(title, patterns, Infinity));
    if (title !== page) where.append(excerpt(page, [/(?!)/], Infinity));
    context.className = "context";
    context.append(excerpt(passage, patterns, place.matches("dt") ? 3 * CONTEXT : CONTEXT));
    item.append(link, where, context);
    return item;
  }

  async function search(query) {
    const patterns = patternsOf(query);
    const searchPage = async (name) => {
      const article = await loadArticle(name);
      return [...passagesByPlace(article)]
        .map(([place, passages]) => judge(place, passages, query, patterns))
        .filter(Boolean)
        .map((result) => ({ ...result, name, page: article.querySelector("h1") }));
    };
    try {
      const names = patterns.length ? Search._index.docnames : [];
      const results = (await Promise.all(names.map(searchPage))).flat();
      const shown = results.sort((a, b) => b.score - a.score).slice(0, MOST_RESULTS);
      Search.output.append(...shown.map((result) => listItem(result, query, patterns)));
      await typeset(Search.output);
      const rest = shown.length < results.length ? ` These are the best ${shown.length}.` : "";
      const count = results.length === 1 ? "One section has" : `${results.length || "No"} sections have`;
      Search.status.textContent = `${count} every word of “${query}”.${rest}`;
    } catch (error) {
      Search.status.textContent = `The search failed: ${error.message}.`;
    }
    Search.stopPulse();
    Search.title.textContent = "Results";
  }

  /** On the page that a result leads to: mark the words, and show the passage that was quoted. */
  async function arrive() {
    const address = new URL(location);
    const query = address.searchParams.get("find") ?? "";
    const [patterns, place] = [patternsOf(query), targetOf(address)];
    if (!patterns.length || !place) return;
    address.searchParams.delete("find");
    history.replaceState(history.state, "", address); // so that Back returns to where one left
    const article = document.querySelector("article.bd-article");
    const passages = passagesByPlace(article).get(place);
    const passage = (passages && judge(place, passages, query, patterns)?.passage) ?? place;
    mark(article, patterns);
    const word = passage.querySelector(".highlighted") ?? passage;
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
  addEventListener("load", arrive);
}
