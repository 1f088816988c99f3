"""calls.sqlite: the cache, the resume point and the cost record."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from samejudge.core.errors import InputError, Unfinished
from samejudge.core.scores import Reason
from samejudge.judge.messages import Reply, Request

# A write is committed as it is made. In WAL mode that survives a kill without waiting for the disk.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS calls (
    key TEXT PRIMARY KEY, reply TEXT, finish TEXT, model TEXT,
    input_tokens INTEGER, output_tokens INTEGER,
    time TEXT DEFAULT CURRENT_TIMESTAMP, request TEXT
);
CREATE TABLE IF NOT EXISTS batched (key TEXT PRIMARY KEY, request TEXT);
CREATE TABLE IF NOT EXISTS judgements (
    row TEXT, task TEXT, final INTEGER, judgement TEXT, PRIMARY KEY (row, task)
);
"""


class Ledger:
    """Every reply ever received, the requests sent out in batches, and what the tools made of them.

    Replies are never deleted. Judgements can always be made again from them.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Ledger]:
        try:
            with closing(sqlite3.connect(path, autocommit=True)) as connection:
                connection.executescript(_SCHEMA)
                yield cls(connection)
        except sqlite3.DatabaseError as error:
            # Text that is not UTF-8 is an OperationalError too, but Python's, without a code.
            if isinstance(error, sqlite3.OperationalError) and hasattr(error, "sqlite_errorcode"):
                raise Unfinished(
                    f"Cannot write {path}: {error}. Its replies are kept. "
                    "Make room, then repeat the command."
                ) from None
            raise InputError(
                f"{path} is damaged ({error}) and was left as it is. Salvage its replies with "
                "sqlite3's .recover command and DELETE FROM judgements, or move it away to ask "
                "the judge again."
            ) from None

    def reply(self, key: str) -> Reply | None:
        query = "SELECT reply, finish, model, input_tokens, output_tokens FROM calls WHERE key = ?"
        found = self._execute(query, (key,)).fetchone()
        return Reply(*found) if found else None

    def replies(self) -> Iterator[tuple[str, Reply]]:
        for key, *reply in self._execute("SELECT key, reply, finish FROM calls ORDER BY key"):
            yield key, Reply(*reply)

    def record(self, request: Request, reply: Reply) -> None:
        self._execute(
            "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, CURRENT_TIMESTAMP, ?)",
            (
                *(request.key, reply.text, reply.finish, reply.model),
                *(reply.input_tokens, reply.output_tokens, request.body),
            ),
        )

    def add_batched(self, request: Request) -> None:
        self._execute("INSERT OR IGNORE INTO batched VALUES (?, ?)", request)

    def batched(self, key: str) -> Request | None:
        found = self._execute("SELECT * FROM batched WHERE key = ?", (key,)).fetchone()
        return Request(*found) if found else None

    def finished_tasks(self, row: str) -> set[str]:
        query = "SELECT task FROM judgements WHERE row = ? AND final"
        return {task for (task,) in self._execute(query, (row,))}

    def judgements(self, row: str) -> dict[str, str]:
        return dict(self._execute("SELECT task, judgement FROM judgements WHERE row = ?", (row,)))

    def unanswered_rows(self) -> int:
        """How many rows the last run failed for want of a reply."""
        query = "SELECT count(DISTINCT row) FROM judgements WHERE NOT final AND instr(judgement, ?)"
        return int(self._execute(query, (Reason.NO_REPLY,)).fetchone()[0])

    def forget_unfinished(self) -> None:
        """Drop the judgements that every run makes anew, so that none outlives its code."""
        self._execute("DELETE FROM judgements WHERE NOT final")

    def keep(self, row: str, task: str, judgement: str, *, final: bool) -> None:
        query = "INSERT OR REPLACE INTO judgements VALUES (?, ?, ?, ?)"
        self._execute(query, (row, task, final, judgement))
