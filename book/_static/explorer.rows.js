/* The rows of the explorer's diagrams: a model each, solved in workers while the page goes on. */

/** What a plot needs of a solved model. */
function explorerOutlines() {
  "use strict";

  /** The stretches of states whose entropy is negative, from where the drawn line crosses zero. */
  const negativeParts = (stretches) => stretches.map(negativePart).filter((part) => part.length > 0);

  const negativePart = (states) =>
    states.flatMap((state, n) => {
      const last = states[n - 1] ?? state;
      const share = last.entropy / (last.entropy - state.entropy) || 0;
      const mixed = (name) => [name, last[name] + share * (state[name] - last[name])];
      const zero = () => Object.fromEntries(["alpha", "R", "free_entropy"].map(mixed));
      return [...(last.negative !== state.negative ? [zero()] : []), ...(state.negative ? [state] : [])];
    });

  /** The row of a solution. Its `pattern` stays the same between two special points. */
  function rowOf({ thresholds, branch, route, along }) {
    const stretches = route
      .filter(({ from, to }) => from < to)
      .map(({ phase, from, to }) => along(phase, Math.max(from, 1e-3), Math.min(to, 1e5)));
    const states = stretches.flat();
    const rise = [0.4, 0.95].map((R) => states.find((state) => state.R >= R).alpha);
    const { onset, first_order, spinodal } = thresholds;
    const startsRising = branch[0].rising;
    return {
      ...{ thresholds, states, startsRising },
      negative: negativeParts(stretches),
      // The α at which something happens: the thresholds, and most of the rise of R.
      landmarks: [onset, ...first_order, spinodal, ...rise].filter((alpha) => alpha > 0),
      folds: branch.slice(0, -1).map(({ points }) => points.at(-1)),
      changes: route.slice(1).map(({ phase, from }) => ({ alpha: from, jump: phase !== branch[0] })),
      pattern: [startsRising, branch.length, ...route.map(({ phase }) => branch.indexOf(phase))].join(),
    };
  }

  return { negativeParts, rowOf };
}

/** The whole script of a worker. */
function explorerWorker() {
  "use strict";

  const numerics = explorerNumerics();
  const { solve, Unsolved } = explorerPhases(numerics, explorerSolver(numerics));
  const { rowOf } = explorerOutlines();

  self.onmessage = ({ data: key }) => {
    try {
      self.postMessage([key, rowOf(solve(JSON.parse(key)))]);
    } catch (error) {
      if (!(error instanceof Unsolved)) throw error;
      self.postMessage([key, { unsolved: true }]);
    }
  };
}

/**
 * Gives `withRows(work)`, which returns `work(rowOf)`. `rowOf(model, turn)` is the row of a model,
 * or { pending: true }. Pending rows are then solved by growing `turn`, each followed by a call of
 * `arrived`, until other work asks for other rows.
 */
function explorerRows(arrived) {
  "use strict";

  const [MOST_KEPT, MOST_WORKERS] = [2000, 4];
  // From text, since a page that was opened from a file may not start a worker from another file.
  const parts = [explorerNumerics, explorerSolver, explorerPhases, explorerOutlines];
  const script = new Blob([`${parts.join("\n")}\n(${explorerWorker})();`]);
  const length = Math.min(Math.max(navigator.hardwareConcurrency - 1, 1), MOST_WORKERS);
  const idle = Array.from({ length }, () => new Worker(URL.createObjectURL(script)));
  const begun = new Set();
  const known = new Map(); // the row that was used longest ago comes first
  let wanted = [];

  function solveNext() {
    for (const { key } of wanted) {
      if (idle.length === 0 || known.has(key) || begun.has(key)) continue;
      begun.add(key);
      idle.pop().postMessage(key);
    }
  }

  function receive({ target: worker, data: [key, row] }) {
    known.set(key, row);
    if (known.size > MOST_KEPT) known.delete(known.keys().next().value);
    begun.delete(key);
    idle.push(worker);
    solveNext();
    arrived();
  }
  for (const worker of idle) worker.onmessage = receive;

  function rowOf(model, turn) {
    const key = JSON.stringify(model);
    const row = known.get(key);
    if (known.delete(key)) known.set(key, row);
    else wanted.push({ key, turn });
    return row ?? { pending: true };
  }

  return (work) => {
    wanted = [];
    const result = work(rowOf);
    wanted.sort((a, b) => a.turn - b.turn);
    solveNext();
    return result;
  };
}
