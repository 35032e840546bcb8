// What the search takes for a word, and which words it takes for the same. The book's text, its
// formulas and a query all pass through here, so that "κ", "kappa" and "\kappa" meet.

const searchWords = (() => {
  const NOT_TEXT = ".headerlink, .downloads, .equation-checks, .label, .eqno, script, style, svg";
  const WORD = /[\p{sc=Latin}\p{M}]+(?:['’]s\b)?|\p{N}+(?:\.\d+)*|[\p{L}=<>+−]|--/gu;
  const SKIPPED = ["and", "of", "the"]; // so that they do not break a phrase
  const GREEK_LETTERS = "αβγδεζηθικλμνξπρστφχψω";
  const GREEK_NAMES = `alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi
    rho sigma tau phi chi psi omega`.split(/\s+/);
  const TEX_LAYOUT = /\\(math\w+|boldsymbol|rm|text|operatorname|frac|left|right|big\w*|q?quad)\b\s*/gi;
  const SPELLINGS = [
    [/['’]s$/, ""],
    [/^var(?=phi|epsilon)/, ""],
    [/(?<=....[iy])[sz](e[drs]?|ing|ations?)$/, "z"], // generalise, generalization
    [/(?<=...)our/, "or"],
    [/^fig(s|ures?)?$/i, "fig"],
    [/^eq(n|s|uations?)?$/i, "eq"],
  ];

  /** Without accents, and with a Greek letter as its name. */
  function inAscii(word) {
    const bare = word.normalize("NFKD").replace(/\p{M}/gu, "");
    const name = GREEK_NAMES[[...GREEK_LETTERS].indexOf(bare.toLowerCase())];
    if (!name) return bare;
    return bare === bare.toLowerCase() ? name : name[0].toUpperCase() + name.slice(1);
  }

  const forms = new Map();
  /** A word's usual spelling, and the `key` that it shares with its other endings. */
  function formsOf(word) {
    if (!forms.has(word)) {
      const spelling = SPELLINGS.reduce((text, rule) => text.replace(...rule), inAscii(word));
      // The stems of "symmetry" and "symmetric" differ by an i.
      const stem = new Stemmer().stemWord(spelling.toLowerCase()).replace(/(?<=....)i$/, "");
      forms.set(word, { spelling, key: word === "AT" ? word : stem }); // AT is no preposition
    }
    return forms.get(word);
  }

  function inText(text, node) {
    const words = [...text.matchAll(WORD)].map(({ 0: word, index }) => {
      const { spelling, key } = formsOf(word);
      return { word, spelling, key, node, index };
    });
    return words.filter(({ key }) => !SKIPPED.includes(key));
  }

  /** TeX without its fonts and its layout. `\hat q` becomes `q_hat`, as in the code. */
  function plainTex(tex) {
    return tex.replace(TEX_LAYOUT, "_").replace(/\\hat\s*\{?(\w)\}?|(\w)\u0302/g, "_$1$2_hat_");
  }

  /** The words in an element, in order. Each knows its text node, or its formula. */
  function inElement(node) {
    if (node.nodeType === Node.TEXT_NODE) return inText(node.data, node);
    if (node.matches?.(NOT_TEXT)) return [];
    if (!node.matches?.(".math")) return [...node.childNodes].flatMap(inElement);
    return inText(plainTex(node.lastChild.data ?? "").replaceAll("-", "−"), node);
  }

  /** A query as phrases. Most have one word, but not "alpha_c", "T = 0", "Fig. 4" or "--a-flag". */
  function inQuery(query) {
    const joined = plainTex(query)
      .replace(/--[\w-]+|[-–,;]/g, (dashed) => (dashed.length > 1 ? dashed : " "))
      .replace(/^\s*\((?=\d+\.\d+\))/, "eq ")
      .replace(/\s*([=<>])\s*/g, "$1")
      .replace(/\b(fig|figure|eq|eqn|equation|table|chapter)\W+(?=\d)/gi, "$1_")
      .replace(/\s+hat\b/g, "_hat");
    return joined.split(/\s+/).map((part) => inText(part)).filter((phrase) => phrase.length);
  }

  /** Those of the `words` that spell one of the `phrases`, which are lists of keys. */
  function find(phrases, words) {
    const found = [];
    for (const phrase of phrases) {
      words.forEach((first, i) => {
        const isHere = first.key === phrase[0] && phrase.every((key, j) => words[i + j]?.key === key);
        if (isHere) found.push(...words.slice(i, i + phrase.length));
      });
    }
    return found;
  }

  /** Highlight the phrases in an element whose formulas are still TeX. Escape takes this away. */
  function mark(phrases, element) {
    const words = inElement(element);
    const found = new Set(find(phrases, words));
    for (const { word, node, index } of words.filter((one) => found.has(one)).reverse()) {
      if (node.nodeType !== Node.TEXT_NODE) {
        node.classList.add("highlighted");
        continue;
      }
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const highlight = Object.assign(document.createElement("span"), { className: "highlighted" });
      range.surroundContents(highlight);
    }
  }

  return { NOT_TEXT, inText, inElement, inQuery, find, mark };
})();
