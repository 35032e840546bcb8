// From a query to the places that answer it, best first. The glossary is the list of synonyms.

const searchRanking = (() => {
  const QUESTION_WORDS = "al can do doe et how i my what when where which why".split(" "); // as keys
  // How well a place fits a query that is its name, and one that it has in italics.
  const [EXACT, DEFINED] = [3, 2.5];
  const keysOf = (words) => words.map(({ key }) => key);
  const spellingOf = (words) => ` ${words.map(({ spelling }) => spelling).join(" ")} `;
  const same = (a, b) => keysOf(a).join().toLowerCase() === keysOf(b).join().toLowerCase();
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

  /** The query in words that the book has: "sub-optimal", "montecarlo" and "Kauzman" are mended. */
  function corrected(query, places) {
    const book = new Map(); // for each key, a word and how often it occurs
    for (const { words } of places.flatMap(({ names, passages }) => [...names, ...passages])) {
      for (const { key, word } of words) {
        if (!book.has(key)) book.set(key, { word, count: 0 });
        book.get(key).count++;
      }
    }
    const commonFirst = [...book.values()].sort((a, b) => b.count - a.count).map(({ word }) => word);
    const isKnown = (word) => searchWords.inText(word).every(({ key }) => book.has(key));
    // The word without one of its letters. The first stays, or "ground" would be taken for "round".
    const shortened = (word) => [...word].map((_, i) => word.slice(0, i + 1) + word.slice(i + 2));

    function nearest(word) {
      const lower = word.toLowerCase();
      const slips = new Set(word.length > 5 ? shortened(lower) : []);
      const halves = [...word].map((_, i) => `${word.slice(0, i)} ${word.slice(i)}`);
      return (
        commonFirst.find((other) => other.toLowerCase().startsWith(lower)) ??
        commonFirst.find((other) => shortened(other.toLowerCase()).some((slip) => slips.has(slip))) ??
        halves.find((two) => /^(.|.{4,}) (hat|.{4,})$/.test(two) && isKnown(two)) ??
        word
      );
    }
    return query
      .replace(/(\p{L}{3,})-(\p{L}{3,})/gu, (both, a, b) => (isKnown(a + b) ? a + b : both))
      .replace(/(?<!\\\p{L}*)\p{L}{4,}/gu, (word) => (isKnown(word) ? word : nearest(word)));
  }

  /** What a place must have. Each term is a list of phrases: the one typed, then its synonyms. */
  function termsOf(phrases, glossary) {
    const terms = [];
    for (let start = 0, end; start < phrases.length; start = end) {
      const entryUpTo = (last) => {
        const words = phrases.slice(start, last).flat();
        return glossary.find(({ names }) => names.some((name) => same(name.words, words)));
      };
      for (end = phrases.length; end > start + 1 && !entryUpTo(end); ) end--; // the longest name
      const synonyms = entryUpTo(end)?.names.map(({ words }) => words) ?? [];
      terms.push([phrases.slice(start, end).flat(), ...synonyms].map(keysOf));
    }
    const isEmpty = ([[key, ...more]]) => !more.length && [...stopwords, ...QUESTION_WORDS].includes(key);
    return terms.every(isEmpty) ? terms : terms.filter((term) => !isEmpty(term));
  }

  /** 0 if a term is missing from the name, and EXACT or more if the name is the query. */
  function fitOf({ words }, terms, typed) {
    const found = terms.map((term) => searchWords.find(term, words));
    if (found.some((some) => !some.length)) return 0;
    const share = new Set(found.flat()).size / words.length;
    const [name, query] = [words, typed].map(spellingOf);
    // The ending tells "annealed" from "annealing", and the case tells Φ from φ.
    const isSpelt = name.toLowerCase().includes(query.toLowerCase());
    if (share === 1 && isSpelt) return EXACT + 0.2 * (name === query);
    return 0.5 + share + 0.75 * isSpelt;
  }

  function judge(place, terms, typed) {
    const { names, passages, weight } = place;
    const has = (words, phrases) => searchWords.find(phrases, words).length > 0;
    const parts = [...names, ...passages];
    const count = terms.filter((term) => parts.some(({ words }) => has(words, term))).length;
    if (!count) return { count };
    const defines = passages.map(({ italics }) => italics.some(({ words }) => same(words, typed)));
    const fit = Math.max(...names.map((name) => fitOf(name, terms, typed)), DEFINED * defines.includes(true));
    const merits = passages.map(({ words, worth }, i) => {
      const share = terms.filter((term) => has(words, term)).length / terms.length;
      return worth * (share + has(words, [keysOf(typed)]) + defines[i]) ** 2;
    });
    const score = weight * fit + Math.log1p(sum(merits));
    // If the name answers, any sentence is better to quote than a formula or a line of code.
    const appeal = merits.map((merit, i) => merit + (fit ? passages[i].worth : 0));
    return { ...place, count, fit, score, passage: passages[appeal.indexOf(Math.max(...appeal))] };
  }

  /** The query's entry, in the glossary or the notation, links to its definition: raise that. */
  function followDefinitions(results, places) {
    const entries = results.filter(({ kind, fit }) => fit >= DEFINED && ["term", "symbol"].includes(kind));
    const closest = Math.max(...entries.map(({ fit }) => fit));
    for (const entry of entries.filter(({ fit }) => fit === closest)) {
      for (const link of entry.passage.element.querySelectorAll("a.internal")) {
        const address = new URL(link.getAttribute("href"), addressOf(entry.page));
        const isCited = ({ kind, page, article, id }) => {
          if (kind === entry.kind || page !== nameOf(address)) return false;
          const target = targetOf(address, article) ?? article.querySelector("h1");
          return id === target.closest("section, dt")?.id;
        };
        for (const place of places.filter(isCited)) {
          const found = results.find(({ names }) => names === place.names);
          const passage = place.passages.find(({ worth }) => worth === 1);
          if (found) found.score += 2 * place.weight;
          else results.push({ ...place, passage, score: 2 * place.weight }); // it has other words
        }
      }
    }
  }

  function rank(asked, places) {
    // "phase_diagram" and "Model.cost" ask for the library, and "phase diagram" for the sections.
    const isCalled = ({ id }) => /[._]/.test(asked) && `.${id}`.endsWith(`.${asked}`);
    const called = places.filter(isCalled).map((place) => ({ ...place, passage: place.passages[0] }));
    const query = called.length ? asked : corrected(asked, places);
    const phrases = searchWords.inQuery(query);
    const terms = termsOf(phrases, places.filter(({ kind }) => kind === "term"));
    const judged = places
      .filter((place) => !isCalled(place) && (place.kind !== "numbered" || /\d\.\d/.test(query)))
      .map((place) => judge(place, terms, phrases.flat()));
    // If no place has all the terms, those that have the most.
    const most = Math.max(1, ...judged.map(({ count }) => count));
    const best = judged.filter(({ count }) => count === most);
    const notChecks = best.filter(({ kind }) => kind !== "check");
    const results = notChecks.length ? notChecks : best;
    followDefinitions(results, places);
    results.sort((a, b) => b.score - a.score);
    results.unshift(...called);
    return { query, results, phrases: terms.flat(), complete: most === terms.length };
  }

  return { rank };
})();
