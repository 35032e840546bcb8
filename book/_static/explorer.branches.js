/* The explorer's plots of one model: the overlap and the free entropy of each state against α. */
function explorerBranches() {
  "use strict";

  const { linear, around, closeAround } = explorerPlotting();
  const { labelOf, modelOf, settingsOf } = explorerView();
  const { negativeParts } = explorerOutlines();
  const STATUSES = ["unstable", "metastable", "equilibrium"]; // each is drawn over the one before

  /** The axis of α, which its slider shares. It always takes in the α of the view. */
  function alphaAxis({ alpha, zoom }, { thresholds, landmarks }) {
    if (zoom === "no") return around([alpha, ...landmarks]);
    const { first_order: jumps, spinodal } = thresholds;
    return jumps.length ? closeAround([alpha, ...jumps, spinodal], 1.015) : closeAround([alpha], 1.1);
  }

  /** Each phase within the axis, cut where it gains or loses the equilibrium. */
  const piecesOf = ({ phases, route, along }, axis) =>
    phases.flatMap((phase) => {
      const [low, high] = phase.span;
      const { from, to } = route.find((reign) => reign.phase === phase) ?? { from: low, to: low };
      const loses = phase.rising ? "metastable" : "unstable";
      return [[loses, low, from], ["equilibrium", from, to], [loses, to, high]]
        .map(([status, start, end]) => [status, Math.max(start, axis.low), Math.min(end, axis.high)])
        .filter(([, start, end]) => start < end)
        .map(([status, start, end]) => ({ status, kind: phase.kind, states: along(phase, start, end) }));
    });

  /** The figures of R and of φ. `states` are those at the α of the view. */
  function figures(view, axis, solution, states) {
    const pieces = piecesOf(solution, axis);
    const having = (status) => pieces.filter((p) => p.status === status).map((p) => p.states);
    const route = having("equilibrium");
    const stable = [...having("metastable"), ...route];
    const jumps = route.slice(1).map((after, n) => [route[n].at(-1), after[0]]);

    function draw(plot, field) {
      const places = (part) => part.map((state) => [state.alpha, state[field]]);
      const { low, high } = plot.figure.axes[1];
      plot.line("negative", "negative entropy", negativeParts(stable).map(places));
      plot.path("guide", [[low, high].map((y) => [view.alpha, y])]);
      // φ has no step at a jump, so its plot marks the crossing from top to bottom.
      const jumpLine = ([a, b]) => (field === "R" ? [a.R, b.R] : [low, high]).map((y) => [a.alpha, y]);
      plot.line("jump", "jump", jumps.filter(([a, b]) => b.R - a.R > 1e-6).map(jumpLine));
      for (const status of STATUSES) plot.line(status, status, having(status).map(places));
      for (const status of STATUSES) {
        const own = states.filter((state) => state.status === status);
        for (const place of places(own)) plot.dot(status, status, place);
      }
    }

    /** The rows of the library's `branch`. */
    const table = () =>
      pieces.flatMap(({ status, kind, states }, piece) =>
        states.map(({ negative, ...fields }) => ({
          ...{ ...modelOf(view), piece, kind, ...fields },
          ...{ stable: status !== "unstable", equilibrium: status === "equilibrium" },
        })),
      );

    const figure = (field, label, scale) => ({
      title: `The ${label} of each state`,
      settings: settingsOf(view, "kappa", "temperature", "alpha"),
      description:
        `The ${label} of each state against α. Jumps of the equilibrium: ` +
        `${solution.thresholds.first_order.length}. The table lists the states at α = ${view.alpha}.`,
      axes: [{ ...axis, label: labelOf("alpha") }, { ...scale, label }],
      draw: (plot) => draw(plot, field),
      table,
    });
    const phi = stable.flat().map((state) => state.free_entropy);
    const [least, most] = [Math.min(...phi), Math.max(...phi)];
    const room = Math.max(0.08 * (most - least), 1e-3);
    return {
      overlap: figure("R", "overlap R", linear(-0.05, 1.05)),
      free_entropy: figure("free_entropy", "free entropy φ", linear(least - room, most + room)),
    };
  }

  return { alphaAxis, figures };
}
