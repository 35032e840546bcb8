"""The record from which a sweep resumes, and the table that is written from it."""

import csv
import json
import sqlite3
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from symperceptron.sweep.methods import Row, Task
from symperceptron.sweep.settings import defaults
from symperceptron.sweep.tasks import Outcome, as_text, key, stamp

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"SymP")
_TABLES = (
    "outcomes (task TEXT PRIMARY KEY, code TEXT NOT NULL, outcome TEXT NOT NULL)",
    "tables_written (sha256 TEXT PRIMARY KEY)",
    "checksums (crc32 INTEGER PRIMARY KEY)",
    "notices (results_number INTEGER PRIMARY KEY)",
)
_WITHOUT_CHECKSUMS = "0.1.0+"
_RESUME = "Check the free space, your quota and `ulimit -f`, and run again to resume"


def record_path(table: Path) -> Path:
    """Where the record of a table lies."""
    return Path(f"{table}.sqlite")


@contextmanager
def open_ledger(table: Path) -> Iterator["Ledger"]:
    """The record of this table, which is made if there is neither."""
    path = record_path(table)
    try:
        if table.is_dir():
            raise ValueError(f"the output must be a file, and {table} is a directory")
        if table.exists() and not path.exists():
            raise ValueError(
                f"{table} has no record {path.name} beside it, so it may not be a sweep's: "
                "move it, or choose another output"
            )
        table.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=0, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise ValueError(f"cannot write {path}: {error}") from None
    with closing(database):
        yield Ledger(table, database)


