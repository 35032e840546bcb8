/* The explorer's phase diagrams, in α and T and in α and κ. `name` says which of the two. */
function explorerDiagrams(scan) {
  "use strict";

  const { svg, filled, rounded, linear, logarithmic, withZero, around, closeAround } = explorerPlotting();
  const { NUMBERS, labelOf, modelOf, valuesOf, settingsOf } = explorerView();
  const STEPS = 40; // from the lowest row to the highest
  const ZOOMED = 8; // steps to each side of the view
  const LINES = { fold: "other spinodals", spinodal: "spinodal", onset: "onset", first_order: "first-order" };
  const POINTS = {
    critical_end: ["critical point", "M-4 0a4 4 0 0 0 8 0a4 4 0 0 0-8 0"],
    triple: ["triple point", "M-5 0L0 5L5 0L0-5Z"],
    tricritical: ["tricritical point", "M-5 3.5H5L0-5Z"],
    onset_end: ["end of the onset line", "M-3.5-3.5h7v7h-7Z"],
  };
  const LEVELS = 25; // of R in the shading
  const [SAMPLE, TILE] = [{ width: 26, height: 12 }, { width: 5, height: 5 }];

  /* Rows and axes */

  const spacing = (name) => (NUMBERS[name].orZero ? logarithmic : linear);

  /** The scale of `name` from one value to another, with T = 0 below the lowest T > 0. */
  function scaleOf(name, low = NUMBERS[name].low, high = NUMBERS[name].high) {
    return (NUMBERS[name].orZero && low === NUMBERS[name].low ? withZero : spacing(name))(low, high);
  }

  const wholeRange = (name) => spacing(name)(NUMBERS[name].low, NUMBERS[name].high);
  const valueAt = (name, step) => rounded(wholeRange(name).value(step / STEPS), 4);

  function verticalAxis(view, name) {
    if (view.zoom === "no") return scaleOf(name);
    const nearest = Math.round(STEPS * wholeRange(name).share(view[name]));
    const middle = Math.min(Math.max(nearest, ZOOMED), STEPS - ZOOMED);
    return scaleOf(name, valueAt(name, middle - ZOOMED), valueAt(name, middle + ZOOMED));
  }

  /** The `value` of each row, and its `turn`: the ends first, and then ever closer rows. */
  function gridOf(name, zoom, shown) {
    const grid = NUMBERS[name].orZero ? [{ value: 0, turn: 1 }] : [];
    for (let step = 0; step <= STEPS; step++) {
      const [value, next] = [valueAt(name, step), valueAt(name, step + 1)];
      const end = !shown(valueAt(name, step - 1)) || !shown(next) || step === 0;
      const turn = end ? 0 : 1 + [8, 4, 2, 1].findIndex((gap) => step % gap === 0);
      grid.push({ value, turn: shown(value) ? turn : 7 });
      if (zoom === "yes" && shown(value) && shown(next)) grid.push({ value: (value + next) / 2, turn: 5 });
    }
    return grid;
  }

  function alphaAxis({ alpha, zoom }, rows, points) {
    const solved = rows.filter((row) => row.states);
    const jumps = solved.flatMap(({ thresholds: { first_order, spinodal } }) =>
      first_order.length ? [...first_order, spinodal] : [],
    );
    const wanted = zoom === "yes" && jumps.length ? jumps : solved.flatMap((row) => row.landmarks);
    const alphas = [alpha, ...wanted, ...points.map((point) => point.alpha)];
    return zoom === "yes" ? closeAround(alphas, 1.015) : around(alphas);
  }

  /* Shading */

  /** The α at which the equilibrium of a row first reaches an overlap. */
  function reaches({ states }, R) {
    const n = states.findIndex((state) => state.R >= R);
    const [a, b] = [states[n - 1], states.at(n)];
    return a ? a.alpha + ((R - a.R) / (b.R - a.R)) * (b.alpha - a.alpha) : b.alpha;
  }

  /** A coat of colour to the right of each level of R, from `bottom` to `top` through some rows. */
  function shade(plot, rows, bottom, top) {
    for (let level = 0; level < LEVELS && rows.length > 0; level++) {
      const xs = rows.map((row) => plot.x(reaches(row, (level + 0.5) / LEVELS)));
      const edge = rows.map(({ value }, n) => `L${xs[n]} ${plot.y(value)}`).join("");
      const d = `M${plot.box.right} ${bottom}H${xs[0]}${edge}V${top}H${plot.box.right}Z`;
      // Each coat adds the same amount of colour to those below it.
      plot.inside.append(svg("path", { class: "shade", d, "fill-opacity": 1 / (LEVELS - level) }));
    }
  }

  /** The shading by R, and over it a band for each row that is unsolved or has a negative entropy. */
  function drawRows(plot, rows) {
    const { left, right, top, bottom } = plot.box;
    const [zero, others] = [rows.filter(({ value }) => !value), rows.filter(({ value }) => value)];
    const aboveZero = 2 * plot.y(0) - bottom; // T = 0 has a band of its own, with a gap above it
    shade(plot, zero.filter((row) => row.states), bottom, aboveZero);
    shade(plot, others.filter((row) => row.states), plot.y(others[0].value), top);
    plot.explain("overlap R, 0 to 1", svg("rect", { ...SAMPLE, class: "ramp", fill: "url(#explorer-ramp)" }));

    rows.forEach((row, n) => {
      const halfway = (other) => (plot.y(row.value) + plot.y(other?.value || row.value)) / 2;
      const [y, end] = row.value ? [halfway(rows[n + 1]), halfway(rows[n - 1])] : [aboveZero, bottom];
      function band(name, words, [from, to] = [left, right]) {
        const style = { class: name, fill: `url(#explorer-${name})` };
        plot.inside.append(svg("rect", { x: from, width: to - from, y, height: end - y, ...style }));
        plot.explain(words, svg("rect", { ...SAMPLE, ...style }));
      }
      if (row.unsolved) band("unsolved", "cannot be solved");
      if (row.pending) band("pending", "not yet solved");
      for (const part of row.negative ?? []) {
        band("hatched", "negative entropy", [part[0], part.at(-1)].map(({ alpha }) => plot.x(alpha)));
      }
    });
  }

  /** The patterns to which the plots refer. */
  function patterns() {
    const pattern = (name, shape, more) =>
      svg("pattern", { id: `explorer-${name}`, ...TILE, patternUnits: "userSpaceOnUse", ...more }, shape);
    const ends = [0, 1].map((R) => svg("stop", { offset: R, "stop-opacity": R }));
    return [
      pattern("hatched", svg("path", { class: "stripe", d: "M2 0V5" }), { patternTransform: "rotate(45)" }),
      pattern("pending", svg("rect", { class: "veil", ...TILE })),
      pattern("unsolved", svg("rect", { class: "blank", ...TILE })),
      svg("linearGradient", { id: "explorer-ramp" }, ...ends),
    ];
  }

  /* The figure */

  /** A special point as the reader meets it: its `shape`, its `words`, and the `place` it leads to. */
  function labelled(name, { kind, value, alpha, in_equilibrium }) {
    const [words, d] = POINTS[kind];
    const place = { [name]: rounded(value, 5), alpha: rounded(alpha, 5) };
    return {
      shape: svg("path", { class: `special ${in_equilibrium ? "" : "metastable"}`, d }),
      words: `${words}: ${valuesOf(place, name, "alpha")}${in_equilibrium ? "" : " (metastable)"}`,
      place,
    };
  }

  /**
   * The diagram as far as `rowOf` knows it. `own` is the row of the view itself, so the shade under
   * the dot is always right. `last` is the figure before this one, whose axes stay if it is `held`.
   */
  function figure(view, name, { own, rowOf, last, held }) {
    const up = held ? last.axes[1] : verticalAxis(view, name);
    const shown = (value) => up.low <= value && value <= up.high;
    const modelAt = (value) => modelOf({ ...view, [name]: value });
    const rowAt = (value, turn = 6) => ({ ...rowOf(modelAt(value), turn), value });
    const grid = gridOf(name, view.zoom, shown).map(({ value, turn }) => rowAt(value, turn));
    const { points, lines, busy } = scan(grid, rowAt, modelAt);
    const rows = grid.filter(({ value }) => shown(value) && value !== view[name]);
    rows.push({ ...own, value: view[name] });
    rows.sort((a, b) => a.value - b.value);

    // Until the first and last rows have come, a new axis would only flicker.
    const early = (rows[0].pending || rows.at(-1).pending) && last?.axes[0];
    const stays = held || (early && early.low <= view.alpha && view.alpha <= early.high);
    const inView = points.filter(({ value }) => shown(value));
    const across = stays ? last.axes[0] : alphaAxis(view, rows, inView);
    const marks = points.map((point) => labelled(name, point));

    const linesShown = (kind) =>
      lines(kind)
        .map((line) => line.filter(([, value]) => shown(value)))
        .filter((line) => line.length > 1 || line[0]?.[1] === 0); // T = 0 is a row apart

    function draw(plot) {
      drawRows(plot, rows);
      for (const [kind, words] of Object.entries(LINES)) plot.line(kind, words, linesShown(kind));
      plot.path("guide", [[across.low, across.high].map((alpha) => [alpha, view[name]])]);
      plot.dot("chosen", "your point", [view.alpha, view[name]]);
      for (const { shape, words, place } of marks) plot.mark(shape, words, [place.alpha, place[name]]);
    }

    /** The lines, the special points, and the states by which the diagram is shaded. */
    function table() {
      const entry = (value, kind, fields) => ({ ...modelAt(value), kind, ...fields });
      const onLines = (kind) =>
        linesShown(kind).flatMap((part, line) => part.map(([alpha, y]) => entry(y, kind, { line, alpha })));
      const shades = ({ value, states = [] }) =>
        states.map(({ alpha, R, entropy }) => entry(value, "equilibrium", { alpha, R, entropy }));
      return [
        ...Object.keys(LINES).flatMap(onLines),
        ...inView.map(({ value, kind, ...fields }) => entry(value, kind, fields)),
        ...rows.flatMap(shades).filter(({ alpha }) => across.low <= alpha && alpha <= across.high),
      ];
    }

    const other = name === "kappa" ? "temperature" : "kappa";
    return {
      title: `Phase diagram in α and ${NUMBERS[name].symbol}`,
      subject: valuesOf(view, other),
      settings: `${settingsOf(view, other)}; your point: ${valuesOf(view, name, "alpha")}`,
      description:
        `Phase diagram in α and ${NUMBERS[name].symbol}, shaded by the overlap R of the equilibrium. ` +
        `A dot marks ${valuesOf(view, "alpha", name)}.`,
      axes: [{ ...across, label: labelOf("alpha") }, { ...up, label: labelOf(name) }],
      targets: marks.map(({ place }) => [place.alpha, place[name]]),
      ...{ draw, table, marks, busy },
    };
  }

  return { scaleOf, figure, patterns };
}
