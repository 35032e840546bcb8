// The buttons under a figure.

// From the disk, Chromium ignores `download`: it shows the file in place of the chapter. So a
// notebook is saved from the copy that the build writes as a script, and other files get a new tab.
addEventListener("click", async (event) => {
  const link = event.target.closest("a.download, a.btn-download-source-button");
  if (link?.protocol !== "file:" || link.pathname.endsWith(".csv")) return; // a CSV is saved anyway
  link.target = "_blank";
  if (!link.pathname.endsWith(".ipynb")) return;
  event.preventDefault();
  const file = link.pathname.split("/").at(-1);
  const notebook = new Blob([await loadText(file)], { type: "application/x-ipynb+json" });
  const saved = { href: URL.createObjectURL(notebook), download: decodeURIComponent(file) };
  Object.assign(document.createElement("a"), saved).click();
});

// A figure's command wraps between its flags. A browser would also break "-p" after the hyphen.
addEventListener("DOMContentLoaded", () => {
  for (const command of document.querySelectorAll(".redraw pre")) {
    const flags = command.textContent.trim().split(/ (?=-[po] )/);
    const whole = (flag) => Object.assign(document.createElement("span"), { textContent: flag });
    command.replaceChildren(...flags.flatMap((flag) => [" ", whole(flag)]).slice(1));
  }
});
