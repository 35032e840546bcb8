/* A plot of the explorer as a file: a picture that stands alone, or its numbers. */
function explorerSaving(root, patterns) {
  "use strict";

  const { filled, html, svg, text, Plot } = explorerPlotting();
  const [EDGE, HEADING, KEY] = [16, 52, 19]; // in pixels
  const PNG_SCALE = 3;
  const STYLES = {
    text: ["fill", "font-family", "font-size"],
    stop: ["stop-color"],
    "path, rect, circle": [
      ...["fill", "fill-opacity", "opacity", "stroke", "stroke-width"],
      ...["stroke-dasharray", "stroke-linecap", "stroke-linejoin"],
    ],
  };

  /** Write the style sheet into attributes, which every program that opens SVG reads. */
  function inlineStyles(picture) {
    const settings = Object.entries(STYLES).flatMap(([selector, names]) =>
      [...picture.querySelectorAll(selector)].flatMap((element) => {
        const style = getComputedStyle(element);
        const unset = names.filter((name) => !element.hasAttribute(name));
        return unset.map((name) => [element, name, style.getPropertyValue(name)]);
      }),
    );
    for (const [element, name, value] of settings) element.setAttribute(name, value);
  }

  /** Lay the keys out in lines of some width, from (0, 0). Returns their height. */
  function drawLegend(group, keys, width) {
    let [x, y] = [0, 0];
    for (const [words, shapes] of keys) {
      const key = group.appendChild(svg("g", {}, ...shapes, text(32, 6, "start", words)));
      const length = 32 + key.lastChild.getComputedTextLength();
      if (x + length > width) [x, y] = [0, y + KEY];
      filled(key, { transform: `translate(${x} ${y})` });
      x += length + EDGE;
    }
    return y + KEY;
  }

  /** The figure drawn again, at one size and in the light theme, with its settings and its legend. */
  function pictureOf(figure) {
    const plot = new Plot("saved");
    const sheet = svg("svg");
    const paper = root.appendChild(html("div", { class: "explorer-paper" }, plot.picture, sheet));
    plot.show(figure);
    const size = plot.picture.getBoundingClientRect();
    const moved = (y, ...parts) => svg("g", { transform: `translate(${EDGE} ${y})` }, ...parts);
    const [settings, legend] = [text(0, 20, "start", figure.settings), moved(HEADING + size.height + 8)];
    sheet.append(
      svg("title", {}, figure.description),
      svg("defs", {}, ...patterns()),
      svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
      moved(EDGE, text(0, 0, "start", figure.title, { "font-weight": "bold", "font-size": 15 }), settings),
      moved(HEADING, ...plot.picture.children),
      legend,
    );
    const width = Math.ceil(Math.max(size.width, settings.getComputedTextLength())) + 2 * EDGE;
    const height = HEADING + size.height + drawLegend(legend, [...plot.keys].reverse(), size.width) + EDGE;
    inlineStyles(filled(sheet, { width, height, viewBox: `0 0 ${width} ${height}` }));
    paper.remove();
    return new Blob([new XMLSerializer().serializeToString(sheet)], { type: "image/svg+xml" });
  }

  async function pixelsOf(figure) {
    const image = html("img", { src: URL.createObjectURL(pictureOf(figure)) });
    await image.decode();
    const [width, height] = [PNG_SCALE * image.width, PNG_SCALE * image.height];
    const canvas = html("canvas", { width, height });
    canvas.getContext("2d").drawImage(image, 0, 0, width, height);
    URL.revokeObjectURL(image.src);
    return new Promise((done) => canvas.toBlob(done));
  }

  function numbersOf(figure) {
    const rows = figure.table();
    const filledIn = (row) => Object.keys(row).filter((name) => row[name] !== undefined);
    const columns = [...new Set(rows.flatMap(filledIn))];
    const lines = [columns, ...rows.map((row) => columns.map((name) => row[name]))];
    return new Blob(lines.map((cells) => `${cells.join()}\n`), { type: "text/csv" });
  }

  /** A button for each format, which saves what `plot` then shows. */
  return (plot, subject) =>
    Object.entries({ SVG: pictureOf, PNG: pixelsOf, CSV: numbersOf }).map(([format, fileOf]) => {
      const button = html("button", { "aria-label": `Save ${subject} as ${format}` }, format);
      button.onclick = async () => {
        const href = URL.createObjectURL(await fileOf(plot.figure));
        html("a", { href, download: `explorer-${plot.name}.${format.toLowerCase()}` }).click();
        setTimeout(() => URL.revokeObjectURL(href), 60_000); // once the browser has read it
      };
      return button;
    });
}
