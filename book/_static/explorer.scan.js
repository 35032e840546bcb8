/* From the rows of a phase diagram to its lines and its special points. */
function explorerScan(phases, equations) {
  "use strict";

  const [{ saddleNear }, { theories }] = [phases, equations];
  const BRACKET = 4e-6; // relative: two rows this close locate a special point
  const LEAP = 0.1; // of R at a fold: between two such rows, one loop may end and another begin

  const pairs = (list) => list.slice(1).map((next, n) => [list[n], next]);
  const dot = (weights, values) => weights.reduce((sum, weight, n) => sum + weight * values[n], 0);
  const solved = (row) => row.pattern !== undefined;

  const differ = (a, b) =>
    a.pattern !== b.pattern || a.folds.some(({ R }, n) => Math.abs(R - b.folds[n].R) > LEAP);

  /** More rows between two, by bisection, wherever the pattern of transitions changes. */
  function between(a, b, rowAt) {
    const wide = a.value > 0 && b.value - a.value > BRACKET * b.value;
    if (!(wide && solved(a) && solved(b) && differ(a, b))) return [];
    const middle = rowAt((a.value + b.value) / 2);
    return [...between(a, middle, rowAt), middle, ...between(middle, b, rowAt)];
  }

  /** The neighbours in a list that are closest in one of their fields. */
  function closest(list, field) {
    const gap = ([a, b]) => Math.abs(b[field] - a[field]);
    return pairs(list).sort((a, b) => gap(a) - gap(b))[0];
  }

  /* A very small loop is lost in rounding, so bisection stops short of the point where it ends.
     That point is the zero of a `gauge`, which is smooth. */

  /** The coefficient of R̂² in ln α at the onset, by extrapolation to R̂ = 0. */
  function bendAtOnset(model) {
    const { alpha } = theories[model.theory].onset(model);
    const guess = { logRatio: -3 };
    const bend = (R_hat) => Math.log(saddleNear(model, R_hat, guess, guess).alpha / alpha) / R_hat ** 2;
    return { alpha, gauge: dot([1.5, -0.6, 0.1], [0.01, 0.02, 0.03].map(bend)) };
  }

  /** The slope of ln α in ln R̂, at its inflection beside the solution `near`. */
  const slopeAtInflection = (near) => (model) => {
    const height = (n) => Math.log(saddleNear(model, near.R_hat * 1.02 ** n, near, near).alpha);
    const heights = [-2, -1, 0, 1, 2].map(height);
    const first = dot([1, -8, 0, 8, -1], heights) / 12;
    const second = dot([-1, 16, -30, 16, -1], heights) / 12;
    const third = dot([-1, 2, 0, -2, 1], heights) / 2;
    return { alpha: Math.exp(heights[2]), gauge: first - second ** 2 / (2 * third) };
  };

  /** The zero of a gauge, from its values at `start` and just beside it. */
  function zeroOf(measure, start, modelAt) {
    const step = 1e-4 * start;
    const [a, b] = [start, start + step].map((value) => measure(modelAt(value)));
    const share = a.gauge / (a.gauge - b.gauge);
    return { value: start + share * step, alpha: a.alpha + share * (b.alpha - a.alpha) };
  }

  /** The point at which the pattern of one row becomes that of the next, in the library's names. */
  function specialPoint(a, b, modelAt) {
    const value = (a.value + b.value) / 2;
    const longer = (name) => (a[name].length > b[name].length ? a : b)[name];
    if (a.startsRising !== b.startsRising) {
      return { kind: "tricritical", ...zeroOf(bendAtOnset, value, modelAt) };
    }
    if (a.folds.length !== b.folds.length) {
      const [fold] = closest(longer("folds"), "R");
      return { kind: "critical_end", ...zeroOf(slopeAtInflection(fold), value, modelAt) };
    }
    const [{ jump, alpha }] = closest(longer("changes"), "alpha");
    return { kind: jump ? "triple" : "onset_end", value, alpha };
  }

  const located = new WeakMap(); // each point, under the thresholds of the row below it

  function pointBetween(a, b, modelAt) {
    const sequence = ({ changes }) => changes.map(({ jump }) => jump).join();
    if (!located.has(a.thresholds)) located.set(a.thresholds, specialPoint(a, b, modelAt));
    return { ...located.get(a.thresholds), in_equilibrium: sequence(a) !== sequence(b) };
  }

  /** The lines of one kind, as lists of points [α, value]. */
  function linesOf(rows, kind) {
    const lines = [];
    let [open, last] = [[], {}];
    for (const row of rows) {
      const alphas = [row.thresholds?.[kind] ?? []].flat().filter((alpha) => alpha > 0);
      // At a special point the spinodal can pass to another loop of the branch.
      const leaves = kind === "spinodal" && row.pattern !== last.pattern;
      // Nothing is solved between T = 0 and the next row, so no line crosses that gap.
      if (alphas.length !== open.length || leaves || last.value === 0) {
        lines.push(...(open = alphas.map(() => [])));
      }
      alphas.forEach((alpha, n) => open[n].push([alpha, row.value]));
      last = row;
    }
    return lines;
  }

  /**
   * All that is known so far of the diagram through `grid`, a list of rows by growing `value`.
   * `rowAt(value)` gives another row, which is `pending` until it has been solved.
   */
  function scan(grid, rowAt, modelAt) {
    const rows = [grid[0], ...pairs(grid).flatMap(([a, b]) => [...between(a, b, rowAt), b])];
    const points = pairs(rows)
      .filter(([a, b]) => solved(a) && solved(b) && a.pattern !== b.pattern)
      .filter(([a, b]) => b.value - a.value <= BRACKET * b.value)
      .map(([a, b]) => pointBetween(a, b, modelAt));
    const known = rows.filter(({ pending }) => !pending);
    return { points, lines: (kind) => linesOf(known, kind), busy: known.length < rows.length };
  }

  return { scan };
}
