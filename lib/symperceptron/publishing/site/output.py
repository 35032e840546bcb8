"""Where Sphinx writes, which pages it may skip, and how the result reaches the reader's folder.

Sphinx writes into a hidden folder of its own, which can be emptied without loss. What it wrote is
then copied out, beside the reader's own files.
"""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from symperceptron.publishing.execution.destination import PRIVATE, Destination, files_in
from symperceptron.publishing.execution.inputs import digest, digest_of

logger = logging.getLogger(__name__)
WORK = ".work"


class Output:
    """One build's output. `inputs` is all that its pages rest on, but for their own sources."""

    def __init__(self, app: Sphinx, inputs: object) -> None:
        self.folder = Path(app.outdir)
        if app.builder.name == "linkcheck":  # which jupyter-book sends on top of the site
            self.folder = self.folder.with_name("linkcheck")
        work = self.folder.with_name(WORK)
        self._record = work / "last.json"
        self._now = {"inputs": digest_of([app.builder.name, inputs])}
        try:
            self._then = json.loads(self._record.read_bytes())
            self._record.unlink()  # so that after a warning or a crash every page is made again
        except (OSError, ValueError):
            self._then = {}
        app.outdir = app.builder.outdir = type(app.outdir)(work / app.builder.name)
        app.builder.epilog = ""  # which would send the reader to the hidden folder
        if app.builder.name != "html" or self._then.get("inputs") != self._now["inputs"]:
            self._then = {}
            shutil.rmtree(app.outdir, ignore_errors=True)
        Path(app.outdir).mkdir(parents=True, exist_ok=True)
        app.connect("env-get-outdated", self._pages_to_read)
        app.connect("doctree-read", _note_outline, priority=900)
        app.connect("env-updated", self._pages_to_write)

    def _pages_to_read(self, app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
        """By their content, since a file that is restored may have an old date."""
        self._now |= {f"page {name}": digest(Path(env.doc2path(name))) for name in env.found_docs}
        return [name for name in env.found_docs if self._differs(f"page {name}")]

    def _pages_to_write(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        """All, if a page has changed in a way that others show or link to."""
        names = sorted(env.found_docs)
        self._now["outlines"] = digest_of([env.metadata[name].get("outline") for name in names])
        if not self._differs("outlines"):
            return []
        for copies in ("_images", "_downloads"):
            shutil.rmtree(Path(app.outdir, copies), ignore_errors=True)
        return names

    def _differs(self, part: str) -> bool:
        return bool(self._then.get(part) != self._now[part])

    def publish(self, app: Sphinx, more: dict[str, Path]) -> None:
        """Copy out what Sphinx wrote, and `more`."""
        # A site with no list of its files is from 0.2.0, and a reader may run TeX in its folder.
        unlisted = (self.folder / ".buildinfo").exists() and not (self.folder / PRIVATE).exists()
        files, claim = files_in(Path(app.outdir)) | more, unlisted or app.builder.format != "html"
        with Destination.open(self.folder, "the book") as destination:
            for path in destination.mirror(files, claim=claim):
                logger.warning(f"{path} is yours, and is left as it is: move it, and build again")

    def remember(self, app: Sphinx) -> None:
        """Let the next build skip what this one made, unless it warned. Call it last of all."""
        if app.statuscode == 0:
            self._record.write_text(json.dumps(self._now), encoding="utf-8")


def _note_outline(app: Sphinx, doctree: nodes.document) -> None:
    """What other pages take from this one, and the files that it publishes."""
    outline: list[object] = []
    for node in doctree.findall(nodes.Element):
        if isinstance(node, nodes.title | nodes.caption | nodes.term | nodes.rubric):
            outline.append(node.astext())
        elif isinstance(node, addnodes.download_reference) or node.get("refdomain") == "cite":
            outline.append(node["reftarget"])
        outline += filter(None, [node["ids"], node.get("refid"), node.get("candidates")])
    app.env.metadata[app.env.docname]["outline"] = digest_of(outline)


def clean(root: Path = Path()) -> None:
    """Delete what builds wrote, and nothing else. This is `make clean`."""
    for name in (WORK, ".doctrees"):
        shutil.rmtree(root / "_build" / name, ignore_errors=True)
    tops = [root / "_build", root / "book" / "chapters"]
    stores = [*tops[1].glob(f".executed/*/{PRIVATE}"), *tops[1].glob(PRIVATE)]
    for copy in tops[1].glob(".executed/*.ipynb"):
        copy.unlink()
    for private in [*tops[0].glob(f"*/{PRIVATE}"), *stores]:
        if (private / "manifest.json").exists():
            owner = json.loads((private / "manifest.json").read_bytes())["owner"]
            if owner == "the book" or private in stores:  # and not a reader's rerun
                with Destination.open(private.parent, owner) as destination:
                    destination.mirror({})
                shutil.rmtree(private)
    for top in tops:
        for folder in [*sorted(top.rglob("*"), reverse=True), top]:
            with suppress(OSError):  # unless it is an empty folder
                folder.rmdir()
        if top.exists():
            print(f"{top} has files that no build of this version wrote: they are kept")
