/* The explorer's page: its controls, its numbers, and what follows a reader's choice. */
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const numerics = explorerNumerics();
  const { solve, Unsolved } = explorerPhases(numerics, explorerSolver(numerics));
  const [views, figures] = [explorerView(), explorerFigures()];
  const { filled, html, rounded, logarithmic, Plot } = explorerPlotting();
  const { NUMBERS, CHOICES, modelOf } = views;

  const COLUMNS = {
    R: ["overlap", "R"],
    q: ["overlap", "q"],
    free_entropy: ["free entropy", "φ"],
    energy: ["energy", "e"],
    entropy: ["entropy", "s"],
    generalization_error: ["generalization error", "ε"],
  };
  const PAUSE = 300; // in ms. A view that has stood so long is a step of the browser's history.
  const REDRAW = 60; // in ms

  const withSymbol = (words, symbol) => [`${words} `, html("var", {}, symbol)];
  const format = (value) => value.toFixed(4).replace(/^-(?=[0.]+$)/, "").replace("-", "−");

  /* Numbers */

  const thresholdList = (thresholds) =>
    ["onset", "first_order", "spinodal"].map((name) => {
      const alphas = [thresholds[name] ?? []].flat().map(format).join(" and ");
      const entry = [
        html("dt", {}, figures.LINES[name]),
        html("dd", {}, alphas ? `α = ${alphas}` : "none"),
      ];
      return html("div", { "data-threshold": name }, ...entry);
    });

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

  const command = (view) =>
    Object.entries({ ...modelOf(view), alpha: view.alpha }).flatMap(([name, value]) => [
      " ",
      html("span", {}, `--${name} ${value}`),
    ]);

  /* Controls. Each has an element, and a `show` that sets it to the present view. */

  function slider(name) {
    const { words, symbol, low, orZero } = NUMBERS[name];
    const range = html("input", { type: "range", id: `explorer-${name}`, max: 1, step: "any" });
    const field = html("input", { type: "text", inputmode: "decimal", "aria-label": words });
    const label = html("label", { for: range.id }, ...withSymbol(words, symbol));
    let [scale, dragged] = [];
    range.oninput = () => choose({ [name]: (dragged = rounded(scale.value(+range.value), 4)) });
    range.onkeydown = (event) => {
      // An arrow's small step would not get over the gap above zero.
      const across = { 0: [/Right|Up/, low], [low]: [/Left|Down/, 0] }[view[name]];
      if (!orZero || !across?.[0].test(event.key)) return;
      event.preventDefault();
      choose({ [name]: across[1] });
    };
    field.onchange = () => {
      const { value, problem } = views.read(name, field.value);
      if (problem) complain(`${problem} The view still has ${symbol} = ${view[name]}.`);
      else choose({ [name]: value });
      field.setAttribute("aria-invalid", Boolean(problem));
    };
    return {
      element: html("div", { class: "explorer-slider" }, label, field, range),
      show(axis) {
        scale = figures.SCALES[name] ?? axis;
        if (view[name] !== dragged || name === "alpha") range.value = scale.share(view[name]);
        dragged = undefined;
        range.setAttribute("aria-valuetext", view[name]);
        filled(field, { "aria-invalid": false }).value = view[name];
        range.disabled = field.disabled = name === "kappa" && view.rule === "sign";
      },
    };
  }

  function switcher(name) {
    const inputs = Object.keys(CHOICES[name]).map((value) =>
      html("input", { type: "radio", name: `explorer-${name}`, value }),
    );
    const labels = inputs.map((input) => html("label", {}, input, CHOICES[name][input.value]));
    const element = html("fieldset", {}, html("legend", {}, name), ...labels);
    element.onchange = (event) => choose({ [name]: event.target.value });
    return {
      element,
      show() {
        for (const input of inputs) input.checked = input.value === view[name];
      },
    };
  }

  function zoomBox() {
    const input = html("input", { type: "checkbox" });
    input.onchange = () => choose({ zoom: input.checked ? "yes" : "no" });
    return {
      element: html("label", { class: "explorer-zoom" }, input, "zoom in on the jumps"),
      show: () => (input.checked = view.zoom === "yes"),
    };
  }

  /* The page */

  const root = document.getElementById("explorer-app");
  const [sliders, switches] = [Object.keys(NUMBERS).map(slider), Object.keys(CHOICES).map(switcher)];
  const [zoom, branches] = [zoomBox(), new Plot("branches", "Branches")];
  const diagrams = {
    temperature: new Plot("temperature", "Phase diagram"),
    kappa: new Plot("kappa", "Phase diagram"),
  };
  const thresholds = html("dl", { class: "explorer-thresholds" });
  const [table, code] = [html("table"), html("code")];
  const alert = html("p", { class: "explorer-alert", role: "alert" });
  const status = html("p", { class: "explorer-status", role: "status" });
  const rowsOf = explorerRows(drawDiagramsSoon);
  let [view, solved, redraw, timer] = [views.fromAddress("").view, {}];

  const complain = (text) => (alert.textContent = text);

  /** Such as " at κ = 1, T = 0.2". */
  function subject(...names) {
    const held = names.filter((name) => name in modelOf(view));
    return held.map((name, n) => `${n ? "," : " at"} ${NUMBERS[name].symbol} = ${view[name]}`).join("");
  }

  function drawDiagrams() {
    const names = Object.keys(diagrams).filter((name) => name in modelOf(view));
    const lines = names.flatMap((name) => figures.rowValues(name).map((value, n) => ({ name, value, n })));
    lines.sort((a, b) => a.n - b.n); // so that both diagrams grow at once
    const rows = rowsOf(lines.map(({ name, value }) => modelOf({ ...view, [name]: value })));
    for (const [name, plot] of Object.entries(diagrams)) {
      plot.element.hidden = !names.includes(name);
      if (plot.element.hidden) continue;
      const own = lines.flatMap((line, n) => (line.name === name ? { ...line, row: rows[n] } : []));
      figures.drawDiagram(plot, view, name, own);
      plot.subject.textContent = subject(name === "kappa" ? "temperature" : "kappa");
    }
  }

  /** Once for all the rows that arrive meanwhile, and after the numbers have been painted. */
  function drawDiagramsSoon() {
    redraw ??= setTimeout(() => {
      redraw = undefined;
      drawDiagrams();
    }, REDRAW);
  }

  /** Show the numbers and the branches of the view, and return their axis of α. */
  function showSolution() {
    const key = JSON.stringify(modelOf(view));
    if (solved.key !== key) solved = { key, solution: solve(modelOf(view)) };
    const { solution } = solved;
    const [states, axis] = [solution.states(view.alpha), figures.branchAxis(solution, view.zoom)];
    figures.drawBranches(branches, view, axis, solution, states);
    thresholds.replaceChildren(...thresholdList(solution.thresholds));
    table.replaceChildren(...stateTable(states));
    if (status.textContent !== summary(states)) status.textContent = summary(states);
    return axis;
  }

  function show(...problems) {
    let axis = logarithmic(0.1, 100);
    try {
      axis = showSolution();
    } catch (error) {
      for (const part of [branches.picture, branches.legend, thresholds, table, status]) {
        part.replaceChildren();
      }
      branches.description = "Not solved";
      if (!(error instanceof Unsolved)) throw error;
      problems.push(`The page cannot solve this point: ${error.message}. Try the command below.`);
    }
    complain(problems.join(" "));
    branches.subject.textContent = subject("kappa", "temperature");
    code.replaceChildren("symperceptron states", ...command(view));
    for (const control of [...sliders, ...switches, zoom]) control.show(axis);
    for (const { element } of Object.values(diagrams)) element.setAttribute("aria-busy", true);
    drawDiagramsSoon();
  }

  function choose(changes) {
    view = { ...view, ...changes };
    show();
    clearTimeout(timer);
    timer = setTimeout(() => {
      const address = views.toAddress(view);
      if (address !== location.hash) history.pushState(null, "", address);
    }, PAUSE);
  }

  /** A fragment without "=" names a section of the page, and leaves the view as it is. */
  function followAddress() {
    clearTimeout(timer);
    if (location.hash && !location.hash.includes("=")) return show();
    const found = views.fromAddress(location.hash);
    view = found.view;
    show(...found.problems.map((problem) => `Ignored in the address: ${problem}`));
  }

  const group = (style, all) => html("div", { class: style }, ...all.map((one) => one.element));
  const scrolling = { tabindex: 0, role: "group", "aria-label": "Table of states" };
  branches.picture.before(zoom.element);
  filled(root, { role: "group", "aria-label": "Explorer", class: "explorer-ready" }).replaceChildren(
    figures.patterns(),
    group("explorer-switches", switches),
    group("explorer-sliders", sliders),
    alert,
    group("explorer-diagrams", Object.values(diagrams)),
    branches.element,
    thresholds,
    html("div", { class: "explorer-states", ...scrolling }, table),
    status,
    html("p", { class: "explorer-command" }, "To rerun this point:", code),
  );
  branches.followPointer((alpha) => choose({ alpha: rounded(alpha, 4) }));
  for (const [name, plot] of Object.entries(diagrams)) {
    plot.followPointer((alpha, y) => choose({ alpha: rounded(alpha, 4), [name]: rounded(y, 3) }));
  }
  for (const button of document.querySelectorAll(".explorer-try")) {
    button.hidden = false;
    button.onclick = () => {
      choose(views.fromAddress(button.dataset.view).view);
      root.querySelector("#explorer-alpha").focus({ preventScroll: true });
      root.scrollIntoView();
    };
  }

  followAddress();
  addEventListener("hashchange", followAddress);
  let width = root.clientWidth;
  new ResizeObserver(() => {
    if (width !== (width = root.clientWidth)) show(alert.textContent);
  }).observe(root);
});
