"""Run TeX, and read from its log whatever the PDF has lost."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util import logging

logger = logging.getLogger(__name__)

NAME = "symperceptron"
# With -norc, latexmk reads none of the user's settings, which may send the PDF elsewhere.
_LATEXMK = "latexmk -norc -xelatex -halt-on-error -interaction=nonstopmode"
_OWN_SETTINGS = re.compile(r"TEXINPUTS.*|TEXMF_?OUTPUT.*")  # that the user's shell may have
_TOLERANCE = 5.0  # points by which a line may stand out into the margin
_ERROR = re.compile(r"^! .*(?:(?:\n.*){0,20}?\nl\.\d+ .*)?", re.M)
_OVERFULL = re.compile(r"Overfull \\[hv]box \(([\d.]+)pt too \w+\).*")
_LOST = re.compile(
    r"Missing character: .*?(?= in font)|(?:Hyper r|R)eference `.*' on page \w+ undefined"
    r"|Label `.*' multiply defined|Float too large for page|Equation too wide.*"
)

# Debian's and Ubuntu's packages, each with a program or a file that shows it to be there.
PACKAGES = {
    "make": "make",
    "latexmk": "latexmk",
    "texlive-xetex": "xelatex",
    "texlive-fonts-recommended": "pzdr.tfm",
    "fonts-freefont-otf": "FreeSerif.otf",
    "fonts-texgyre-math": "texgyretermes-math.otf",
}


def require() -> None:
    if missing := [needed for needed in PACKAGES.values() if not _is_installed(needed)]:
        raise RuntimeError(
            f"the PDF needs TeX, and this machine lacks {', '.join(missing)}. On Debian or Ubuntu:"
            f"\n  sudo apt-get install --no-install-recommends {' '.join(PACKAGES)}\n"
            "Elsewhere, install TeX Live or MacTeX in full."
        )


def _is_installed(name: str) -> bool:
    if "." not in name:
        return bool(shutil.which(name))
    finder = shutil.which("kpsewhich")
    return bool(finder and subprocess.run([finder, name], capture_output=True).stdout)


def typeset(app: Sphinx, error: Exception | None) -> None:
    """Make the PDF here, where a fault fails the build."""
    if error:
        return
    logger.info("typesetting the PDF")
    os.environ["LATEXMKOPTS"] = "-norc -version"  # jupyter-book runs it again, and need do nothing
    settings = {name: x for name, x in os.environ.items() if not _OWN_SETTINGS.fullmatch(name)}
    command, settings["max_print_line"] = [*_LATEXMK.split(), NAME], "10000"
    run = subprocess.run(command, cwd=app.outdir, env=settings, capture_output=True)
    log = Path(app.outdir, f"{NAME}.log")
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    if failed := run.returncode or not log.with_suffix(".pdf").exists():
        stop = _ERROR.search(text)
        logger.warning(f"TeX failed: {stop[0] if stop else run.stderr.decode(errors='replace')}")
    for fault in () if failed else _faults(text):
        logger.warning(fault)


def _faults(log: str) -> Iterator[str]:
    """Each character, reference or end of a line that is lost, with the page that TeX was on."""
    pieces = re.split(r"\nFinished page (\w+)\n", log)
    for text, page in zip(pieces[::2], [*pieces[1::2], "none"], strict=True):
        overfull = [box[0] for box in _OVERFULL.finditer(text) if float(box[1]) > _TOLERANCE]
        for fault in dict.fromkeys([*_LOST.findall(text), *overfull]):
            yield f"{NAME}.pdf, near page {page}: {fault}"