class Ledger:
    """An SQLite file beside the table, locked for as long as it is open.

    Each outcome is committed as it arrives, so that a killed sweep leaves a whole file. Nothing is
    written before the first `commit`, so that a sweep that is refused changes nothing.
    """

    def __init__(self, table: Path, database: sqlite3.Connection) -> None:
        self.table, self.path, self._database = table, record_path(table), database
        self._execute("PRAGMA locking_mode = EXCLUSIVE")
        self._execute("BEGIN EXCLUSIVE")
        if (size := self.path.stat().st_size) == 0 and not table.exists():
            self._execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            self._execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if self._first("PRAGMA application_id") != _APPLICATION_ID:
            raise self._damaged("it is not the record of a sweep")
        if (version := self._first("PRAGMA user_version")) != FORMAT_VERSION:
            raise ValueError(
                f"{self.path} has format version {version}, and this symperceptron reads "
                f"version {FORMAT_VERSION}: upgrade it, or choose another output"
            )
        if size % self._first("PRAGMA page_size") or self._first("PRAGMA integrity_check") != "ok":
            raise self._damaged("it fails SQLite's checks")
        for definition in _TABLES:
            self._execute(f"CREATE TABLE IF NOT EXISTS {definition}")
        self.refuse_other_table(table)

    def finished(self, tasks: list[Task]) -> dict[int, Outcome]:
        """The rows of each finished task, by its number. Refuses to drop other work."""
        numbers = {key(task): number for number, task in enumerate(tasks)}
        checksums = {checksum for (checksum,) in self._execute("SELECT crc32 FROM checksums")}
        finished: dict[int, Outcome] = {}
        for entry in self._execute("SELECT task, code, outcome FROM outcomes"):
            name, library, text = entry
            try:
                if not (library.startswith(_WITHOUT_CHECKSUMS) or _checksum(entry) in checksums):
                    raise ValueError
                if isinstance(outcome := json.loads(text), str):
                    continue  # a failure: it is tried again if it is still in the grid
                old, rows = json.loads(name), [row | {"library": library} for row in outcome]
            except (AttributeError, TypeError, ValueError):
                raise self._damaged("a result has been altered") from None
            if name not in numbers:
                raise ValueError(
                    f"{self.path} holds results for {_difference(old, tasks)}, which this sweep "
                    "does not include: repeat those settings, or choose another output"
                )
            finished[numbers[name]] = rows
        return finished

    def confirm(self, rows: pd.DataFrame) -> None:
        """Refuse to go on unless these rows, from the record, have every result in the table."""
        then = csv.DictReader(self.table.read_text(encoding="utf-8").splitlines())
        now = csv.DictReader(rows.to_csv(index=False).splitlines())
        shared = set(then.fieldnames or ()) & set(now.fieldnames or ())
        kept = {hash(tuple(map(row.get, shared))) for row in now}
        results = (hash(tuple(map(row.get, shared))) for row in then if row["status"] == "ok")
        if not kept.issuperset(results):
            raise self._damaged("a result differs from the table's")

    def has_unmoved_margins(self) -> bool:
        """Whether it holds results of tasks that declined the effective margin."""
        query = "SELECT 1 FROM outcomes WHERE instr(task, ?) AND outcome LIKE '[%' LIMIT 1"
        return bool(self._execute(query, '"effective_kappa": false'))

    def is_news(self, library: str) -> bool:
        """Whether this is the first time that the library with this stamp asks."""
        self._execute("INSERT OR IGNORE INTO notices VALUES (?)", zlib.crc32(library.encode()))
        return bool(self._first("SELECT changes()"))

    def commit(self) -> None:
        """Make what has been written so far permanent."""
        if self._database.in_transaction:
            self._execute("COMMIT")

    def record(self, task: Task, outcome: Outcome) -> None:
        """Keep a task's rows, or the reason why it failed."""
        library = stamp(task["method"]) if isinstance(outcome, str) else outcome[0]["library"]
        entry = key(task), library, json.dumps(outcome)
        self._execute("BEGIN")
        self._execute("INSERT OR IGNORE INTO checksums VALUES (?)", _checksum(entry))
        self._execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)", *entry)
        self.commit()

    def publish(self, table: Path, rows: pd.DataFrame) -> None:
        """Replace a table in one step, unless someone else has changed it."""
        self.refuse_other_table(table)
        content = rows.to_csv(index=False, lineterminator="\n").encode()
        self._execute("REPLACE INTO tables_written VALUES (?)", sha256(content).hexdigest())
        self.commit()
        draft = table.with_name(f".{uuid.uuid4().hex}.csv")
        try:
            draft.write_bytes(content)
            draft.replace(table)
        except OSError as error:
            raise OSError(f"cannot write {table}: {error.strerror}. {_RESUME}") from None
        finally:
            draft.unlink(missing_ok=True)

    def refuse_other_table(self, table: Path) -> None:
        """Refuse a path that holds anything but what this sweep once wrote."""
        digest = sha256(table.read_bytes()).hexdigest() if table.is_file() else ""
        if table.exists() and (digest,) not in self._execute("SELECT sha256 FROM tables_written"):
            raise ValueError(
                f"{table} was not written by this sweep, or has been edited since: "
                "move it, or choose another output"
            )

    def _first(self, query: str) -> Any:
        return self._execute(query)[0][0]

    def _execute(self, statement: str, *values: object) -> list[Any]:
        """Every use of the database goes through here, so that every failure names its cause."""
        try:
            return self._database.execute(statement, values).fetchall()
        except (sqlite3.Error, UnicodeError) as error:
            kind = getattr(error, "sqlite_errorname", "")
            if kind.startswith("SQLITE_BUSY"):
                raise ValueError(f"another sweep is writing {self.table}") from None
            if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise OSError(f"cannot write {self.path}: {error}. {_RESUME}") from None
            if kind.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
                raise ValueError(f"cannot write {self.path}: {error}") from None
            raise self._damaged("SQLite cannot read it") from None

    def _damaged(self, why: str) -> ValueError:
        advice = "Restore it from a copy, delete it to start afresh, or choose another output"
        if self.table.exists():
            advice = (
                f"{self.table} is untouched, and can still be read. To go on, restore the record "
                "from a copy, or choose another output for the tasks that the table lacks"
            )
        return ValueError(f"{self.path} is damaged ({why}). {advice}")


def _checksum(entry: tuple[str, str, str]) -> int:
    return zlib.crc32("\n".join(entry).encode())


def _difference(old: Row, tasks: list[Task]) -> str:
    """The settings that set an earlier task apart from the nearest present one."""
    if old["method"] != (method := tasks[0]["method"]):
        return f"method = {old['method']}"
    old = {**defaults(method), **old}
    present = map(as_text, tasks)
    differences = ([name for name in old if task.get(name) != old[name]] for task in present)
    return " and ".join(f"{name} = {old[name]}" for name in min(differences, key=len))
