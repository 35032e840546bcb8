"""The object through which a chapter takes its parameters and shows its results."""

import base64
import copy
import json
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby, takewhile
from operator import itemgetter
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from symperceptron import plotting
from symperceptron.inputs import unknown
from symperceptron.publishing.chapter import checks, pictures
from symperceptron.publishing.chapter.listing import listing
from symperceptron.publishing.common import records
from symperceptron.publishing.common.parameters import short_text
from symperceptron.publishing.common.plain import References, plain_markdown
from symperceptron.publishing.common.records import Record, cell_text, markdown_table
from symperceptron.publishing.common.rules import Rule, Rules
from symperceptron.publishing.common.sources import book_root

_MOST_ROWS = 60


class Chapter:
    """A chapter's parameters, checks, figures and tables.

    Parameters
    ----------
    name
        The name of the chapter's file, without ``.md``.
    ordered
        Pairs of parameters, of which the first must be less than the second.
    **rules
        A rule for each parameter, written with literals: the command line reads them from the
        source.
    """

    def __init__(
        self, name: str, /, *, ordered: Sequence[tuple[str, str]] = (), **rules: Rule
    ) -> None:
        self._name = name
        self._rules = Rules(rules, ordered)
        folder = os.environ.get(records.OUTPUT_VARIABLE)
        self._folder = Path(folder) if folder else None
        self._purpose = os.environ.get(records.PURPOSE_VARIABLE, "rerun") if folder else None
        self._unusual: dict[str, str] = json.loads(os.environ.get(records.UNUSUAL_VARIABLE, "{}"))
        # The site has all its files in one folder, and a download should say where it is from.
        self._prefix = f"{name}-" if self._purpose == "site" else ""
        self._values: dict[str, Any] = {}
        self._taken: set[tuple[str, str]] = set()

    def validate(self, namespace: dict[str, Any]) -> None:
        """Normalise the parameters in `namespace` or refuse them, show them, and set the style."""
        names = [*self._rules.each, *([] if self._folder else _added_names(namespace, self._rules))]
        values = self._rules.parse({name: namespace[name] for name in names if name in namespace})
        self._values = copy.deepcopy(values)  # the chapter may change its own lists
        namespace.update(values)
        if shell := get_ipython():
            shell.run_line_magic("matplotlib", "inline")  # whatever MPLBACKEND says
        plotting.use_style()
        if values:
            rows = [
                (f"`{name}`", f"`{short_text(value)}`", cell_text(str(self._rules.each[name])))
                for name, value in values.items()
            ]
            table = markdown_table(["parameter", "in this run", "allowed"], rows)
            self._show({"kind": "parameters", "text": table})

    def check(
        self,
        name: str,
        text: str,
        value: ArrayLike,
        expected: ArrayLike,
        *,
        atol: ArrayLike = 0.0,
        rtol: float = 0.0,
        equation: str | Sequence[str] | None = None,
        independent: bool = False,
        rivals: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Show that ``|value − expected| ≤ atol + rtol |expected|``, or raise `AssertionError`.

        Of arrays, the worst entry is shown. `equation` is the label of each equation that the
        check bears on. `independent` marks evidence that does not rest on the library's solver.
        Each of `rivals` is put in place of `expected`, and the book's build fails if it passes.
        """
        compare = partial(checks.close, value, atol=atol, rtol=rtol)
        self._check(name, text, compare, expected, equation, independent, rivals or {})

    def check_below(
        self,
        name: str,
        text: str,
        value: ArrayLike,
        bound: ArrayLike,
        *,
        equation: str | Sequence[str] | None = None,
        independent: bool = False,
        rivals: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Like `check`, for ``value ≤ bound``. Each of `rivals` is put in place of `value`."""
        compare = partial(checks.below, bound=bound)
        self._check(name, text, compare, value, equation, independent, rivals or {})

    def figure(
        self,
        name: str,
        fig: Figure,
        *,
        caption: str,
        alt: str,
        data: pd.DataFrame | Mapping[str, pd.DataFrame],
        depends_on: Sequence[str] | None = None,
    ) -> None:
        """Show and close a figure. `alt` describes it in plain words; `data` is what it plots.

        `depends_on` names the parameters that can change it: all of them, if it is left out.
        """
        for parameter in depends_on or ():
            if parameter not in self._rules.each:
                raise unknown(f"parameter of figure {name}:", parameter, self._rules.each)
        self._claim("figure", name)
        tables = {"": data} if isinstance(data, pd.DataFrame) else data
        frames = {_file_name(name, key): frame for key, frame in tables.items()}
        if len(frames) < len(tables):
            raise ValueError(f"figure {name!r}: two tables of its data have the same file name")
        if not (caption.strip() and alt.strip() and frames):
            raise ValueError(f"figure {name!r} needs a caption, alternative text and data")
        named = self._values if depends_on is None else depends_on
        heading = ", ".join(words for key, words in self._unusual.items() if key in named)
        drawn, sizes = pictures.draw(fig, self._purpose, caption=caption, heading=heading)
        for ending, content in drawn.items():
            folder = "phone" if "phone" in ending else "figures"
            self._write(f"{folder}/{self._prefix}{name}{ending}", content)
        files = [self._write_data(stem, frame) for stem, frame in frames.items()]
        plt.close(fig)
        alt = _one_line(alt)
        display(
            {"image/png": base64.b64encode(drawn[".png"]).decode(), "text/plain": alt},
            raw=True,
            metadata={
                "image/png": {"width": sizes["width"], "alt": alt},
                records.KEY: {"kind": "picture", "name": name},
            },
        )
        record = {"name": name, "caption": _one_line(caption), "alt": alt, **sizes}
        record["picture"] = f"figures/{self._prefix}{name}"  # with each of its endings
        record["keys"] = [stem.partition("-")[2] for stem in frames]
        record["parameters"] = {key: x for key, x in self._values.items() if key in named}
        self._show({"kind": "figure", **record, "heading": heading, "data": files})

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        caption: str,
        headings: Mapping[str, str] | None = None,
    ) -> None:
        """Show a table to six digits and 60 rows. Its CSV has every digit and every row.

        `headings` gives columns other names on the page, such as a formula.
        """
        self._claim("table", name)
        shown = _flat(frame).head(_MOST_ROWS).astype(object)
        shown = shown.rename(columns=headings or {}, errors="raise")
        rows = [[cell_text(_native(entry)) for entry in row] for row in shown.to_numpy()]
        caption = _one_line(caption)
        if len(frame) > _MOST_ROWS:
            caption += f" The first {_MOST_ROWS} of {len(frame)} rows."
        text = markdown_table([cell_text(column) for column in shown.columns], rows)
        record = {"name": name, "caption": caption, "text": text}
        self._show({"kind": "table", **record, "data": [self._write_data(name, frame)]})

    def say(self, markdown: str) -> None:
        """Show computed prose, which may hold maths and MyST roles."""
        self._show({"kind": "prose", "text": markdown.strip()})

    def report(self, /, **numbers: object) -> None:
        """Record headline numbers at the reader's parameters: a batch makes a column of each.

        A value is a number, a truth value, a word, None for what does not exist, or a list of
        these for what may come more than once. A list of one stands for its entry, and an empty
        one for None. The site does not show them.
        """
        for name in numbers:
            if name in (*self._rules.each, *records.RUN_COLUMNS):
                raise ValueError(f"a batch's summary has a column {name!r}: report another name")
            self._claim("headline number", name, r"[^\W\d]\w*")  # capitals too, as in R
        values = {name: _reported(name, _native(value)) for name, value in numbers.items()}
        if self._purpose != "site":  # whose prose and captions have the same numbers
            self._show({"kind": "report", "numbers": values})

    def source(self, *names: str) -> None:
        """Show functions or classes of the library, each named like ``"theory.replica.update"``."""
        if not names:
            raise ValueError("source needs the name of a function")
        for file, listed in groupby(map(listing, names), key=itemgetter(0)):
            code = "\n\n\n".join(text for _, text in listed)
            self._show({"kind": "source", "file": file, "code": code})

    def file(self, name: str, text: str) -> None:
        """Publish a file beside the page, which finds it at the relative URL `name`."""
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"a file needs a plain name, with no folder: {name!r}")
        self._write(f"files/{name}", text.encode())

    def _check(
        self,
        name: str,
        text: str,
        compare: Callable[..., Record],
        claimed: ArrayLike,
        equation: str | Sequence[str] | None,
        independent: bool,
        rivals: Mapping[str, ArrayLike],
    ) -> None:
        self._claim("check", name)
        subject = f"check {self._name}/{name}"
        if not isinstance(rivals, Mapping):
            raise ValueError(f"{subject}: rivals must be a dict, from a name to a prediction")
        culprit, others = subject, []
        try:
            result = compare(claimed)
            for rival, prediction in rivals.items():
                culprit = f"{subject}, against {rival}"
                others.append({"name": _one_line(str(rival)), **compare(prediction, rival=True)})
        except (TypeError, ValueError) as error:
            raise ValueError(f"{culprit}: {error}") from None
        equations = [equation] if isinstance(equation, str) else list(equation or ())
        record = {"name": name, "text": _one_line(text), "equations": equations, **result}
        self._show({"kind": "check", **record, "independent": bool(independent), "rivals": others})
        if not result["passed"]:
            raise AssertionError(f"{subject} failed: {records.comparison(result)}")

    def _claim(self, kind: str, name: str, form: str = "[a-z][a-z0-9_]*") -> None:
        if not re.fullmatch(form, name):
            raise ValueError(f"the name of a {kind} must be in snake_case, not {name!r}")
        # Only the runner is sure to run each cell once: in JupyterLab a name may come again.
        if self._folder and (kind, name) in self._taken:
            raise ValueError(f"{self._name} has two {kind}s named {name!r}")
        self._taken.add((kind, name))

    def _show(self, record: Record) -> None:
        text = records.notebook_text(record)
        if not self._folder:  # the runner does this afterwards, so that no run rests on other pages
            text = plain_markdown(text, References(book_root(), self._name))
        bundle = {"text/markdown": text, "text/plain": text}
        display(bundle, raw=True, metadata={records.KEY: record})

    def _write_data(self, stem: str, frame: pd.DataFrame) -> str:
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"the data of {stem!r} must be a DataFrame, not {type(frame).__name__}")
        path = f"data/{self._prefix}{stem}.csv"
        table = _flat(frame).copy()
        for position, (_, column) in enumerate(table.items()):
            if column.dtype == object:
                table.isetitem(position, np.fromiter(map(_native, column), dtype=object))
        self._write(path, table.to_csv(index=False, lineterminator="\n").encode())
        return path

    def _write(self, relative: str, content: bytes) -> None:
        if self._folder is None:
            return
        path = self._folder / relative
        if path.exists():
            raise ValueError(f"{self._name} writes {relative} twice: give one of them another name")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)


