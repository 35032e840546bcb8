"""The record from which a sweep resumes, and the table that is written from it."""

import hashlib
import json
import sqlite3
import uuid
from pathlib import Path

from symperceptron.sweep.tasks import Row, Task, as_text

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"SymP")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE outcomes (task TEXT PRIMARY KEY, code TEXT NOT NULL, outcome TEXT NOT NULL)",
    "CREATE TABLE tables_written (sha256 TEXT PRIMARY KEY)",
)


def _key(task: Task) -> str:
    return json.dumps(as_text(task), sort_keys=True)


class Ledger:
    """An SQLite file beside the table, locked for as long as it is open.

    Each outcome is committed as it arrives, so that a killed sweep leaves a whole file.
    """

    def __init__(self, table: Path, code: str) -> None:
        self.table, self.code = table, code
        self.path = table.with_name(f"{table.name}.sqlite")
        try:
            if table.is_dir():
                raise ValueError(f"the output must be a file, and {table} is a directory")
            if not self.path.exists():
                self._refuse_other_table(set())
            table.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=0, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise ValueError(f"cannot write {self.path}: {error}") from None
        try:
            self._claim()
        except BaseException:
            self.close()
            raise

    def _claim(self) -> None:
        execute = self._database.execute
        other = ValueError(f"{self.path} is not the record of a sweep: choose another output")
        try:
            execute("PRAGMA locking_mode = EXCLUSIVE")
            execute("BEGIN EXCLUSIVE")
            if self.path.stat().st_size == 0:
                for statement in _SCHEMA:
                    execute(statement)
            if execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise other
            if (version := execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                raise ValueError(
                    f"{self.path} has format version {version}, and this symperceptron reads "
                    f"version {FORMAT_VERSION}: choose another output"
                )
            self._refuse_other_table(self._digests())
            execute("COMMIT")
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise ValueError(f"another sweep is writing {self.table}") from None
            if error.sqlite_errorname == "SQLITE_NOTADB":
                raise other from None
            raise ValueError(f"cannot use {self.path}: {error}") from None

    def _digests(self) -> set[str]:
        return {digest for (digest,) in self._database.execute("SELECT * FROM tables_written")}

    def _refuse_other_table(self, ours: set[str]) -> None:
        if self.table.exists() and not (
            self.table.is_file() and hashlib.sha256(self.table.read_bytes()).hexdigest() in ours
        ):
            raise ValueError(
                f"{self.table} was not written by this sweep, or has been edited since: "
                "move it, or choose another output"
            )

    def finished(self, tasks: list[Task]) -> dict[int, list[Row] | str]:
        """The rows of each finished task, by its number. Refuses to drop or mix in other work."""
        numbers = {_key(task): number for number, task in enumerate(tasks)}
        finished: dict[int, list[Row] | str] = {}
        for key, code, text in self._database.execute("SELECT * FROM outcomes").fetchall():
            if isinstance(outcome := json.loads(text), str):
                continue  # a failure: it is tried again if it is still in the grid
            if key not in numbers:
                raise ValueError(
                    f"{self.path} holds results for {_difference(json.loads(key), tasks)}, which "
                    "this sweep does not include: repeat those settings, or choose another output"
                )
            if code != self.code:
                raise ValueError(
                    f"{self.path} was made by symperceptron {code}, and this is {self.code}: "
                    "choose another output"
                )
            finished[numbers[key]] = outcome
        return finished

    def record(self, task: Task, outcome: list[Row] | str) -> None:
        """Keep a task's rows, or the reason why it failed."""
        entry = _key(task), self.code, json.dumps(outcome)
        self._database.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)", entry)

    def publish(self, text: str) -> None:
        """Replace the table in one step, unless someone else has changed it."""
        self._refuse_other_table(self._digests())
        content = text.encode()
        digest = hashlib.sha256(content).hexdigest()
        self._database.execute("INSERT OR IGNORE INTO tables_written VALUES (?)", [digest])
        draft = self.table.with_name(f".{uuid.uuid4().hex}.csv")
        try:
            draft.write_bytes(content)
            draft.replace(self.table)
        finally:
            draft.unlink(missing_ok=True)

    def close(self) -> None:
        """Release the lock."""
        self._database.close()


def _difference(old: Row, tasks: list[Task]) -> str:
    """A setting of an earlier task that no present task has."""
    present = [as_text(task) for task in tasks]
    absent = (name for name in ("method", *old) if all(t.get(name) != old[name] for t in present))
    name = next(absent, "method")
    return f"{name} = {old[name]}"
