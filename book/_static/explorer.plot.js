/* The explorer's elements, scales and axes. They know no physics. */
function explorerPlotting() {
  "use strict";

  const MARGIN = { left: 50, right: 12, top: 8, bottom: 38 };

  /* Elements. Children that are strings become text, never markup. */

  function filled(element, attributes = {}, ...children) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }
  const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
  const svg = (tag, ...rest) =>
    filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

  /* Scales. Each takes a value to its `share` of an axis or a slider, and back. */

  const rounded = (value, digits) => Number(value.toPrecision(digits));

  /** A value that was pointed at on a scale, with no more digits than a pointer can choose. */
  const pointed = ({ low, high }, value) => rounded(value, high < 1.5 * low ? 5 : 4);

  function evenTicks(low, high, most) {
    const power = 10 ** Math.floor(Math.log10((high - low) / most));
    const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (high - low) / size <= most);
    const first = Math.ceil(low / step - 1e-9);
    const length = Math.floor(high / step + 1e-9) - first + 1;
    return Array.from({ length }, (_, n) => rounded((first + n) * step, 12));
  }

  const linear = (low, high) => ({
    ...{ low, high, note: "" },
    share: (value) => (value - low) / (high - low),
    value: (share) => low + share * (high - low),
    ticks: (most) => evenTicks(low, high, most),
  });

  const inEachDecade = (steps) =>
    [0.01, 0.1, 1, 10, 100, 1000, 10000].flatMap((decade) => steps.map((n) => rounded(n * decade, 2)));

  const logarithmic = (low, high) => ({
    ...{ low, high, note: " (log scale)" },
    share: (value) => Math.log(value / low) / Math.log(high / low),
    value: (share) => low * (high / low) ** share,
    ticks(most) {
      if (high < 4 * low) return evenTicks(low, high, most * Math.sqrt(low / high) + 1);
      return [[1, 2, 3, 5], [1, 2, 5], [1, 3], [1]]
        .map(inEachDecade)
        .map((ticks) => ticks.filter((tick) => low <= tick && tick <= high))
        .find((ticks, n) => ticks.length <= most || n === 3);
    },
  });

  /** A logarithmic scale, with zero set apart below it. */
  function withZero(low, high) {
    const [gap, above] = [0.1, logarithmic(low, high)];
    return {
      ...{ ...above, low: 0 },
      share: (value) => (value ? gap + (1 - gap) * above.share(value) : gap / 4),
      value: (share) => (share < 0.6 * gap ? 0 : above.value(Math.max(share - gap, 0) / (1 - gap))),
      ticks: (most) => [0, ...above.ticks(most)],
    };
  }

  /** A logarithmic scale around some values, whose round ends stand still as the values move. */
  function around(values) {
    const ends = inEachDecade([1, 1.5, 2, 3, 5, 7]).filter((end) => end <= 10000);
    return logarithmic(
      ends.findLast((end) => end < Math.min(...values) / 1.1) ?? ends[0],
      ends.find((end) => end > 1.1 * Math.max(...values)) ?? ends.at(-1),
    );
  }

  /** A logarithmic scale close around some values, and at least a factor `least` beyond them. */
  function closeAround(values, least) {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const room = Math.min(Math.max((high / low) ** 0.15, least), 1.1);
    return logarithmic(rounded(Math.max(low / room, 0.01), 4), rounded(Math.min(high * room, 1e4), 4));
  }

  /* Plots */

  const text = (x, y, anchor, words, more) =>
    svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, ...more }, String(words));

  /** Axes, drawn at the size they have on the screen. `keys` gives the samples for a legend. */
  class Plot {
    constructor(name) {
      this.name = name;
      this.picture = svg("svg", { role: "img" });
    }

    /** Draw a figure, { axes, draw, description }, in place of the last. Or draw nothing. */
    show(figure) {
      Object.assign(this, { figure, keys: new Map() });
      filled(this.picture, { "aria-label": figure?.description ?? "Not solved" }).replaceChildren();
      if (!figure) return;
      this.drawAxes(...figure.axes);
      figure.draw(this);
    }

    /** Each axis is a scale with a `label`. */
    drawAxes(across, up) {
      const { width, height } = this.picture.getBoundingClientRect();
      const left = Math.max(MARGIN.left, ...up.ticks(6).map((tick) => 22 + 8 * String(tick).length));
      const right = Math.max(width - MARGIN.right, 2 * left);
      const [top, bottom] = [MARGIN.top, Math.max(height - MARGIN.bottom, 2 * MARGIN.top)];
      const within = (share) => Math.min(Math.max(share, 0), 1);
      this.box = { left, right, top, bottom };
      this.x = (value) => left + (right - left) * across.share(value);
      this.y = (value) => bottom + (top - bottom) * up.share(value);
      this.holds = ([x, y]) => [across.share(x), up.share(y)].every((s) => Math.abs(s - 0.5) < 0.501);
      this.valuesAt = (x, y) => [
        across.value(within((x - left) / (right - left))),
        up.value(within((y - bottom) / (top - bottom))),
      ];

      const axis = (d) => svg("path", { class: "axis", d });
      const area = { x: left, y: top, width: right - left, height: bottom - top };
      this.inside = svg("g", { "clip-path": `url(#explorer-clip-${this.name})` });
      // With a viewBox, a printer can scale what was drawn for the screen.
      filled(this.picture, { viewBox: `0 0 ${width} ${height}` }).append(
        svg("clipPath", { id: `explorer-clip-${this.name}` }, svg("rect", area)),
        this.inside,
        axis(`M${left} ${top}V${bottom}H${right}`),
        ...across.ticks(area.width / 46).flatMap((tick) => [
          axis(`M${this.x(tick)} ${bottom}v4`),
          text(this.x(tick), bottom + 13, "middle", tick),
        ]),
        ...up.ticks(6).flatMap((tick) => [
          axis(`M${left} ${this.y(tick)}h-4`),
          text(left - 7, this.y(tick), "end", String(tick).replace("-", "−")),
        ]),
        text((left + right) / 2, bottom + MARGIN.bottom - 8, "middle", across.label + across.note),
        text(-(top + bottom) / 2, 6, "middle", up.label + up.note, { transform: "rotate(-90)" }),
      );
    }

    /** One path through each of several lists of points [x, y]. A lone point is an upright dash. */
    path(style, parts) {
      const pixels = ([x, y], shift = 0) => `${this.x(x)} ${this.y(y) + shift}`;
      const corners = (points) =>
        points.length > 1 ? points.map((point) => pixels(point)) : [3, -3].map((dy) => pixels(points[0], dy));
      const d = parts.map((points) => `M${corners(points).join("L")}`).join("");
      if (d) this.inside.append(svg("path", { class: style, d }));
    }

    line(style, words, parts) {
      this.path(`line ${style}`, parts);
      if (!parts.some((points) => points.some(this.holds))) return;
      this.explain(words, svg("path", { class: `line ${style}`, d: "M0 6H26" }));
    }

    /** Put a shape, drawn around (0, 0), at a point. */
    mark(shape, words, point) {
      if (!this.holds(point)) return;
      const at = (x, y) => filled(shape.cloneNode(), { transform: `translate(${x} ${y})` });
      this.picture.append(at(this.x(point[0]), this.y(point[1])));
      this.explain(words, at(13, 6));
    }

    dot(style, words, point) {
      this.mark(svg("circle", { class: `dot ${style}`, r: 4 }), words, point);
    }

    /** Add a shape to the sample of `words`, which is 26 by 12 pixels. */
    explain(words, shape) {
      const others = (this.keys.get(words) ?? []).filter(({ tagName }) => tagName !== shape.tagName);
      this.keys.set(words, [...others, shape]);
    }

    /** A click or a drag calls `read` with the values under the pointer. A click near one of the
     *  figure's `targets` gives that point instead. */
    followPointer(read) {
      const follow = (event, targets = []) => {
        const { left, top } = this.picture.getBoundingClientRect();
        const [x, y] = [event.clientX - left, event.clientY - top];
        const away = (target) => Math.hypot(this.x(target[0]) - x, this.y(target[1]) - y);
        const [nearest] = targets.filter((target) => away(target) < 7).sort((a, b) => away(a) - away(b));
        const [across, up] = this.valuesAt(x, y);
        if (this.figure) read(...(nearest ?? [pointed(this.figure.axes[0], across), rounded(up, 3)]));
      };
      this.picture.onclick = (event) => follow(event, this.figure?.targets);
      // A finger that moves is scrolling the page.
      this.picture.onpointermove = (event) => {
        if (event.buttons === 1 && event.pointerType !== "touch") follow(event);
      };
    }
  }

  return {
    ...{ filled, html, svg, text, Plot },
    ...{ rounded, pointed, linear, logarithmic, withZero, around, closeAround },
  };
}
