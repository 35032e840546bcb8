// The places of a page to which a search can lead, with their names and their passages.

const searchPlaces = (() => {
  const PASSAGES = "p:not(tr *, .admonition-title), tr, caption, summary.sd-card-header, pre, div.math";
  const all = (place, selector) => [...place.querySelectorAll(selector)];
  const written = (text) => Object.assign(document.createElement("span"), { textContent: text });

  /** The terms that share a definition in the glossary. */
  function termsBefore(element) {
    const term = element.previousElementSibling;
    return term?.matches("dt") ? [...termsBefore(term), term] : [];
  }

  /** "W. Krauth and M. Mézard. Storage capacity …, 1989." gives "Krauth and Mézard (1989)". */
  function authorsAndYear(citation) {
    const text = citation.querySelector("p").textContent.replace(/\s/g, " ");
    const [authors] = text.replace(/(?<!\p{L})\p{Lu}\.[\s-]*/gu, "").split(".");
    const year = text.match(/(?<=\s)\d{4}(?=\.(\s|$))/);
    return year ? `${authors} (${year[0]})` : authors;
  }

  // `weight` says how much it counts if one of the `names` answers a query.
  // A link leads to the place itself, or else to its `anchor`.
  const KINDS = {
    term: {
      selector: "dl.glossary > dd",
      weight: 30,
      names: termsBefore,
      anchor: (definition) => termsBefore(definition)[0],
    },
    symbol: {
      selector: "#notation tbody tr",
      weight: 15,
      names: (row) => all(row.cells[0], ".math"),
      anchor: (row) => row.closest("section"),
    },
    section: {
      selector: "section",
      weight: 12,
      names: (section) => all(section, ":scope > :is(h1, h2, h3, h4)"),
    },
    citation: {
      selector: "div.citation",
      weight: 10,
      names: (citation) => [written(authorsAndYear(citation))],
    },
    api: {
      selector: "dl.py > dd",
      weight: 4,
      names: (description) => all(description.previousElementSibling, ".descname"),
      anchor: (description) => description.previousElementSibling,
    },
    check: { selector: ".check", weight: 0, names: () => [written("A check")] },
  };
  const ANY_PLACE = Object.values(KINDS).map(({ selector }) => selector).join();

  /** How good a passage is to quote: prose is best. */
  function worthOf(passage) {
    if (passage.matches("pre")) return 0.02;
    if (passage.matches("div.math, tr")) return 0.15;
    return passage.closest("details, .dropdown, figcaption, caption, dl.py") ? 0.4 : 1;
  }

  function withWords(element) {
    const isTelling = ({ node }) => !node.parentElement.matches(".section-number");
    return { element, words: searchWords.inElement(element).filter(isTelling) };
  }

  /** An equation, a figure or a table. It is found only by its number. */
  function numbered(number) {
    const name = written(number.firstChild.data.trim().replace(/^\(/, "Eq. ("));
    const passages = [{ element: number.parentElement, words: [], italics: [], worth: 1 }];
    const { id } = number.closest("[id]");
    return { kind: "numbered", weight: 12, id, names: [withWords(name)], passages };
  }

  /** A result's link has the number of one of these. */
  const passagesIn = (article) => all(article, PASSAGES);

  /** The names of a page that its title does not show: that of its file, and "chapter 3". */
  function otherNames(page, article) {
    const number = article.querySelector("h1 .section-number")?.textContent;
    const names = [page.split("/").at(-1), ...(number ? [`chapter ${number}`] : [])];
    return names.map((name) => ({ words: searchWords.inText(name) }));
  }

  function inArticle(page, article) {
    const places = new Map();
    for (const [kind, { selector, weight, names, anchor }] of Object.entries(KINDS)) {
      for (const element of all(article, selector)) {
        const { id } = anchor?.(element) ?? element;
        places.set(element, { kind, weight, id, names: names(element).map(withWords), passages: [] });
      }
    }
    places.get(article.querySelector("section"))?.names.push(...otherNames(page, article));
    passagesIn(article).forEach((element, number) => {
      if (element.closest(searchWords.NOT_TEXT)) return;
      const italics = all(element, "em").map(withWords); // the words that it defines
      const passage = { ...withWords(element), number, italics, worth: worthOf(element) };
      places.get(element.closest(ANY_PLACE))?.passages.push(passage);
    });
    const found = [...places.values(), ...all(article, ".eqno, .caption-number").map(numbered)];
    return found
      .filter(({ id, names }) => id && names.length) // a check that is shown again has no id
      .map((place) => ({ ...place, page, article }));
  }

  return { inArticle, passagesIn };
})();
