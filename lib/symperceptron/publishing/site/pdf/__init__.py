"""The whole book as one PDF, from the same pages as the site.

`paper` recasts the pages for print, `writer` and printed.sty lay them out, and `tex` runs TeX.
"""

from pathlib import Path

import matplotlib
from sphinx.application import Sphinx
from sphinx.config import Config

import symperceptron
from symperceptron.publishing.site.pdf import paper, tex, writer


def add_pdf(app: Sphinx) -> None:
    """Set up Sphinx's latex builder. No other builder sees any of this."""
    app.connect("config-inited", _configure)
    app.add_post_transform(paper.ForPaper)
    app.connect("builder-inited", _choose_writer)


def _choose_writer(app: Sphinx) -> None:
    # For this builder alone: the site's theme leaves its own writer out if it finds any other.
    if app.builder.name == "latex":
        app.set_translator("latex", writer.BookTranslator)


def _configure(app: Sphinx, config: Config) -> None:
    code_fonts = Path(matplotlib.get_data_path()).glob("fonts/ttf/DejaVuSansMono*.ttf")
    style = Path(__file__).with_name("printed.sty")
    config.latex_additional_files = [str(path) for path in (style, *code_fonts)]
    config.latex_documents = [(config.root_doc, f"{tex.NAME}.tex", "", config.author, "manual")]
    config.latex_engine = "xelatex"
    config.latex_domain_indices = config.latex_use_xindy = False
    config.latex_table_style = ["booktabs"]
    config.latex_elements = {
        "papersize": "a4paper",
        "pointsize": "11pt",
        "extraclassoptions": "openany",
        "babel": r"\usepackage{babel}",
        "preamble": rf"\usepackage{{printed}}\def\bookversion{{{symperceptron.__version__}}}",
        "maketitle": r"\booktitlepage",
        **dict.fromkeys(["cmappkg", "fncychap", "fontpkg", "makeindex", "printindex"], ""),
    }
