/* The rows of the explorer's diagrams: a model each, solved in a worker while the page goes on. */

/** What a plot needs of a solved model. */
function explorerOutlines() {
  "use strict";

  /** The states of the equilibrium, a list for each phase, from α = `low` to `high`. */
  const equilibria = ({ route, along }, low, high) =>
    route
      .filter(({ from, to }) => from < to && low < to && from < high)
      .map(({ phase, from, to }) => along(phase, Math.max(from, low), Math.min(to, high)));

  /** The points [α, R] at which the entropy is negative, from where the drawn line crosses zero. */
  const negativePart = (states) =>
    states.flatMap((state, n) => {
      const last = states[n - 1] ?? state;
      const share = last.entropy / (last.entropy - state.entropy) || 0;
      const zero = ["alpha", "R"].map((name) => last[name] + share * (state[name] - last[name]));
      return [
        ...(last.negative !== state.negative ? [zero] : []),
        ...(state.negative ? [[state.alpha, state.R]] : []),
      ];
    });

  /** The range of α in which something happens: the thresholds, and most of the rise of R. */
  function extent(solution) {
    const { onset, first_order, spinodal } = solution.thresholds;
    const states = equilibria(solution, 1e-3, 1e5).flat();
    const rise = [0.4, 0.95].map((R) => states.find((state) => state.R >= R).alpha);
    const alphas = [onset, ...first_order, spinodal, ...rise].filter((alpha) => alpha > 0);
    return [Math.min(...alphas), Math.max(...alphas)];
  }

  return { equilibria, negativePart, extent };
}

/** The whole script of the worker. */
function explorerWorker() {
  "use strict";

  const numerics = explorerNumerics();
  const { solve, Unsolved } = explorerPhases(numerics, explorerSolver(numerics));
  const { equilibria, negativePart, extent } = explorerOutlines();

  self.onmessage = ({ data: key }) => {
    try {
      const solution = solve(JSON.parse(key));
      const phases = equilibria(solution, 1e-3, 1e5);
      const row = {
        thresholds: solution.thresholds,
        extent: extent(solution),
        overlaps: phases.flat().map(({ alpha, R }) => [alpha, R]),
        negative: phases.map(negativePart).filter((part) => part.length > 0),
      };
      self.postMessage([key, row]);
    } catch (error) {
      if (!(error instanceof Unsolved)) throw error;
      self.postMessage([key, { unsolved: true }]);
    }
  };
}

/**
 * Gives `rowsOf(models)`, which returns the rows that are known and undefined for the rest. Those
 * are then solved in turn, each followed by a call of `arrived`, until other models are asked for.
 */
function explorerRows(arrived) {
  "use strict";

  const MOST_KEPT = 3000;
  // From text, since a page that was opened from a file may not start a worker from another file.
  const parts = [explorerNumerics, explorerSolver, explorerPhases, explorerOutlines];
  const script = new Blob([`${parts.join("\n")}\n(${explorerWorker})();`]);
  const worker = new Worker(URL.createObjectURL(script));
  const known = new Map();
  let [wanted, busy] = [[], false];

  function solveNext() {
    const key = wanted.find((key) => !known.has(key));
    busy = key !== undefined;
    if (busy) worker.postMessage(key);
  }

  worker.onmessage = ({ data: [key, row] }) => {
    known.set(key, row);
    if (known.size > MOST_KEPT) known.delete(known.keys().next().value);
    solveNext();
    arrived();
  };

  return (models) => {
    wanted = models.map((model) => JSON.stringify(model));
    if (!busy) solveNext();
    return wanted.map((key) => known.get(key));
  };
}
