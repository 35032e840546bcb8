/* The explorer's page: its layout, and what follows a reader's choice. */
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const PAUSE = 300; // in ms. A view that has stood so long is a step of the browser's history.
  // In ms. The diagrams wait for several moves of a slider, but follow a drag in a diagram sooner.
  const [REDRAW, REDRAW_DRAGGED] = [150, 60];

  const root = document.getElementById("explorer-app");
  const numerics = explorerNumerics();
  const equations = explorerSolver(numerics);
  const phases = explorerPhases(numerics, equations);
  const diagrams = explorerDiagrams(explorerScan(phases, equations).scan);
  const [branches, readout] = [explorerBranches(), explorerReadout()];
  const { fromAddress, toAddress, modelOf } = explorerView();
  const { filled, html, svg, around, Plot } = explorerPlotting();
  const { rowOf } = explorerOutlines();
  const { sliders, switches, zoom } = explorerControls(choose);
  const saveButtons = explorerSaving(root, diagrams.patterns);
  const withRows = explorerRows(drawDiagramsSoon);

  let view = fromAddress("").view;
  let solved = {}; // the `solution` of the view's model, and its `row`
  let ignored = []; // what was wrong in the address
  let held; // what a pointer is dragging: "alpha", or a diagram's name. Its axes must stand still.
  let [alphaAxis, redraw, timer] = [];

  /* The parts of the page */

  /** A plot with its heading, its buttons, and the list of its special points. */
  function panel(name, heading, words) {
    const plot = new Plot(name);
    const [subject, points] = [html("span"), html("div", { class: "explorer-points" })];
    const buttons = saveButtons(plot, words);
    const header = html("header", {}, html("p", { class: "explorer-heading" }, heading, subject), ...buttons);
    const element = html("div", { class: `explorer-plot explorer-${name}` }, header, plot.picture, points);
    function setBusy(busy) {
      element.setAttribute("aria-busy", busy);
      for (const button of buttons) button.disabled = busy || !plot.figure;
    }
    function update(figure) {
      plot.show(figure);
      setBusy(figure?.busy ?? false);
      subject.textContent = figure?.subject ? ` at ${figure.subject}` : "";
      replaceIfChanged(points, (figure?.marks ?? []).map((mark) => readout.pointButton(mark, choose)));
    }
    return Object.assign(plot, { element, setBusy, update });
  }

  /** An element that stays keeps the focus and the selection, and a screen reader stays silent. */
  function replaceIfChanged(element, children) {
    const fresh = html("div", {}, ...children);
    if (fresh.textContent !== element.textContent) element.replaceChildren(...fresh.childNodes);
  }

  const plots = {
    overlap: panel("overlap", "Overlap of each state", "the overlaps"),
    free_entropy: panel("free_entropy", "Free entropy of each state", "the free entropies"),
    temperature: panel("temperature", "Phase diagram", "the diagram in α and T"),
    kappa: panel("kappa", "Phase diagram", "the diagram in α and κ"),
  };
  const [branchPlots, diagramPlots] = [[plots.overlap, plots.free_entropy], [plots.temperature, plots.kappa]];
  const legend = () => html("ul", { class: "explorer-legend", "aria-hidden": true });
  const [branchLegend, diagramLegend] = [legend(), legend()];
  const [headline, table] = [html("dl", { class: "explorer-thresholds" }), html("table")];
  const [statesCode, figuresCode] = [html("code"), html("code")];
  const alert = html("p", { class: "explorer-alert", role: "alert" });
  const status = html("p", { class: "explorer-status", role: "status" });

  /* Showing a view */

  function drawDiagrams() {
    withRows((rowOf) => {
      for (const plot of diagramPlots) {
        const { name, figure: last } = plot;
        plot.element.hidden = !(name in modelOf(view));
        const known = { own: solved.row, rowOf, last, held: last && held === name };
        plot.update(plot.element.hidden ? undefined : diagrams.figure(view, name, known));
      }
    });
    diagramLegend.replaceChildren(...readout.legend(diagramPlots));
    replaceIfChanged(figuresCode, readout.figuresCommand(view, plots));
  }

  /** Once for all the rows that arrive meanwhile, and after the numbers have been painted. */
  function drawDiagramsSoon() {
    redraw ??= setTimeout(() => {
      redraw = undefined;
      drawDiagrams();
    }, diagramPlots.some(({ name }) => name === held) ? REDRAW_DRAGGED : REDRAW);
  }

  function showSolution() {
    const key = JSON.stringify(modelOf(view));
    if (solved.key !== key) {
      const solution = phases.solve(modelOf(view));
      solved = { key, solution, row: rowOf(solution) };
    }
    const { solution, row } = solved;
    const states = solution.states(view.alpha);
    if (held !== "alpha") alphaAxis = branches.alphaAxis(view, row);
    const figures = branches.figures(view, alphaAxis, solution, states);
    for (const plot of branchPlots) plot.update(figures[plot.name]);
    headline.replaceChildren(...readout.headline(states, solution.thresholds));
    table.replaceChildren(...readout.stateTable(states));
    replaceIfChanged(status, [readout.summary(states)]);
  }

  function show() {
    const problems = ignored.map((problem) => `Ignored in the address: ${problem}`);
    try {
      showSolution();
    } catch (error) {
      for (const plot of branchPlots) plot.update();
      for (const part of [headline, table, status]) part.replaceChildren();
      if (!(error instanceof phases.Unsolved)) throw error;
      [solved, alphaAxis] = [{ row: { unsolved: true } }, around([0.2, view.alpha, 50])];
      problems.push(`The page cannot solve this point: ${error.message}. Try the commands below.`);
    }
    replaceIfChanged(alert, [problems.join(" ")]);
    branchLegend.replaceChildren(...readout.legend(branchPlots));
    replaceIfChanged(statesCode, readout.statesCommand(view));
    const { scaleOf } = diagrams;
    const scales = { alpha: alphaAxis, kappa: scaleOf("kappa"), temperature: scaleOf("temperature") };
    for (const control of [...sliders, ...switches, zoom]) control.show(view, scales);
    for (const plot of diagramPlots) plot.setBusy(true);
    drawDiagramsSoon();
  }

  function release() {
    held = undefined;
    show();
  }

  /* The address */

  function choose(changes) {
    [view, ignored] = [{ ...view, ...changes }, []];
    show();
    clearTimeout(timer);
    timer = setTimeout(record, PAUSE);
  }

  function record() {
    clearTimeout(timer);
    if (timer && toAddress(view) !== location.search) history.pushState(null, "", toAddress(view));
    timer = undefined;
  }

  /** A view may also come after "#". It then moves to the query, where a section cannot replace it. */
  function followAddress() {
    clearTimeout(timer);
    timer = undefined;
    const inFragment = location.hash.includes("=");
    const found = fromAddress((inFragment ? location.hash : location.search).slice(1));
    [view, ignored] = [found.view, found.problems];
    if (inFragment) history.replaceState(null, "", toAddress(view));
    show();
  }

  /* The layout, and the events */

  const group = (style, all) => html("div", { class: style }, ...all.map((one) => one.element));
  const tableBox = html("div", { class: "explorer-states", role: "group", "aria-label": "Table of states" }, table);
  // It is a tab stop only while it scrolls.
  new ResizeObserver(() => (tableBox.tabIndex = tableBox.scrollWidth > tableBox.clientWidth ? 0 : -1)).observe(table);
  const alphaSlider = sliders.at(-1).range;
  alphaSlider.after(zoom.element);
  filled(root, { role: "group", "aria-label": "Explorer", class: "explorer-ready" }).replaceChildren(
    svg("svg", { class: "explorer-patterns", "aria-hidden": true }, ...diagrams.patterns()),
    group("explorer-switches", switches),
    html("div", { class: "explorer-panel" }, group("explorer-sliders", sliders), alert, headline),
    group("explorer-pair", branchPlots),
    branchLegend,
    tableBox,
    status,
    group("explorer-pair", diagramPlots),
    diagramLegend,
    html("p", { class: "explorer-command" }, "To list these states with the library:", statesCode),
    html("p", { class: "explorer-command" }, "To draw these plots with the library:", figuresCode),
  );

  for (const plot of branchPlots) plot.followPointer((alpha) => choose({ alpha }));
  for (const plot of diagramPlots) plot.followPointer((alpha, y) => choose({ alpha, [plot.name]: y }));
  for (const element of [alphaSlider, ...branchPlots.map(({ picture }) => picture)]) {
    element.onpointerdown = () => (held = "alpha");
  }
  for (const { picture, name } of diagramPlots) picture.onpointerdown = () => (held = name);
  // The click that follows a release must still find the old axes.
  for (const event of ["pointerup", "pointercancel"]) {
    addEventListener(event, () => held && setTimeout(release));
  }

  for (const button of document.querySelectorAll(".explorer-try")) {
    button.hidden = false;
    button.onclick = () => {
      choose(fromAddress(button.dataset.view).view);
      alphaSlider.focus({ preventScroll: true });
      root.scrollIntoView();
    };
  }

  followAddress();
  addEventListener("popstate", followAddress);
  addEventListener("click", ({ target }) => target.closest("a") && record(), true);
  let width = root.clientWidth;
  new ResizeObserver(() => {
    if (width !== (width = root.clientWidth)) show();
  }).observe(root);
});
