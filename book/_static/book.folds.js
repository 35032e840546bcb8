// A link opens the folds in which its target lies, and a link to a check opens the check.

/** Open whatever hides `element`, and say whether anything did. */
function unfold(element) {
  let opened = false;
  for (let box = element; box; box = box.parentElement) {
    if (box.matches("details:not([open])")) box.open = true;
    else if (box.matches(".toggle-hidden")) box.querySelector(".toggle-button").click();
    else continue;
    opened = true;
  }
  return opened;
}

/** The element of `page` to which the # of an address leads, if any. */
function targetOf(address, page = document) {
  // Unlike decodeURIComponent, this does not throw on a stray %.
  return page.getElementById(new URLSearchParams(`id=${address.hash.slice(1)}`).get("id"));
}

{
  const openTarget = () => {
    const target = targetOf(location);
    if (unfold(target?.querySelector(":scope.check > details") ?? target)) target.scrollIntoView();
  };
  addEventListener("DOMContentLoaded", openTarget);
  addEventListener("hashchange", openTarget);
  // A second click on the same link changes no address.
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.href === location.href) openTarget();
  });
}
