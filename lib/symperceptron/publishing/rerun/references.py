"""The Sphinx extension behind a rerun's page. It gives words to what has no page beside it."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import make_refnode

from symperceptron.publishing.common import records
from symperceptron.publishing.common.plain import References
from symperceptron.publishing.common.sources import chapter_names
from symperceptron.publishing.site.rendering import add_rendering
from symperceptron.publishing.site.store import EXECUTED


def setup(app: Sphinx) -> None:
    app.add_config_value("rerun", {}, "")
    app.connect("builder-inited", _prepare)


def _prepare(app: Sphinx) -> None:
    root, chapter = Path(app.config.rerun["root"]), app.config.rerun["chapter"]
    homes = {name: f"_book/{name}" for name in chapter_names(root)}
    homes[chapter] = app.config.rerun["page"]
    executed = records.read(Path(app.srcdir, EXECUTED, chapter, "executed.json"))
    add_rendering(app, {chapter: executed}, homes)

    def resolve(
        app: Sphinx, env: BuildEnvironment, link: pending_xref, shown: nodes.TextElement
    ) -> Any:
        if link.get("refdomain") not in ("std", "math"):
            return None
        role, target, here = link["reftype"], link["reftarget"], link.get("refdoc", env.docname)
        references = References(root, chapter if here == homes[chapter] else Path(here).name)
        explicit = link.get("refexplicit") and "%s" not in shown.astext()
        words = shown if explicit else nodes.inline(text=references.words(role, target))
        page = references.page_of(role, target)
        home = homes.get(page, f"_book/{page}")
        if home == here or home not in env.found_docs:
            return words
        return make_refnode(app.builder, here, home, None, words)

    app.connect("missing-reference", resolve)
