/* The explorer's controls. Each has an `element`, and a `show` that sets it to a view. A reader's
   change goes to `choose`. */
function explorerControls(choose) {
  "use strict";

  const { html, pointed } = explorerPlotting();
  const { NUMBERS, CHOICES, read } = explorerView();
  const STEPS = 200; // of a slider: an arrow key makes one

  /** A field for a number. A bad text stays, with its reason, until the number changes. */
  function numberField(name) {
    const { words, symbol } = NUMBERS[name];
    const reason = html("p", { class: "explorer-alert", role: "alert", id: `explorer-${name}-problem` });
    const field = html("input", {
      ...{ type: "text", inputmode: "decimal" },
      ...{ "aria-label": words, "aria-describedby": reason.id },
    });
    let shown;
    function explain(problem) {
      reason.textContent = problem ? `${problem} The view still has ${symbol} = ${shown}.` : "";
      field.setAttribute("aria-invalid", Boolean(problem));
    }
    function show(value) {
      if (value === shown) return;
      field.value = shown = value;
      explain();
    }
    field.onchange = () => {
      const { value, problem } = read(name, field.value);
      if (problem) return explain(problem);
      shown = undefined;
      choose({ [name]: value });
    };
    return { field, reason, show };
  }

  function slider(name) {
    const { words, symbol, low, orZero } = NUMBERS[name];
    const range = html("input", { type: "range", id: `explorer-${name}`, max: STEPS });
    const label = html("label", { for: range.id }, `${words} `, html("var", {}, symbol));
    const { field, reason, show } = numberField(name);
    let [scale, value] = [];
    range.oninput = () => choose({ [name]: pointed(scale, scale.value(range.value / STEPS)) });
    range.onkeydown = (event) => {
      // An arrow's small step would not get over the gap above zero.
      const across = { 0: [/Right|Up/, low], [low]: [/Left|Down/, 0] }[value];
      if (!orZero || !across?.[0].test(event.key)) return;
      event.preventDefault();
      choose({ [name]: across[1] });
    };
    return {
      element: html("div", { class: "explorer-slider" }, label, field, range, reason),
      range,
      show(view, scales) {
        [scale, value] = [scales[name], view[name]];
        range.value = STEPS * scale.share(value);
        range.setAttribute("aria-valuetext", value);
        range.disabled = field.disabled = name === "kappa" && view.rule === "sign";
        show(value);
      },
    };
  }

  function switcher(name) {
    const inputs = Object.keys(CHOICES[name]).map((value) =>
      html("input", { type: "radio", name: `explorer-${name}`, value }),
    );
    const labels = inputs.map((input) => html("label", {}, input, CHOICES[name][input.value]));
    const element = html("fieldset", {}, html("legend", {}, name), ...labels);
    element.onchange = (event) => choose({ [name]: event.target.value });
    return {
      element,
      show(view) {
        for (const input of inputs) input.checked = input.value === view[name];
      },
    };
  }

  function zoomBox() {
    const input = html("input", { type: "checkbox" });
    input.onchange = () => choose({ zoom: input.checked ? "yes" : "no" });
    return {
      element: html("label", { class: "explorer-zoom" }, input, "zoom"),
      show: (view) => (input.checked = view.zoom === "yes"),
    };
  }

  return {
    sliders: Object.keys(NUMBERS).map(slider),
    switches: Object.keys(CHOICES).map(switcher),
    zoom: zoomBox(),
  };
}
