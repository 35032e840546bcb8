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

  function evenTicks(low, high, most) {
    const power = 10 ** Math.floor(Math.log10((high - low) / most));
    const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (high - low) / size <= most);
    const first = Math.ceil(low / step - 1e-9);
    const length = Math.floor(high / step + 1e-9) - first + 1;
    return Array.from({ length }, (_, n) => rounded((first + n) * step, 12));
  }

  const linear = (low, high) => ({
    share: (value) => (value - low) / (high - low),
    value: (share) => low + share * (high - low),
    ticks: (most) => evenTicks(low, high, most),
  });

  const logarithmic = (low, high) => ({
    share: (value) => Math.log(value / low) / Math.log(high / low),
    value: (share) => low * (high / low) ** share,
    ticks(most) {
      if (high < 4 * low) return evenTicks(low, high, most * Math.sqrt(low / high) + 1);
      const decades = [0.01, 0.1, 1, 10, 100, 1000];
      return [[1, 2, 3, 5], [1, 2, 5], [1, 3], [1]]
        .map((steps) => decades.flatMap((decade) => steps.map((n) => rounded(n * decade, 1))))
        .map((ticks) => ticks.filter((tick) => low <= tick && tick <= high))
        .find((ticks, n) => ticks.length <= most || n === 3);
    },
  });

  /** A logarithmic scale, with zero set apart below it. */
  function withZero(low, high) {
    const [gap, above] = [0.1, logarithmic(low, high)];
    return {
      share: (value) => (value ? gap + (1 - gap) * above.share(value) : gap / 4),
      value: (share) => (share < 0.6 * gap ? 0 : above.value(Math.max(share - gap, 0) / (1 - gap))),
      ticks: (most) => [0, ...above.ticks(most)],
    };
  }

  /** Axes, drawn at the size they have on the screen, with a heading and a legend. */
  class Plot {
    constructor(name, title) {
      this.name = name;
      this.picture = svg("svg", { role: "img" });
      this.legend = html("ul", { class: "explorer-legend", "aria-hidden": true });
      this.subject = html("span");
      const heading = html("p", { class: "explorer-heading" }, title, this.subject);
      const parts = [heading, this.picture, this.legend];
      this.element = html("div", { class: `explorer-plot explorer-${name}` }, ...parts);
    }

    set description(text) {
      this.picture.setAttribute("aria-label", text);
    }

    /** Start again with empty axes. Each is a scale with a `label`. */
    reset(across, up) {
      const { width, height } = this.picture.getBoundingClientRect();
      const [left, right] = [MARGIN.left, Math.max(width - MARGIN.right, 2 * MARGIN.left)];
      const [top, bottom] = [MARGIN.top, Math.max(height - MARGIN.bottom, 2 * MARGIN.top)];
      const within = (share) => Math.min(Math.max(share, 0), 1);
      this.box = { left, right, top, bottom };
      this.x = (value) => left + (right - left) * across.share(value);
      this.y = (value) => bottom + (top - bottom) * up.share(value);
      this.valuesAt = (x, y) => [
        across.value(within((x - left) / (right - left))),
        up.value(within((y - bottom) / (top - bottom))),
      ];

      const text = (x, y, anchor, words, more) =>
        svg("text", { x, y, "text-anchor": anchor, ...more }, String(words));
      const axis = (d) => svg("path", { class: "axis", d });
      const area = { x: left, y: top, width: right - left, height: bottom - top };
      this.inside = svg("g", { "clip-path": `url(#explorer-clip-${this.name})` });
      this.keys = new Set();
      this.legend.replaceChildren();
      // With a viewBox, a printer can scale what was drawn for the screen.
      filled(this.picture, { viewBox: `0 0 ${width} ${height}` }).replaceChildren(
        svg("clipPath", { id: `explorer-clip-${this.name}` }, svg("rect", area)),
        this.inside,
        axis(`M${left} ${top}V${bottom}H${right}`),
        ...across.ticks(area.width / 42).flatMap((tick) => [
          axis(`M${this.x(tick)} ${bottom}v4`),
          text(this.x(tick), bottom + 13, "middle", tick),
        ]),
        ...up.ticks(6).flatMap((tick) => [
          axis(`M${left} ${this.y(tick)}h-4`),
          text(left - 7, this.y(tick), "end", tick),
        ]),
        text((left + right) / 2, bottom + MARGIN.bottom - 8, "middle", across.label),
        text(-(top + bottom) / 2, 7, "middle", up.label, { transform: "rotate(-90)" }),
      );
    }

    /** One path through each of several lists of points [x, y]. */
    path(style, ...parts) {
      const pixels = ([x, y]) => `${this.x(x)} ${this.y(y)}`;
      const d = parts.map((points) => `M${points.map(pixels).join("L")}`).join("");
      this.inside.append(svg("path", { class: style, d }));
    }

    line(style, words, ...parts) {
      if (parts.length === 0) return;
      this.path(`line ${style}`, ...parts);
      this.explain(words, svg("path", { class: `line ${style}`, d: "M0 6H26" }));
    }

    dot(style, x, y) {
      if (this.x(x) < this.box.left - 1 || this.x(x) > this.box.right + 1) return;
      this.picture.append(svg("circle", { class: style, cx: this.x(x), cy: this.y(y), r: 4 }));
    }

    /** Put a sample in the legend, once. */
    explain(words, sample) {
      if (this.keys.has(words)) return;
      this.keys.add(words);
      this.legend.prepend(html("li", {}, svg("svg", {}, sample), words));
    }

    /** A click or a drag calls `read` with the values under the pointer. */
    followPointer(read) {
      const follow = (event) => {
        const { left, top } = this.picture.getBoundingClientRect();
        read(...this.valuesAt(event.clientX - left, event.clientY - top));
      };
      this.picture.onclick = follow;
      // A finger that moves is scrolling the page.
      this.picture.onpointermove = (event) => {
        if (event.buttons === 1 && event.pointerType !== "touch") follow(event);
      };
    }
  }

  return { filled, html, svg, rounded, linear, logarithmic, withZero, Plot };
}