def _added_names(namespace: dict[str, Any], rules: Rules) -> list[str]:
    """The wrong names that plain papermill assigned, of which it only warns.

    They follow the parameters in the namespace. Someone at the keyboard may have put others there.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    if not (kernel and rules.each) or kernel.get_parent()["content"].get("allow_stdin"):
        return []
    names = [name for name in namespace if not name.startswith("_")]
    last = max(
        (place for place, name in enumerate(names) if name in rules.each), default=len(names)
    )
    plain = (int, float, str, list)
    return list(takewhile(lambda name: isinstance(namespace[name], plain), names[last + 1 :]))


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with one row of headings and no index, which is all that `read_csv` expects."""
    if any(frame.index.names):
        frame = frame.reset_index()
    elif not (frame.empty or pd.api.types.is_integer_dtype(frame.index)):  # more than row numbers
        frame = frame.reset_index(names=[""] * frame.index.nlevels)
    if frame.columns.nlevels > 1:
        headings = [" ".join(map(str, levels)).strip() for levels in frame.columns]
        frame = frame.set_axis(headings, axis="columns")
    return frame


def _native(entry: Any) -> object:
    """Without NumPy's types, which print an array rounded and cut short."""
    if isinstance(entry, np.generic | np.ndarray):
        return entry.tolist()
    if type(entry) in (list, tuple):
        return type(entry)(map(_native, entry))
    return None if entry is pd.NA else entry


def _reported(name: str, value: object) -> object:
    """A headline number as JSON can hold it."""
    if isinstance(value, list | tuple):
        entries = [_reported(name, entry) for entry in value]
        return entries[0] if len(entries) == 1 else entries or None
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(f"{name} must be a number, a word, a list or None, not {type(value).__name__}")


def _file_name(figure: str, key: object) -> str:
    part = re.sub(r"[^\w.]+", "_", str(key)).strip("_")
    return figure if key == "" else f"{figure}-{part}"


def _one_line(text: str) -> str:
    return " ".join(text.split())
