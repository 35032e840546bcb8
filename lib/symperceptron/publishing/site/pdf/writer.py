"""Where the book's LaTeX differs from Sphinx's. The commands are those of printed.sty."""

from typing import Any

from docutils import nodes
from sphinx.writers.latex import LaTeXTranslator

_SHORT_TABLE = 12, 900  # rows and characters, of a table that stays on one page


class BookTranslator(LaTeXTranslator):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.this_is_the_title = 0  # the first heading is the preface's
        self.elements["contentsname"] = ""  # and not the first part's caption
        self.columns: dict[int, str] = {}
        self.cell_start = 0
        self.last_label = ""

    def hyperlink(self, id: str) -> str:
        self.last_label = self.idescape(id)
        return super().hyperlink(id)

    def visit_reference(self, node: nodes.Element) -> None:
        """On paper, a link to a chapter, a section or a check needs its page."""
        super().visit_reference(node)
        classes = {name for text in node.findall(nodes.inline) for name in text["classes"]}
        if classes & {"doc", "std-doc", "std-ref"} and not self.in_title:
            self.context[-1] += rf"\onpage{{{self.last_label}}}"

    def visit_container(self, node: nodes.Element) -> None:
        super().visit_container(node)
        if node["ids"]:
            self.body.append(rf"\anchor{{{self.hypertarget_to(node)}}}")

    def visit_admonition(self, node: nodes.Element) -> None:
        """With no frame, inside which code and tables could not go on to the next page."""
        self.body.append("\n\\begin{aside}")

    def depart_admonition(self, node: nodes.Element) -> None:
        self.body.append("\\end{aside}\n")

    def visit_math_block(self, node: nodes.Element) -> None:
        tag = ""
        if node.get("label"):
            number = self._number_on_the_site("displaymath", node)
            tag = rf"\tag{{{number}}}\label{{equation:{node['docname']}:{node['label']}}}"
        lines = "\n".join(filter(str.strip, node.astext().splitlines()))
        self.body.append(f"\\fitequation{{{tag}}}{{{lines}\n}}%\n")
        raise nodes.SkipNode

    def visit_figure(self, node: nodes.Element) -> None:
        self.body.append(f"\n\\def\\thefigure{{{self._number_on_the_site('figure', node)}}}")
        super().visit_figure(node)

    def visit_entry(self, node: nodes.Element) -> None:
        super().visit_entry(node)
        self.cell_start = len(self.body)

    def depart_entry(self, node: nodes.Element) -> None:
        assert self.table is not None
        cell = "".join(self.body[self.cell_start :]).strip()
        font = r"\sphinxstyletheadfamily" * isinstance(node.parent.parent, nodes.thead)
        self.columns[self.table.col] = self.columns.get(self.table.col, "") + f"{{{font} {cell}}}"
        super().depart_entry(node)

    def depart_table(self, node: nodes.Element) -> None:
        """Have TeX measure the cells first. Sphinx's own widths cut long tables off."""
        assert self.table is not None
        rows, characters = _SHORT_TABLE
        if self.table.row > rows or len(node.astext()) > characters:
            self.table.classes.append("longtable")
        self.table.has_verbatim = True  # which gets a short one `tabular`, and not `tabulary`
        self.table.colspec = "{F}\n"
        columns = "".join(f"{{{cells}}}" for cells in self.columns.values())
        self.columns = {}
        self.body.append(f"\n\\begin{{fittable}}{{{columns}}}")
        self.body.append(rf"\def\thetable{{{self._number_on_the_site('table', node)}}}")
        super().depart_table(node)
        self.body.append("\\end{fittable}\n")

    def visit_thebibliography(self, node: nodes.Element) -> None:
        self.body.append("\n\\begin{works}")

    def depart_thebibliography(self, node: nodes.Element) -> None:
        self.body.append("\\end{works}\n")

    def visit_citation(self, node: nodes.Element) -> None:
        """With no number, since works are cited by author and year."""
        self.body.append(rf"\work{{cite.{node['docname']}:{node['ids'][0]}}}")

    def _number_on_the_site(self, kind: str, node: nodes.Element) -> str:
        """Empty for what has no caption. LaTeX would count in its own way outside the chapters."""
        numbers = self.builder.env.toc_fignumbers.get(self.curfilestack[-1], {}).get(kind, {})
        return ".".join(str(part) for name in node["ids"] for part in numbers.get(name, ()))
