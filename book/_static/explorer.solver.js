/*
 * The book's equations, for the explorer. They share no code with the library, and the tests hold
 * each to the other. A model is { rule, kappa, temperature, potential }.
 *
 * Every saddle equation is linear in α. So a solution is named by R̂, and α is read off. It has
 * φ = entropic + α × energetic, and the energy α × cost.
 */
function explorerSolver(numerics) {
  "use strict";

  const { REACH, g, Phi, averageOver, midpoints, nodesAroundStep, nodesBetween } = numerics;
  const { abs, exp, log, log1p, max, min, sqrt, tanh, PI } = Math;
  const LABELS = [+1, -1];

  /* The channel. The mean ω of a field is given as y = ω − κ, which keeps its digits near κ. */

  /**
   * The label is +1 from `length` below the boundary κ up to κ. For the ordinary perceptron that
   * is the half line below 0: exchanging the names of its labels changes nothing.
   */
  function geometry({ rule, kappa }) {
    return rule === "sign" ? { kappa: 0, length: Infinity } : { kappa, length: 2 * kappa };
  }

  /** P_σ(ω, v), the probability of the label, and two derivatives in ω (eq-teacher-channel). */
  function teacherChannel(model) {
    const { length } = geometry(model);
    return (sigma, y, v) => {
      const root = sqrt(v);
      const near = y / root;
      const far = max((-y - length) / root, -40);
      const gNear = g(near);
      const gFar = g(far);
      return {
        P: Phi(-sigma * near) - sigma * Phi(far),
        dP: (sigma * (gFar - gNear)) / root,
        d2P: (sigma * (near * gNear + far * gFar)) / v,
      };
    };
  }

  /**
   * One piece of the linear potential (eq-channel-piece): the errors at a distance from 0 to
   * `depth`, when that distance has mean m and variance v. It gives their weight U, the slope of U
   * in m, and their weight times their cost.
   */
  function piece(m, v, beta, depth) {
    const root = sqrt(v);
    const beyond = (d) => exp(beta * ((beta * v) / 2 - m)) * Phi((m - d - beta * v) / root);
    const edge = (d) => exp(-beta * d - (m - d) ** 2 / (2 * v)) / (root * sqrt(2 * PI));
    const U = depth < Infinity ? beyond(0) - beyond(depth) : beyond(0);
    const edges = depth < Infinity ? edge(0) - edge(depth) : edge(0);
    return { U, dU: edges - beta * U, UV: (m - beta * v) * U + v * edges };
  }
  const NO_PIECE = { U: 0, dU: 0, UV: 0 };

  /** Z_σ(ω, v), the force f = ∂ω ln Z, the curvature c = ∂²ω Z / Z, and the mean cost V. */
  function studentChannel(model) {
    const { length } = geometry(model);
    const [teacher, beta] = [teacherChannel(model), 1 / model.temperature];
    const error = exp(-beta);
    const response = (Z, dZ, d2Z, ZV) => ({ Z, f: dZ / Z, c: d2Z / Z, V: ZV / Z });

    /** eq-channel-constant. At T = 0 it is the teacher's channel, whatever the potential. */
    function constant(sigma, y, v) {
      const { P, dP, d2P } = teacher(sigma, y, v);
      const rest = 1 - error;
      return response(error + rest * P, rest * dP, rest * d2P, error * (1 - P));
    }

    /** eq-channel-linear: no error, the errors at κ, and their mirror image. */
    function linear(sigma, y, v) {
      const depth = sigma > 0 ? Infinity : length / 2;
      const near = piece(sigma * y, v, beta, depth);
      const far = length < Infinity ? piece(sigma * (-y - length), v, beta, depth) : NO_PIECE;
      return response(
        teacher(sigma, y, v).P + near.U + far.U,
        -sigma * beta * (near.U - far.U),
        -beta * (near.dU + far.dU),
        near.UV + far.UV,
      );
    }

    return melts(model) ? linear : constant;
  }

  /** Whether the cost starts from zero, so that some weights always leave the teacher's. */
  const melts = ({ potential, temperature }) => potential === "linear" && temperature > 0;

  /** One example for each of `nodes` and each label, with both channels at that node. */
  function examples(nodes, teacherAt, studentAt) {
    const found = [];
    for (const { x, weight } of nodes) {
      for (const sigma of LABELS) {
        const { P, dP, d2P } = teacherAt(sigma, x);
        if (P < 1e-22) continue; // a label that never comes
        const { Z, f, c, V } = studentAt(sigma, x);
        found.push({ weight, P, dP, d2P, Z, f, c, V });
      }
    }
    return averageOver(found);
  }

  /** The example at R = q = 0, where both channels are at ω = 0 and v = 1. */
  function blindExample(model) {
    const blind = (channel) => (sigma) => channel(sigma, -geometry(model).kappa, 1);
    const channels = [teacherChannel(model), studentChannel(model)];
    return examples([{ x: 0, weight: 1 }], ...channels.map(blind));
  }

  /* Functions of the field on one weight, in forms that keep their digits as tanh h nears 1. */

  const oneMinusTanh = (h) => 2 / (1 + exp(2 * h));
  const sech2 = (h) => 1 / Math.cosh(h) ** 2;
  const log2coshMinus = (h) => log1p(exp(-2 * abs(h))) + abs(h) - h; // ln 2cosh h − h

  /* The replica-symmetric theory */

  /** The average over h = R̂ + √q̂ z. It reaches down to the rare h that make up all of 1 − q. */
  function weightAverage(R_hat, q_hat) {
    const root = sqrt(q_hat);
    const low = -REACH - min(R_hat, 4 * q_hat) / root;
    const nodes = midpoints(low, REACH, Math.ceil((REACH - low) / min(0.6, 0.33 / root)));
    return averageOver(
      nodes.map(({ x: z, weight }) => {
        const h = R_hat + root * z;
        return { weight: weight * g(z), h, m: tanh(h), gap: oneMinusTanh(h), sech2: sech2(h) };
      }),
    );
  }

  /** R and q (eq-rs-prior), with each small difference averaged directly. */
  function overlaps(E) {
    const R = E(({ m }) => m);
    const q = E(({ m }) => m * m);
    const oneMinusR = E(({ gap }) => gap);
    const oneMinusQ = E(({ sech2 }) => sech2);
    const spread = E(({ gap }) => (gap - oneMinusR) ** 2); // q − R²
    return { R, q, oneMinusR, oneMinusQ, spread };
  }

  /** The average over z and σ, with P_σ(Rz/√q, 1 − R²/q) and Z_σ(√q z, 1 − q). */
  function exampleAverage(model, { R, q, oneMinusR, oneMinusQ, spread }) {
    const [teacher, student] = [teacherChannel(model), studentChannel(model)];
    const { kappa } = geometry(model);
    const [root, gain] = [sqrt(q), R / sqrt(q)];
    // Nodes are x = z − κ/gain, measured from the teacher's step, which is the sharper one.
    const lag = (kappa * (q > 0.5 ? oneMinusR - oneMinusQ : q - R)) / R;
    const [sharp, broad] = [sqrt(spread) / R, sqrt(oneMinusQ) / root];
    // Far from both steps an example is surely no error, and adds nothing.
    const reach = abs(lag) / root + REACH * max(sharp, broad);
    return examples(
      nodesAroundStep(kappa / gain, 2 / Math.hypot(1 / sharp, 1), -reach, reach),
      (sigma, x) => teacher(sigma, gain * x, spread / q),
      (sigma, x) => student(sigma, lag + root * x, oneMinusQ),
    );
  }

  /** What α multiplies in φ (eq-rs-phi), and in the energy (eq-rs-energy). */
  const replicaTerms = (E) => ({
    energetic: E(({ P, Z }) => P * log(Z)),
    cost: E(({ P, V }) => P * V),
  });

  /** All that follows from R̂ and q̂. The equation for R̂ gives α, and that for q̂ the residual. */
  function replicaSaddle(model, R_hat, q_hat) {
    const Ew = weightAverage(R_hat, q_hat);
    const at = overlaps(Ew);
    const E = exampleAverage(model, at);

    // eq-rs-channel
    const alpha = R_hat / E(({ dP, f }) => dP * f);
    const residual = log(q_hat / (alpha * E(({ P, f }) => P * f * f)));

    // −R R̂ − q̂(1 − q)/2 + E ln 2cosh h, with R̂ = E h added and taken away (eq-rs-phi)
    const entropic =
      R_hat * at.oneMinusR - (q_hat * at.oneMinusQ) / 2 + Ew(({ h }) => log2coshMinus(h));

    // eq-replicon
    const stiffness = E(({ P, f, c }) => P * (c - f * f) ** 2);
    const replicon = 1 - alpha * stiffness * Ew(({ sech2 }) => sech2 ** 2);

    const logRatio = log(q_hat / R_hat);
    const { energetic, cost } = replicaTerms(E);
    const { R, q } = at;
    return { R_hat, logRatio, alpha, R, q, entropic, energetic, cost, replicon, residual };
  }

  // The branch is the smallest root for q̂. At low T another lies within rounding of q̂ = R̂.
  const LARGEST_LOG_RATIO = -1e-6;

  const replica = {
    /** The solution at R̂, from a guess of ln(q̂/R̂) and of its equation's slope. At T = 0, q̂ = R̂. */
    saddle(model, R_hat, guess, slope = 0.5) {
      if (model.temperature === 0) return replicaSaddle(model, R_hat, R_hat);
      let first, last;
      function at(x) {
        last = replicaSaddle(model, R_hat, R_hat * exp(x));
        first ??= last;
        return last;
      }
      const root = numerics.risingRoot((x) => at(x).residual, guess, slope, LARGEST_LOG_RATIO, 1e-10);
      const secant = (last.residual - first.residual) / (last.logRatio - first.logRatio);
      if (root !== LARGEST_LOG_RATIO) return { ...last, slope: secant > 0.05 ? secant : slope };
      const [below, above] = [last.residual, at(0).residual];
      return above > 0 ? at((root * above) / (above - below)) : last;
    },

    /** The paramagnet, at the α where it yields to R > 0 (eq-rs-onset). */
    onset(model) {
      const E = blindExample(model);
      const alpha = model.rule === "sign" ? 0 : 1 / E(({ d2P, c }) => d2P * c);
      return { R_hat: 0, alpha, R: 0, q: 0, entropic: log(2), ...replicaTerms(E) };
    },
  };

  /* The annealed theory */

  /** ln G, where G = E Σ P Z is the mean Boltzmann weight of an example (eq-annealed-g). */
  function annealedTerms(E) {
    const G = 1 - E(({ P, Z }) => P * (1 - Z)); // far from the boundary 1 − Z is 0
    return { energetic: log(G), cost: E(({ P, Z, V }) => P * Z * V) / G };
  }

  const annealed = {
    /** R = tanh R̂ and R̂ = α G′/G, solved for α (eq-annealed-saddle). */
    saddle(model, R_hat) {
      const { kappa, length } = geometry(model);
      const [R, v, student] = [tanh(R_hat), sech2(R_hat), studentChannel(model)];
      // Z_σ(Ru, 1 − R²), where the teacher's field is u = κ + x
      const shortfall = kappa * oneMinusTanh(R_hat);
      const studentAt = (sigma, x) => student(sigma, R * x - shortfall, v);

      const reach = min((shortfall + REACH * sqrt(v)) / R, REACH);
      const nodes = [...nodesBetween(-min(reach, kappa), 0), ...nodesBetween(0, reach)].map(
        ({ x, weight }) => ({ x, weight: 2 * weight * g(kappa + x) }),
      );
      const label = (sigma, x) => ({ P: sigma * x < 0 ? 1 : 0, dP: 0, d2P: 0 });
      const terms = annealedTerms(examples(nodes, label, studentAt));

      // G′ lives on the teacher's boundaries (eq-annealed-slope).
      const [plus, minus] = LABELS.map((sigma) => studentAt(sigma, 0));
      const slopeOfG = (length < Infinity ? 2 : 1) * g(kappa) * (minus.Z * minus.f - plus.Z * plus.f);

      const alpha = (R_hat * exp(terms.energetic)) / slopeOfG;
      const entropic = log2coshMinus(R_hat) + R_hat * oneMinusTanh(R_hat); // s₂((1 + R)/2)
      return { R_hat, alpha, R, entropic, ...terms };
    },

    /** The paramagnet, at α = G/G″ (eq-annealed-onset). */
    onset(model) {
      const E = blindExample(model);
      const alpha =
        model.rule === "sign" ? 0 : E(({ P, Z }) => P * Z) / E(({ d2P, Z, c }) => d2P * Z * c);
      return { R_hat: 0, alpha, R: 0, entropic: log(2), ...annealedTerms(E) };
    },
  };

  /* Near the teacher */

  /**
   * The melted teacher at an α beyond the solution `last`. Weights now flip one by one, a share
   * exp(−2R̂) of them, each at a cost of 2R̂T, and R̂ grows in proportion to α.
   */
  function melted(model, last, alpha) {
    const R_hat = (last.R_hat * alpha) / last.alpha;
    const share = exp(-2 * R_hat);
    const energetic = (-2 * R_hat * share) / alpha;
    return {
      ...{ R_hat, alpha, R: 1 - 2 * share, ...("q" in last && { q: 1 - 4 * share }) },
      ...{ entropic: share * (1 + 2 * R_hat), energetic, cost: -energetic * model.temperature },
    };
  }

  /** ε(R), the probability of mislabelling a new pattern (eq-generalization). */
  function generalizationError({ rule, kappa }, R) {
    const angle = Math.acos(min(R, 1)); // b = tan(angle/2)
    if (rule === "sign") return angle / PI;
    const wedge = ({ x }) => exp(-((kappa / Math.cos(x)) ** 2) / 2) / (2 * PI);
    const owen = (opening) => averageOver(nodesBetween(0, opening))(wedge);
    return 8 * (owen(angle / 2) + owen((PI - angle) / 2)) - 4 * Phi(-kappa);
  }

  return { theories: { rs: replica, annealed }, melts, melted, generalizationError };
}
