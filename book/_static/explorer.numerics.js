/* The explorer's Gaussian functions, averages and roots. They know no physics. */
function explorerNumerics() {
  "use strict";

  const REACH = 8; // in standard deviations: the Gaussian mass beyond is 1e-15

  const g = (x) => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);

  /* Φ, with all its digits in the tail too, from Mills's ratio M(x) = Φ(−x)/g(x). */

  const TABLE = { end: 10, perUnit: 16, terms: 10 };

  function millsFarOut(x) {
    let fraction = x;
    for (let n = 14; n > 0; n--) fraction = x + n / fraction;
    return 1 / fraction;
  }

  function polynomial(coefficients, x) {
    let sum = 0;
    for (let n = coefficients.length - 1; n >= 0; n--) sum = sum * x + coefficients[n];
    return sum;
  }

  // Taylor series from M′ = xM − 1. Each starts the next, towards 0, where errors die away.
  const millsSeries = [];
  for (let n = TABLE.end * TABLE.perUnit, M = millsFarOut(TABLE.end); n >= 0; n--) {
    const x = n / TABLE.perUnit;
    const c = [M, x * M - 1];
    for (let k = 1; k < 2 * TABLE.terms; k++) c.push((x * c[k] + c[k - 1]) / (k + 1));
    millsSeries.unshift(c.slice(0, TABLE.terms));
    M = polynomial(c, -1 / TABLE.perUnit);
  }

  function Phi(x) {
    if (x > 0) return x > 9 ? 1 : 1 - Phi(-x);
    if (x < -38) return 0;
    if (!(x > -TABLE.end)) return g(x) * millsFarOut(-x);
    const n = Math.round(-x * TABLE.perUnit);
    return g(x) * polynomial(millsSeries[n], -x - n / TABLE.perUnit);
  }

  /* Averages. A node has a `weight`, and whatever the integrands need. */

  /** E, which takes a function of a node to its weighted sum. */
  const averageOver = (nodes) => (term) => {
    let sum = 0;
    for (const node of nodes) sum += node.weight * term(node);
    return sum;
  };

  /** The midpoints `x` of `count` equal cells. For a smooth bump they converge exponentially. */
  function midpoints(low, high, count) {
    const [nodes, weight] = [[], (high - low) / count];
    for (let n = 0; n < count; n++) nodes.push({ x: low + (n + 0.5) * weight, weight });
    return nodes;
  }

  /**
   * The Gaussian average of an even function of z that has steps of some `width` at ±`centre`.
   * Nodes are x = z − centre, from `low` to `high`. They are midpoints in
   * u = asinh((z − centre)/width) + asinh((z + centre)/width), which crowds them at the step.
   * Since u is odd in z, nothing is lost by stopping at z = 0.
   */
  function nodesAroundStep(centre, width, low, high) {
    const u = (x) => Math.asinh(x / width) + Math.asinh((x + 2 * centre) / width);
    const length = (a, b) => Math.sqrt(a * a + b * b); // much faster than a power, or Math.hypot
    const [first, last] = [u(Math.max(low, -centre)), u(Math.min(high, REACH + 1 - centre))];
    const count = Math.max(48, Math.ceil((last - first) / 0.14));
    return midpoints(first, last, count).map(({ x: u, weight: du }) => {
      const x = width * Math.sinh(u / 2 - Math.asinh(centre / (width * Math.cosh(u / 2))));
      const slope = 1 / length(x, width) + 1 / length(x + 2 * centre, width);
      return { x, weight: (2 * g(centre + x) * du) / slope };
    });
  }

  /** The zeros of a Legendre polynomial, by Newton's method, and their weights. */
  const LEGENDRE = Array.from({ length: 32 }, (_, n, order = 32) => {
    let [x, slope] = [Math.cos((Math.PI * (n + 0.75)) / (order + 0.5)), 0];
    for (let pass = 0; pass < 6; pass++) {
      let [p, last] = [x, 1];
      for (let k = 2; k <= order; k++) [p, last] = [((2 * k - 1) * x * p - (k - 1) * last) / k, p];
      slope = (order * (x * p - last)) / (x * x - 1);
      x -= p / slope;
    }
    return { x, weight: 2 / ((1 - x * x) * slope ** 2) };
  });

  /** Gauss-Legendre nodes, for an integrand that does not vanish at the ends. */
  function nodesBetween(low, high) {
    const half = (high - low) / 2;
    return LEGENDRE.map(({ x, weight }) => ({ x: low + (x + 1) * half, weight: weight * half }));
  }

  /* Roots */

  /** What the solver throws when it has no accurate answer. */
  class Unsolved extends Error {}

  /**
   * Where f changes sign between two points [x, f(x)], by false position with the Anderson-Björck
   * weights. It stops at |f| ≤ `tolerance`, or when the points meet, as they do at a step of f.
   */
  function rootBetween(f, [a, fa], [b, fb], tolerance) {
    if (Math.abs(fa) <= tolerance) return a;
    for (let pass = 0; pass < 200 && !Number.isNaN(fb); pass++) {
      if (Math.abs(fb) <= tolerance || Math.abs(b - a) < 1e-11) return b;
      const x = pass > 20 ? (a + b) / 2 : b - (fb * (b - a)) / (fb - fa);
      const fx = f(x);
      if (fx > 0 !== fb > 0) [a, fa] = [b, fb];
      else fa *= fx / fb < 1 ? 1 - fx / fb : 0.5;
      [b, fb] = [x, fx];
    }
    throw new Unsolved("a root was not found");
  }

  /** The root of a rising f, by secant steps from `x`; or `ceiling`, if f is still negative there. */
  function risingRoot(f, x, slope, ceiling, tolerance) {
    let fx = f((x = Math.min(x, ceiling)));
    for (let pass = 0; pass < 60 && !Number.isNaN(fx); pass++) {
      if (Math.abs(fx) <= tolerance || (x === ceiling && fx < 0)) return x;
      const next = Math.min(x - Math.max(-1, Math.min(fx / slope, 1)), ceiling);
      const fNext = f(next);
      if (fNext > 0 !== fx > 0) return rootBetween(f, [x, fx], [next, fNext], tolerance);
      const secant = (fNext - fx) / (next - x);
      [x, fx, slope] = [next, fNext, secant > 0 ? secant : slope / 4];
    }
    throw new Unsolved("a root was not found");
  }

  return {
    ...{ REACH, g, Phi },
    ...{ averageOver, midpoints, nodesAroundStep, nodesBetween },
    ...{ Unsolved, rootBetween, risingRoot },
  };
}
