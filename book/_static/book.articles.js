// The articles of other pages, which the build writes as scripts: see publishing/site/rendering.py.

const siteRoot = new URL(document.documentElement.dataset.content_root, location);
const loadedArticles = new Map();

/** The address of a page that Sphinx names like "chapters/model". */
function addressOf(name) {
  const inFolders = DOCUMENTATION_OPTIONS.BUILDER === "dirhtml";
  return new URL(inFolders ? `${name}/`.replace(/(^|\/)index\/$/, "$1") : `${name}.html`, siteRoot);
}

function nameOf(address) {
  return address.pathname.slice(siteRoot.pathname.length).replace(/\.html$|\/$/, "") || "index";
}

/** A promise of the text of an article or a notebook. */
function loadText(name) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL(`_articles/${name}.js`, siteRoot);
    script.onload = () => resolve(script.article);
    script.onerror = () => reject(new Error(`${script.src} could not be loaded`));
    document.head.append(script);
  });
}

/** The page's article, as a document that is not shown. */
async function loadArticle(name) {
  if (!loadedArticles.has(name)) {
    loadedArticles.set(name, new DOMParser().parseFromString(await loadText(name), "text/html"));
  }
  return loadedArticles.get(name);
}

/** A copy of part of the page at `address`, to show on this one. */
function quote(element, address) {
  const copy = element.cloneNode(true);
  for (const extra of copy.querySelectorAll(".headerlink, .downloads, source")) extra.remove();
  for (const part of [copy, ...copy.querySelectorAll("*")]) {
    part.removeAttribute("id");
    for (const link of ["href", "src"].filter((name) => part.hasAttribute(name))) {
      part.setAttribute(link, new URL(part.getAttribute(link), address));
    }
  }
  return copy;
}
