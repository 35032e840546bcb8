"""Read a file of parameters, or the record of an earlier run, and write such a record."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from yaml.reader import ReaderError

_FORMAT = "1"


@dataclass(frozen=True)
class ParameterFile:
    """Values as they were typed, and the versions behind them if the file is a record."""

    values: dict[str, Any]
    versions: dict[str, str] = field(default_factory=dict)
    solutions: bool = True


def record_text(
    chapter: str, values: Mapping[str, Any], versions: Mapping[str, str], *, solutions: bool = True
) -> str:
    """The record of a run, as YAML."""
    record = {
        "format": int(_FORMAT),
        "chapter": chapter,
        "parameters": dict(values),
        "versions": dict(versions),
        **({} if solutions else {"solutions": False}),
    }
    return yaml.safe_dump(record, sort_keys=False, allow_unicode=True)


def read_parameter_file(path: Path, *names: str) -> ParameterFile:
    """A record must be of a notebook with one of these names."""
    try:
        raw = path.expanduser().read_bytes()
        # Names and values are ASCII, so a byte that is not Unicode can only spoil a comment.
        text = raw.decode(json.detect_encoding(raw), errors="replace")
        text = text.replace("\N{NO-BREAK SPACE}", " ").expandtabs(4)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
        content = root and _as_typed(root, text)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{path}{line} is not valid YAML: {error.problem}") from None
    except ReaderError:
        raise ValueError(f"{path} is not text: save it as plain text in UTF-8") from None
    except (yaml.YAMLError, RecursionError):
        raise ValueError(f"{path} is not a YAML file") from None
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if not content:
        raise ValueError(f"{path} sets no parameter")
    if not isinstance(content, dict):
        raise ValueError(f"{path} must have one `name: value` on each line")
    if "format" not in content:
        return ParameterFile(content)
    if content["format"] != _FORMAT:
        raise ValueError(
            f"{path} is a record in format {content['format']!r}, and this version of "
            f"symperceptron reads format {_FORMAT}"
        )
    if content.get("chapter") not in names:
        raise ValueError(f"{path} records a run of {content.get('chapter')!r}, not of {names[0]!r}")
    values, versions = content.get("parameters"), content.get("versions", {})
    if not (isinstance(values, dict) and isinstance(versions, dict)):
        raise ValueError(f"{path} is a damaged record: it needs `parameters` and `versions`")
    return ParameterFile(values, versions, content.get("solutions") != "false")


def _as_typed(node: yaml.Node, text: str) -> Any:
    """Values stay text for the rules to read: to YAML, 010 is eight and [0,5, 1,5] four numbers."""
    if isinstance(node, yaml.MappingNode):
        mapping = {}
        for key, value in node.value:
            if str(key.value) in mapping:
                raise ValueError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            mapping[str(key.value)] = _as_typed(value, text)
        return mapping
    if isinstance(node, yaml.SequenceNode):
        typed = text[node.start_mark.index : node.end_mark.index]
        if node.flow_style and typed.startswith("[") and "#" not in typed:
            return typed
        return [_as_typed(item, text) for item in node.value]
    return node.value
