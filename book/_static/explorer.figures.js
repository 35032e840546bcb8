/* The explorer's three plots: the branches, and the phase diagrams in α and T and in α and κ. */
function explorerFigures() {
  "use strict";

  const { svg, rounded, linear, logarithmic, withZero } = explorerPlotting();
  const { NUMBERS, labelOf } = explorerView();
  const { equilibria, negativePart, extent } = explorerOutlines();
  const ROWS = 40;
  const LINES = { spinodal: "spinodal", onset: "onset", first_order: "first-order" };
  const SCALES = {
    kappa: linear(NUMBERS.kappa.low, NUMBERS.kappa.high),
    temperature: withZero(NUMBERS.temperature.low, NUMBERS.temperature.high),
  };

  const alphaAxis = (low, high) => ({ ...logarithmic(low, high), low, high, label: labelOf("alpha") });

  /** An axis with round ends around some ranges of α, so that it stands still as they move. */
  function axisAround(extents) {
    const steps = [0.01, 0.1, 1, 10, 100, 1000].flatMap((decade) =>
      [1, 1.5, 2, 3, 5, 7].map((n) => rounded(n * decade, 2)),
    );
    const [low, high] = [Math.min(...extents.flat()), Math.max(...extents.flat())];
    return alphaAxis(
      steps.findLast((step) => step < low / 1.2) ?? steps[0],
      steps.find((step) => step > 1.1 * high) ?? steps.at(-1),
    );
  }

  /* The branches */

  /** The axis of the branches, which the slider of α shares. */
  function branchAxis(solution, zoom) {
    const { first_order: jumps, spinodal } = solution.thresholds;
    if (zoom === "no" || jumps.length === 0) return axisAround([extent(solution)]);
    const [low, high] = [jumps[0], Math.max(jumps.at(-1), spinodal)];
    const room = Math.max((high / low) ** 0.25, 1.01);
    return alphaAxis(low / room, high * room);
  }

  function drawBranches(plot, view, axis, solution, states) {
    plot.reset(axis, { ...linear(-0.05, 1.05), label: "overlap R" });
    plot.path("guide", [-0.05, 1.05].map((R) => [view.alpha, R]));
    const places = (piece) => piece.map(({ alpha, R }) => [alpha, R]);
    const visible = (phase, from, to) => {
      const [low, high] = [Math.max(from, axis.low), Math.min(to, axis.high)];
      return low < high ? [solution.along(phase, low, high)] : [];
    };
    const drawn = (phases) => phases.flatMap((phase) => visible(phase, ...phase.span));
    const stable = drawn(solution.phases.filter(({ rising }) => rising));
    const falling = drawn(solution.phases.filter(({ rising }) => !rising));
    const metastable = solution.phases.flatMap((phase) => {
      const [low, high] = phase.span;
      const { from, to } = solution.route.find((r) => r.phase === phase) ?? { from: low, to: low };
      return phase.rising ? [...visible(phase, low, from), ...visible(phase, to, high)] : [];
    });
    const route = equilibria(solution, axis.low, axis.high);
    const jumps = route.slice(1).map((after, n) => [route[n].at(-1), after[0]]);

    plot.line("negative", "negative entropy", ...stable.map(negativePart).filter((part) => part[0]));
    plot.line("jump", "jump", ...jumps.filter(([a, b]) => b.R - a.R > 1e-6).map(places));
    plot.line("unstable", "unstable", ...falling.map(places));
    plot.line("metastable", "metastable", ...metastable.map(places));
    plot.line("equilibrium", "equilibrium", ...route.map(places));
    for (const { status, R } of states) plot.dot(`dot ${status}`, view.alpha, R);
    plot.description =
      `The overlap R of each state against α. Jumps of the equilibrium: ` +
      `${solution.thresholds.first_order.length}. The table lists the states at α = ${view.alpha}.`;
  }

  /* The diagrams */

  /** The values of `name` at which a diagram has a row. The ends come first, to settle its axis. */
  function rowValues(name) {
    const { low, high, orZero } = NUMBERS[name];
    const scale = (orZero ? logarithmic : linear)(low, high);
    const values = Array.from({ length: ROWS + 1 }, (_, n) => rounded(scale.value(n / ROWS), 4));
    return [values.pop(), ...(orZero ? [0] : []), ...values];
  }

  /** A row's R, as the opacity of a gradient along ln α. It is made once. */
  function gradientOf(row, id) {
    const [low, high] = [row.overlaps[0][0], row.overlaps.at(-1)[0]];
    const { share } = logarithmic(low, high);
    const stops = () =>
      row.overlaps
        .filter(([, R], n, all) => n % 3 === 0 || Math.abs(all[n + 1]?.[1] - all[n - 1][1]) > 0.02)
        .map(([alpha, R]) => svg("stop", { offset: share(alpha), "stop-opacity": R }));
    row.gradients ??= {};
    row.gradients[id] ??= svg("linearGradient", { id, gradientUnits: "userSpaceOnUse" }, ...stops());
    return { gradient: row.gradients[id], low, high };
  }

  function shade(plot, row, id, top, bottom) {
    const band = (from, to, more) =>
      svg("rect", { x: from, width: to - from, y: top, height: bottom - top, ...more });
    const { left, right } = plot.box;
    if (row.unsolved) {
      plot.inside.append(band(left, right, { class: "unsolved" }));
      return plot.explain("not solved", svg("rect", { class: "unsolved", width: 26, height: 12 }));
    }
    const { gradient, low, high } = gradientOf(row, id);
    gradient.setAttribute("x1", plot.x(low));
    gradient.setAttribute("x2", plot.x(high));
    plot.inside.append(gradient, band(left, right, { class: "row", fill: `url(#${id})` }));
    for (const part of row.negative) {
      plot.inside.append(band(plot.x(part[0][0]), plot.x(part.at(-1)[0]), { class: "hatched" }));
      plot.explain("negative entropy", svg("rect", { class: "hatched", width: 26, height: 12 }));
    }
  }

  /** A threshold from row to row. Where it splits or ends between two rows, they are not joined. */
  function threads(rows, kind) {
    const found = [];
    let open = [];
    for (const { value, row } of rows) {
      const alphas = [row?.thresholds?.[kind] ?? []].flat().filter((alpha) => alpha > 0);
      if (alphas.length !== open.length) found.push(...(open = alphas.map(() => [])));
      alphas.forEach((alpha, n) => open[n].push([alpha, value]));
    }
    return found;
  }

  /** The diagram in α and `name`, from those of its `rows`, each { value, row }, that are known. */
  function drawDiagram(plot, view, name, rows) {
    rows = rows.toSorted((a, b) => a.value - b.value);
    const known = rows.filter(({ row }) => row);
    const extents = known.flatMap(({ row }) => (row.unsolved ? [] : [row.extent]));
    if (extents.length > 1 || !plot.axis) plot.axis = axisAround(extents[0] ? extents : [[1, 5]]);
    plot.reset(plot.axis, { ...SCALES[name], label: labelOf(name) });

    const half = (plot.y(rows.at(-2).value) - plot.y(rows.at(-1).value)) / 2;
    for (const { value, row } of known) {
      const [y, reach] = [plot.y(value), value ? half : plot.box.bottom - plot.y(0)];
      shade(plot, row, `explorer-${name}-${value}`, y - reach, y + reach);
    }
    for (const [kind, words] of Object.entries(LINES)) {
      // Nothing is solved between T = 0 and the next row, so no line crosses that gap.
      const parts = [rows.filter(({ value }) => !value), rows.filter(({ value }) => value)];
      const lines = parts.flatMap((part) => threads(part, kind));
      for (const line of lines.filter((line) => line.length === 1)) line.push(line[0]);
      plot.line(kind, words, ...lines);
    }
    const ramp = { width: 26, height: 12, class: "ramp", fill: "url(#explorer-ramp)" };
    plot.explain("overlap R, 0 to 1", svg("rect", ramp));
    plot.path("guide", [plot.axis.low, plot.axis.high].map((alpha) => [alpha, view[name]]));
    plot.dot("dot equilibrium", view.alpha, view[name]);

    plot.element.setAttribute("aria-busy", known.length < rows.length);
    plot.description =
      `Phase diagram in α and ${NUMBERS[name].symbol}, shaded by the overlap R of the equilibrium. ` +
      `A dot marks α = ${view.alpha}, ${NUMBERS[name].symbol} = ${view[name]}.`;
  }

  /** The patterns to which the plots refer. */
  function patterns() {
    const size = { width: 5, height: 5, patternUnits: "userSpaceOnUse" };
    const stripes = { id: "explorer-hatching", patternTransform: "rotate(45)", ...size };
    const ends = [0, 1].map((R) => svg("stop", { offset: R, "stop-opacity": R }));
    return svg(
      "svg",
      { class: "explorer-patterns", "aria-hidden": true },
      svg("pattern", stripes, svg("path", { d: "M2 0V5" })),
      svg("linearGradient", { id: "explorer-ramp" }, ...ends),
    );
  }

  return { LINES, SCALES, branchAxis, drawBranches, rowValues, drawDiagram, patterns };
}
