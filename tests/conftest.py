"""Fixtures for every test: rerun a chapter, build the site, open its pages in a browser."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SLOW_FIXTURES = {"rerun", "site", "browser"}


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


@dataclass(frozen=True)
class Rerun:
    directory: Path
    checks: list[dict]

    def data(self, name):
        """The CSV of a table or a figure; NAME-KEY if the figure's data is a dict."""
        import pandas as pd

        return pd.read_csv(self.directory / "data" / f"{name}.csv", float_precision="round_trip")


@pytest.fixture(scope="session")
def rerun(tmp_path_factory):
    """Run a chapter with other parameters. A failed check or a warning fails the test."""
    from symperceptron.publishing import rerun, runner, sources

    def run(name, /, **parameters):
        source = sources.read_chapter(ROOT, name)
        values = source.rules.parse(source.defaults | parameters)
        directory = tmp_path_factory.mktemp(name)
        notebook = rerun.rerun(source, values, directory, timeout=1200)
        assert runner.warnings_of(notebook) == []
        checks = json.loads((directory / "checks.json").read_text(encoding="utf-8"))
        return Rerun(directory, checks)

    return run
