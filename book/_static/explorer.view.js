/* What a reader of the explorer can choose, and how the page's address says it. */
function explorerView() {
  "use strict";

  const NUMBERS = {
    kappa: { words: "margin", symbol: "κ", low: 0.5, high: 2.5 },
    temperature: { words: "temperature", symbol: "T", low: 0.05, high: 2, orZero: true },
    alpha: { words: "examples per weight", symbol: "α", low: 0.01, high: 10000 },
  };
  const CHOICES = {
    rule: { symmetric: "symmetric", sign: "ordinary (sign)" },
    potential: { constant: "constant", linear: "linear" },
    theory: { rs: "replica-symmetric", annealed: "annealed" },
  };
  const START = {
    ...{ kappa: 1.5, temperature: 0.2, potential: "constant", alpha: 2.2, theory: "rs" },
    ...{ rule: "symmetric", zoom: "no" },
  };

  /** { value } if `text` is a value for `name`, and otherwise { problem }. */
  function read(name, text) {
    const refused = (allowed) => ({ problem: `${name} must be ${allowed}, not “${text}”.` });
    if (!Object.hasOwn(START, name)) {
      return { problem: `“${name}” is none of ${Object.keys(START).join(", ")}.` };
    }
    if (name in NUMBERS) {
      const { low, high, orZero } = NUMBERS[name];
      const value = text.trim() ? Number(text.replace("−", "-")) + 0 : NaN; // −0 + 0 is 0
      if ((low <= value && value <= high) || (orZero && value === 0)) return { value };
      const { problem } = refused(`${orZero ? "0 or " : ""}a number from ${low} to ${high}`);
      return { problem: text.includes(",") ? `${problem} Use a point, as in 1.2.` : problem };
    }
    const allowed = name === "zoom" ? ["yes", "no"] : Object.keys(CHOICES[name]);
    return allowed.includes(text) ? { value: text } : refused(allowed.join(" or "));
  }

  /** The view in a text like kappa=1.2&alpha=2. What it gets wrong or omits is as at START.
   *  With no text, it is the view of the chapter's own figures, which a rerun moves. */
  function fromAddress(query) {
    const [view, problems] = [{ ...START }, []];
    query ||= document.querySelector("#explorer-start")?.dataset.view ?? "";
    for (const [name, text] of new URLSearchParams(query)) {
      const { value, problem } = read(name, text);
      if (problem) problems.push(problem);
      else view[name] = value;
    }
    return { view, problems };
  }

  /** The view goes in the query, which a link to a section of the page leaves as it is. */
  function toAddress(view) {
    const unsaid = (name) => ["rule", "zoom"].includes(name) && view[name] === START[name];
    return `?${new URLSearchParams(Object.entries(view).filter(([name]) => !unsaid(name)))}`;
  }

  /** What the solver needs of a view. */
  const modelOf = ({ rule, kappa, temperature, potential, theory }) =>
    rule === "sign"
      ? { rule, temperature, potential, theory }
      : { kappa, temperature, potential, theory };

  const labelOf = (name) => `${NUMBERS[name].words} ${NUMBERS[name].symbol}`;

  /** Such as "κ = 1, T = 0.2". The ordinary perceptron has no κ. */
  const valuesOf = (view, ...names) =>
    names
      .filter((name) => name !== "kappa" || view.rule !== "sign")
      .map((name) => `${NUMBERS[name].symbol} = ${view[name]}`)
      .join(", ");

  /** All that a picture needs to say of its model, with the values of `names`. */
  function settingsOf(view, ...names) {
    const choices = Object.keys(CHOICES).map((name) => `${CHOICES[name][view[name]]} ${name}`);
    return [valuesOf(view, ...names), ...choices].filter(Boolean).join(", ");
  }

  return { NUMBERS, CHOICES, read, fromAddress, toAddress, modelOf, labelOf, valuesOf, settingsOf };
}
