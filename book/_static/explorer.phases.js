/* From the explorer's equations to a branch, its phases, their thresholds and their states. */
function explorerPhases(numerics, equations) {
  "use strict";

  const { Unsolved, rootBetween } = numerics;
  const { abs, exp, log, max, min } = Math;

  const SMALLEST_R_HAT = 2e-5; // nearer to the onset, α is the onset's within rounding
  const SMALLEST_ALPHA = 0.01; // that the page takes
  const FINEST_STEP = 1e-3; // in ln R̂
  const NOISE = 1e-9; // in ln α: a smaller loop is not told from rounding
  const MARGINAL = 1e-6; // a replicon or an entropy this close to zero is zero

  /* The branch: solutions by growing R̂ */

  /** The solution at R̂, guessed from the line through two others. */
  function saddleNear(model, R_hat, a, b) {
    const share = a === b ? 0 : log(R_hat / a.R_hat) / log(b.R_hat / a.R_hat);
    const guess = a.logRatio + share * (b.logRatio - a.logRatio);
    const found = equations.theories[model.theory].saddle(model, R_hat, guess, a.slope);
    const finite = Number.isFinite(log(found.alpha) + found.entropic + found.energetic);
    if (!finite || abs(found.residual) > 1e-6) throw new Unsolved("the equations are not met");
    return found;
  }

  function march(model) {
    // On q̂ = R̂ the teacher is approached more slowly.
    const [points, top] = [[], model.temperature === 0 ? 28 : 12];
    const step = (R_hat) => {
      const last = points.at(-1) ?? { logRatio: -3 };
      points.push(saddleNear(model, R_hat, last, points.at(-2) ?? last));
    };
    for (let R_hat = 1e-3; points.at(-1)?.R_hat !== top; R_hat *= R_hat < 0.1 ? 1.4 : 1.12) {
      step(min(R_hat, top));
    }
    // At T > 0 an unstable piece goes on to α = 0.
    const goesOn = ([before, last]) => SMALLEST_ALPHA < last.alpha && last.alpha < before.alpha;
    while (model.temperature > 0 && goesOn(points.slice(-2))) step(points.at(-1).R_hat + 1);
    return points;
  }

  /** Halve the steps beside each turn of α, and wherever α is so flat that two turns could hide. */
  function refined(model, points) {
    const step = (n) => log(points[n + 1].R_hat / points[n].R_hat);
    const slopes = points.slice(1).map((next, n) => log(next.alpha / points[n].alpha) / step(n));
    const doubtful = slopes.map((slope, n) => {
      const beside = [slopes[n - 1] ?? slope, slopes[n + 1] ?? slope];
      const turning = beside.some((other) => other * slope < 0);
      const flattest = beside.every((other) => abs(other) > abs(slope));
      return turning || (flattest && 3 * abs(slope) < abs(beside[0] + beside[1]));
    });
    const finer = points.flatMap((point, n) => {
      const wanted = doubtful[n] && step(n) > FINEST_STEP;
      if (!wanted) return [point];
      return [point, saddleNear(model, point.R_hat * exp(step(n) / 2), point, points[n + 1])];
    });
    return finer.length > points.length ? refined(model, finer) : points;
  }

  /** The solution at the top of the parabola through three, of which the middle one is a turn. */
  function fold(model, before, turn, after) {
    const [x, y] = [before, after].map(({ R_hat }) => R_hat - turn.R_hat);
    const [u, v] = [before, after].map(({ alpha }) => alpha - turn.alpha);
    const shift = (x * x * v - y * y * u) / (2 * (x * v - y * u));
    return x < shift && shift < y ? saddleNear(model, turn.R_hat + shift, turn, after) : turn;
  }

  /** Cut the branch at its folds. A turn counts once α has come back by more than the noise. */
  function pieces(model, points) {
    const cuts = [];
    let extreme = 0;
    for (const [n, { alpha }] of points.entries()) {
      const change = log(alpha / points[extreme].alpha);
      if (cuts.at(-1)?.rising === change > 0) {
        extreme = n;
      } else if (abs(change) > NOISE) {
        cuts.push({ start: extreme, rising: change > 0 });
        extreme = n;
      }
    }
    for (const { start } of cuts.filter(({ start }) => start > 1)) {
      points[start] = fold(model, ...points.slice(start - 1, start + 2));
    }
    return cuts.map(({ start, rising }, n) => ({
      rising,
      points: points.slice(start, (cuts[n + 1]?.start ?? Infinity) + 1),
    }));
  }

  /* Phases. Each has a `kind`, a `span` of α, and its solution `at` each α in that span. */

  function straight(kind, span, solution) {
    return { kind, span, rising: true, at: (alpha) => ({ ...solution, alpha }) };
  }

  /** Values of α for a straight phase, whose φ is a curve on a logarithmic axis. */
  const spaced = (from, to) => Array.from({ length: 24 }, (_, n) => from * (to / from) ** (n / 24));

  function curved(model, { rising, points }, endless) {
    const ends = [points[0].alpha, endless ? Infinity : points.at(-1).alpha];
    const known = new Map(); // each plot asks again for the states at the jumps
    const at = (alpha) => known.get(alpha) ?? known.set(alpha, solvedAt(alpha)).get(alpha);
    function solvedAt(alpha) {
      const n = points.findIndex((point) => (rising ? point.alpha >= alpha : point.alpha <= alpha));
      if (n < 0) return equations.melted(model, points.at(-1), alpha);
      if (points[n].alpha === alpha) return points[n];
      const [a, b] = points.slice(n - 1, n + 1);
      const miss = (point) => point.alpha / alpha - 1;
      let found = abs(miss(a)) < abs(miss(b)) ? a : b;
      const missAt = (R_hat) => miss((found = saddleNear(model, R_hat, a.R_hat ? a : b, b)));
      rootBetween(missAt, [max(a.R_hat, SMALLEST_R_HAT), miss(a)], [b.R_hat, miss(b)], 1e-11);
      if (abs(miss(found)) > 1e-4) throw new Unsolved("the branch leaps over this α");
      return { ...found, alpha };
    }
    return { kind: "correlated", span: [min(...ends), max(...ends)], rising, points, at };
  }

  /* Which stable phase has the largest φ, as α grows */

  /** The least α at which both phases exist and `after` wins, or infinity. */
  function crossing(before, after, neighbours) {
    const [low, high] = [max(before.span[0], after.span[0]), min(before.span[1], after.span[1])];
    if (low >= high) return low === high ? low : Infinity;
    // So short a loop has its jump inside, but the two φ differ by less than their errors.
    if (neighbours && before.span[1] - after.span[0] < 1e-6 * high) return (low + high) / 2;
    // The tangents to the two φ(α) cross this far ahead.
    const lead = (alpha) => {
      const [a, b] = [before.at(alpha), after.at(alpha)];
      return (a.entropic - b.entropic) / (b.energetic - a.energetic) - alpha;
    };
    const [atLow, atHigh] = [lead(low), lead(high)];
    if (atHigh >= 0) return Infinity;
    return atLow <= 0 ? low : rootBetween(lead, [low, atLow], [high, atHigh], 1e-9 * high);
  }

  /** Each phase that is the equilibrium, `from` one α `to` another. `rivals` are sorted by R. */
  function reigns(rivals, from = 0) {
    const [phase, ...later] = rivals;
    if (later.length === 0) return [{ phase, from, to: Infinity }];
    const alphas = later.map((rival, n) => crossing(phase, rival, n === 0));
    const to = min(...alphas);
    if (!Number.isFinite(to)) throw new Unsolved("no stable state follows the last one found");
    return [{ phase, from, to }, ...reigns(later.slice(alphas.indexOf(to)), to)];
  }

  /** The fields of the library's State. */
  function observed(model, { alpha, R, q, entropic, energetic, cost }) {
    const [free_entropy, energy] = [entropic + alpha * energetic, alpha * cost];
    const entropy = free_entropy + (model.temperature && energy / model.temperature);
    return { alpha, R, q, free_entropy, energy, entropy, negative: entropy < -MARGINAL };
  }

  /**
   * All that `model.theory` says of a model, or an Unsolved error. The names of the thresholds
   * and of a state's fields are the library's.
   */
  function solve(model) {
    const start = equations.theories[model.theory].onset(model);
    const [onset, melts] = [start.alpha, equations.melts(model)];
    const parts = pieces(model, [start, ...refined(model, march(model))]);
    if (parts.at(-1).rising !== melts) throw new Unsolved("the branch does not reach the teacher");
    const branch = parts.map((part) => curved(model, part, melts && part === parts.at(-1)));

    const paramagnet = straight("paramagnet", [0, onset], start);
    const perfect = { R: 1, q: "q" in start ? 1 : undefined, entropic: 0, energetic: 0, cost: 0 };
    const teacher = straight("teacher", [0, melts ? 0 : Infinity], perfect);
    const uncorrelated = model.rule === "sign" ? [] : [paramagnet];
    const rivals = [paramagnet, ...branch.filter(({ rising }) => rising)];
    const route = reigns(melts ? rivals : [...rivals, teacher]);

    const folded = branch.slice(0, -1);
    const lastStands = folded.filter(({ rising }) => rising).map(({ span }) => span[1]);
    const smooth = branch.length === 1 && branch[0].rising;
    const jumps = route.slice(1).filter(({ phase }) => phase !== branch[0]);
    const thresholds = {
      onset,
      first_order: jumps.map(({ from }) => from),
      spinodal: smooth ? null : max(onset, ...lastStands),
      fold: folded.map(({ points }) => points.at(-1).alpha),
    };

    /** The states at α > 0, by growing R. */
    function states(alpha) {
      const within = ({ span }) => span[0] < alpha && alpha <= span[1];
      const winner = route.findLast(({ from }) => from < alpha).phase;
      return [...uncorrelated, ...branch.filter(within), teacher].map((phase) => {
        const found = phase.at(alpha);
        const stable = phase.rising && within(phase) && !(found.replicon < -MARGINAL);
        if (phase === winner && !stable) throw new Unsolved("replica symmetry is unstable here");
        const state = observed(model, found);
        return {
          ...state,
          kind: phase.kind,
          status: phase === winner ? "equilibrium" : stable ? "metastable" : "unstable",
          negative: stable && state.negative,
          generalization_error: equations.generalizationError(model, found.R),
        };
      });
    }

    /** The states of a phase to draw, from one α to another within its span. */
    function along(phase, from, to) {
      const points = phase.points ?? spaced(from, to).map(phase.at);
      const inside = points.filter(({ alpha }) => from < alpha && alpha < to);
      inside.sort((a, b) => a.alpha - b.alpha);
      return [phase.at(from), ...inside, phase.at(to)].map((found) => observed(model, found));
    }

    // Past its span, a straight phase is still a solution, but an unstable one.
    const beyond = (phase) => ({ ...phase, span: [phase.span[1], Infinity], rising: false });
    const all = [...uncorrelated, ...branch, teacher, ...[...uncorrelated, teacher].map(beyond)];
    const phases = all.filter(({ span }) => span[0] < span[1]);
    return { thresholds, phases, branch, route, states, along };
  }

  return { solve, saddleNear, Unsolved };
}
