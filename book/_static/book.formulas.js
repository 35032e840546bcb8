// A formula that is wider than its line breaks where TeX would break it, or else it scrolls.
// It is a tab stop only while it scrolls.

/** Typeset the maths that a script has put into `box`. */
async function typeset(box) {
  await MathJax.startup.promise;
  await MathJax.typesetPromise([box]);
  fitFormulas(box);
}

function fitFormulas(box) {
  for (const sign of box.querySelectorAll("span.math mjx-math > mjx-mo")) {
    const [relation, operation, comma] = ["[space='4']", "[space='3']", ":has(.mjx-c2C)"];
    if (sign.matches(`${relation}, ${operation}, ${comma}`)) {
      sign.after(document.createElement("mjx-may-break"));
    }
  }
  measureFormulas(box);
}

function measureFormulas(box) {
  for (const formula of box.querySelectorAll("mjx-container")) {
    formulaSizes.unobserve(formula);
    formulaSizes.observe(formula);
  }
}

// In another font an accent stands beside its letter, and out of a box that keeps its size.
document.fonts.addEventListener("loadingdone", () => measureFormulas(document));

const formulaSizes = new ResizeObserver((changes) => {
  // Italic letters may lean a few pixels out of their box.
  const tooWide = changes.map(({ target }) => target.firstChild.scrollWidth > target.clientWidth + 5);
  changes.forEach(({ target }, i) => {
    target.classList.toggle("scrolls", tooWide[i]);
    target.tabIndex = tooWide[i] ? 0 : -1;
  });
});

addEventListener("DOMContentLoaded", async () => {
  await MathJax.startup.promise;
  fitFormulas(document);
});
