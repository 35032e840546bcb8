// Contents marks the section in view. The theme marks a section only if it sees its heading pass,
// and so misses a fast scroll, a scroll upwards, and a link to a figure.

// Before the theme's script runs, which finds Contents by this id.
document.addEventListener("readystatechange", () => {
  const contents = document.getElementById("pst-page-toc-nav");
  if (!contents) return;
  contents.removeAttribute("id");
  const links = [...contents.querySelectorAll("a")];
  const topOf = (element) => element?.getBoundingClientRect().top;

  /** The height in the window at which one reads. The last sections cannot rise to the usual one. */
  function readingLine() {
    const usual = innerHeight / 4;
    const atEnd = scrollY > 0 && scrollY + innerHeight > document.documentElement.scrollHeight - 2;
    const target = topOf(targetOf(location));
    if (target >= 0 && target < (atEnd ? innerHeight : usual)) return target;
    return atEnd ? innerHeight : usual;
  }

  function markSection() {
    const line = readingLine();
    const current = links.findLast((link) => topOf(targetOf(link)) <= line);
    for (const link of links) {
      link.ariaCurrent = link.classList.toggle("active", link === current) ? "true" : null;
      link.parentElement.classList.toggle("active", link.parentElement.contains(current));
    }
  }

  addEventListener("scroll", markSection);
  addEventListener("hashchange", markSection);
  new ResizeObserver(markSection).observe(document.querySelector("article.bd-article"));
});
