// Repairs to the theme's sidebars, and to the buttons above the article.

addEventListener("DOMContentLoaded", () => {
  // The theme drops the focus after a click, to put the tooltip away. A keyboard must keep it.
  for (const button of document.querySelectorAll(".bd-header-article button")) {
    button.blur = () => button.matches(":focus-visible") || HTMLElement.prototype.blur.call(button);
  }

  // The sidebar stands beside the article from 960 px, but the theme collapses it only from 992.
  const beside = matchMedia("(min-width: 960px)");
  const sidebar = document.getElementById("pst-primary-sidebar");
  const collapse = (event) => {
    const button = event.target.closest(".primary-toggle");
    if (!button || !beside.matches) return;
    event.stopPropagation();
    button.ariaExpanded = !sidebar.classList.toggle("pst-sidebar-hidden");
    button.blur();
  };
  addEventListener("click", collapse, { capture: true });

  // A drawer closes when a link in it is followed, and the focus goes where the link leads.
  for (const drawer of document.querySelectorAll("dialog[id$='-sidebar-modal']")) {
    drawer.addEventListener("click", (event) => {
      const link = event.target.closest("a[href]");
      if (!link) return;
      const arrive = () => {
        const target = (link.pathname === location.pathname && targetOf(link)) || null;
        target?.setAttribute("tabindex", -1);
        target?.focus({ preventScroll: true });
        target?.scrollIntoView();
      };
      drawer.addEventListener("close", arrive, { once: true });
      drawer.close();
    });
  }
});
