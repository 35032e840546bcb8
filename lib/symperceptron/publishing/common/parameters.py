"""The cell of parameters and the rules of a notebook: read without running it, and rewritten."""

import ast
import pprint
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from symperceptron.publishing.common.points import Points
from symperceptron.publishing.common.rules import Choice, Integer, Many, Real, Rules

_RULES = {rule.__name__: rule for rule in (Choice, Integer, Many, Points, Real)}
_MOST_SHOWN = 6  # entries of a list, in a title


class Parameter(NamedTuple):
    default: Any
    meaning: str


def read_cell(code: str) -> dict[str, Parameter]:
    """Each name that is given a literal, with the comment beside it."""
    found, lines = {}, code.split("\n")
    for name, value in _assignments(code):
        try:
            default = ast.literal_eval(value)
        except ValueError:
            continue  # it is computed, and so cannot be set
        comment = re.search(r" # (.*)", "\n".join(lines[value.lineno - 1 : value.end_lineno]))
        found[name] = Parameter(default, comment[1].strip() if comment else "")
    return found


def write_cell(code: str, values: Mapping[str, Any]) -> str:
    """The cell with these values in place of its own. Its types and comments stay."""
    lines = code.encode().split(b"\n")  # ast counts columns in bytes
    for name, old in reversed(list(_assignments(code))):
        if name in values:
            new = pprint.pformat(values[name], width=90, compact=True).encode()
            first, last = old.lineno - 1, (old.end_lineno or old.lineno) - 1
            line = lines[first][: old.col_offset] + new + lines[last][old.end_col_offset :]
            lines[first : last + 1] = [line]
    return b"\n".join(lines).decode()


def read_rules(cells: list[str]) -> tuple[str | None, Rules]:
    """The name and the rules in the call of `Chapter`, if there is one."""
    for code in cells:
        for node in ast.walk(_parsed(code)) if "Chapter(" in code else ():
            match node:
                case ast.Call(func=ast.Name(id="Chapter"), args=[name], keywords=keywords):
                    each = {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
                    ordered = each.pop("ordered", ())
                    return _literal(name), Rules(each, ordered)
    return None, Rules({})


def short_text(value: object) -> str:
    """A parameter's value, for a title.

    >>> short_text(2.0), short_text(list(range(9))), short_text([[1, 2], [3, 4]])
    ('2', '[0, 1, 2, 3, 4, …, 8]', '2 points')
    """
    if not isinstance(value, list):
        return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
    if value and isinstance(value[0], list):
        return f"{len(value)} point{'s' * (len(value) > 1)}"
    shown = value if len(value) <= _MOST_SHOWN else [*value[: _MOST_SHOWN - 1], "…", value[-1]]
    return f"[{', '.join(map(short_text, shown))}]"


def typed_text(value: object) -> str:
    """A parameter's value, for a shell. Points are given by a file.

    >>> print(typed_text(0.1), typed_text(["a", "b"]), typed_text([[1, 2], [3, 4]]))
    0.1 '[a, b]' points.csv
    """
    if not isinstance(value, list):
        return shlex.quote(str(value))
    is_points = value and isinstance(value[0], list)
    return "points.csv" if is_points else shlex.quote(f"[{', '.join(map(str, value))}]")


def _parsed(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except SyntaxError:  # IPython's %magics and !commands are left out
        return ast.parse(re.sub(r"^( *(?:\w+ *= *)?)[%!].*", r"\1...", code, flags=re.M))


def _assignments(code: str) -> Iterator[tuple[str, ast.expr]]:
    for statement in _parsed(code).body:
        match statement:
            case (
                ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                | ast.Assign(targets=[ast.Name(id=name)], value=value)
            ):
                yield name, value


def _literal(node: ast.expr) -> Any:
    """The value of a literal, or of a rule made of literals."""
    match node:
        case ast.Call(func=ast.Name(id=rule), args=args, keywords=keywords) if rule in _RULES:
            options = {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
            return _RULES[rule](*map(_literal, args), **options)
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(f"`{ast.unparse(node)}` must be written as a literal") from None
