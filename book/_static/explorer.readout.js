/* What the explorer says in words: its numbers, its legends, and the commands that repeat a view. */
function explorerReadout() {
  "use strict";

  const { html, svg } = explorerPlotting();
  const { modelOf } = explorerView();
  const THRESHOLDS = { onset: "onset", first_order: "first-order", spinodal: "spinodal" };
  const COLUMNS = {
    R: ["overlap", "R"],
    q: ["overlap", "q"],
    free_entropy: ["free entropy", "φ"],
    energy: ["energy", "e"],
    entropy: ["entropy", "s"],
    generalization_error: ["generalization error", "ε"],
  };

  const withSymbol = (words, symbol) => [`${words} `, html("var", {}, symbol)];
  const format = (value) => value.toFixed(4).replace(/^-(?=[0.]+$)/, "").replace("-", "−");

  /** The overlap of the equilibrium, and the thresholds. */
  function headline(states, thresholds) {
    const entry = (attributes, term, words) =>
      html("div", attributes, html("dt", {}, term), html("dd", {}, words));
    const { R } = states.find(({ status }) => status === "equilibrium");
    return [
      entry({ class: "explorer-overlap-now" }, "equilibrium", `R = ${format(R)}`),
      ...Object.entries(THRESHOLDS).map(([name, term]) => {
        const alphas = [thresholds[name] ?? []].flat().map(format).join(", ");
        return entry({ "data-threshold": name }, term, alphas ? `α = ${alphas}` : "none");
      }),
    ];
  }

  function stateTable(states) {
    const columns = Object.keys(COLUMNS).filter((name) => states[0][name] !== undefined);
    const heading = (...words) => html("th", { scope: "col" }, ...words);
    const cell = (state, name) => {
      const flagged = name === "entropy" && state.negative;
      const number = html(flagged ? "mark" : "span", {}, format(state[name]));
      return html("td", { "data-column": name }, number);
    };
    const row = (state) =>
      html(
        "tr",
        { class: state.status },
        html("th", { scope: "row" }, state.kind),
        html("td", { "data-column": "status" }, state.status),
        ...columns.map((name) => cell(state, name)),
      );
    const headings = columns.map((name) => heading(...withSymbol(...COLUMNS[name])));
    const subject = html("span", {}, ` at α = ${states[0].alpha}`);
    return [
      html("caption", { class: "explorer-heading" }, "States", subject),
      html("thead", {}, html("tr", {}, heading("state"), heading("stability"), ...headings)),
      html("tbody", {}, ...states.map(row)),
    ];
  }

  function summary(states) {
    const phrase = ({ kind, R, negative }) =>
      (kind === "correlated" ? `a correlated state with R = ${format(R)}` : `the ${kind}`) +
      (negative ? " (negative entropy)" : "");
    const list = (status) =>
      states
        .filter((state) => state.status === status)
        .map(phrase)
        .join("; ");
    return `Equilibrium: ${list("equilibrium")}. Metastable: ${list("metastable") || "none"}.`;
  }

  const sample = (shapes) => svg("svg", { "aria-hidden": true }, ...shapes);

  /** One legend for several plots. It leaves out the special points, which have their own lists. */
  function legend(plots) {
    const keys = new Map(plots.flatMap(({ keys }) => [...keys]).sort((a, b) => a[1].length - b[1].length));
    for (const { words } of plots.flatMap(({ figure }) => figure?.marks ?? [])) keys.delete(words);
    return [...keys].reverse().map(([words, shapes]) => html("li", {}, sample(shapes), words));
  }

  /** A button for a special point, which goes to it. */
  function pointButton({ shape, words, place }, choose) {
    const button = html("button", {}, sample([svg("g", { transform: "translate(13 6)" }, shape)]), words);
    button.onclick = () => choose(place);
    return button;
  }

  const command = (start, options) => [start, ...options.flatMap((words) => [" ", html("span", {}, words)])];
  const settings = (view) => Object.entries({ ...modelOf(view), alpha: view.alpha });

  const statesCommand = (view) =>
    command("symperceptron states", settings(view).map(([name, value]) => `--${name} ${value}`));

  /** The rerun of the chapter that draws these plots, on the same axes. */
  function figuresCommand(view, plots) {
    const ends = (plot, n) => [plot.figure.axes[n].low, plot.figure.axes[n].high];
    const ranges = Object.entries({ branch: plots.overlap, temperature: plots.temperature, kappa: plots.kappa })
      .filter(([, plot]) => plot.figure)
      .flatMap(([name, plot]) => [
        [`${name}_alphas`, ends(plot, 0)],
        ...(name === "branch" ? [] : [[`${name}s`, ends(plot, 1)]]),
      ]);
    const values = [...settings(view), ...ranges.map(([name, pair]) => [name, `"[${pair}]"`])];
    return command("symperceptron run explorer", [...values.map((pair) => `-p ${pair.join(" ")}`), "-o view"]);
  }

  return { headline, stateTable, summary, legend, pointButton, statesCommand, figuresCommand };
}
