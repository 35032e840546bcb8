// A link to an equation, a figure, a term or a cited work shows it, under the mouse or on focus.

addEventListener("DOMContentLoaded", () => {
  const LINKS = `article a.internal:is([href*="#equation-"], [href*="#fig-"], [href*="#term-"]),
    article .bibtex-citation a.internal`;
  const PAUSE = 200; // ms: a mouse that only passes shows nothing, and can cross to the preview
  const GAP = 8; // px, from the link and from the window's edges

  const preview = document.createElement("div");
  Object.assign(preview, { id: "preview", role: "tooltip", hidden: true, tabIndex: -1 });
  document.querySelector("article.bd-article")?.append(preview);
  let current = null; // the link whose preview is shown, or on its way
  let timer;

  async function contentOf(link) {
    const here = link.pathname === location.pathname || nameOf(link) === nameOf(location);
    const page = here ? document : await loadArticle(nameOf(link));
    const target = targetOf(link, page);
    const parts = [target];
    // Several terms may share a definition.
    while (parts.at(-1).matches("dt")) parts.push(parts.at(-1).nextElementSibling);
    return parts.map((part) => quote(part, link.href));
  }

  async function show(link) {
    if (link === current) return;
    hide();
    current = link;
    await MathJax.startup.promise;
    const content = await contentOf(link);
    if (link !== current) return;
    MathJax.typesetClear([preview]);
    preview.replaceChildren(...content);
    for (const part of preview.querySelectorAll("a, [tabindex]")) part.tabIndex = -1;
    link.removeAttribute("title"); // or the browser's own tooltip would cover this one
    link.setAttribute("aria-describedby", preview.id);
    preview.hidden = false;
    if (!preview.querySelector("mjx-container")) await typeset(preview);
    place();
  }

  function hide() {
    clearTimeout(timer);
    current?.removeAttribute("aria-describedby");
    current = null;
    preview.hidden = true;
  }

  /** Above the link or below it, wherever there is more room. */
  function place() {
    if (preview.hidden) return;
    const { top, bottom, left } = current.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const below = clientHeight - bottom > top;
    preview.style.setProperty("--room", `${(below ? clientHeight - bottom : top) - 2 * GAP}px`);
    preview.style.top = below ? `${bottom + GAP}px` : "";
    preview.style.bottom = below ? "" : `${clientHeight - top + GAP}px`;
    preview.style.left = `${Math.max(GAP, Math.min(left, clientWidth - preview.offsetWidth - GAP))}px`;
  }

  addEventListener("pointerover", ({ target, pointerType }) => {
    if (pointerType === "touch") return; // a tap follows the link
    clearTimeout(timer);
    if (preview.contains(target)) return;
    const link = target.closest(LINKS);
    if (link) timer = setTimeout(show, PAUSE, link);
    else if (!current?.matches(":focus-visible")) timer = setTimeout(hide, PAUSE);
  });
  addEventListener("focusin", ({ target }) => {
    if (!preview.contains(target) && target.matches(`:is(${LINKS}):focus-visible`)) show(target);
  });
  addEventListener("focusout", ({ relatedTarget }) => preview.contains(relatedTarget) || hide());
  addEventListener("keydown", ({ key }) => key === "Escape" && hide());
  addEventListener("click", ({ target }) => target.closest("a") && hide());
  addEventListener("scroll", place);
  addEventListener("resize", place);
  new ResizeObserver(place).observe(preview); // a picture arrives late
});
