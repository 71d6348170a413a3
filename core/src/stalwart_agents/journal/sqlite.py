"""SQLite, for any number of processes on one machine."""

from __future__ import annotations

import math
import os
import sqlite3
import threading
import weakref
from collections.abc import Callable
from urllib.parse import parse_qsl

import sqlalchemy as sa

from ..errors import StorageError
from ..shapes import seconds
from .events import Address
from .file_locks import FileLocks
from .locks import Locks
from .sql import SqlStore, T
from .store import StorageSettings


class SqliteStore(SqlStore):
    def __init__(self, settings: StorageSettings) -> None:
        path, timeout = _address(settings)
        self._timeout, self._writer = timeout, threading.Lock()

        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(
                path, timeout=timeout, isolation_level=None, check_same_thread=False
            )
            connection.execute("PRAGMA secure_delete = ON")  # so that `forget` leaves no bytes
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync alone is not enough
            return connection

        engine = sa.create_engine(
            "sqlite://",
            creator=connect,
            isolation_level="AUTOCOMMIT",
            poolclass=sa.QueuePool,
            max_overflow=-1,
            pool_reset_on_return=None,
        )
        super().__init__(engine, Locks(), f"sqlite:///{path}")
        if sqlite3.sqlite_version_info < (3, 35):
            raise StorageError(f"SQLite 3.35 or later is needed; this is {sqlite3.sqlite_version}")
        if not os.path.isdir(folder := os.path.dirname(path)):
            raise StorageError(
                f"the storage {self.label} cannot be used: create the folder {folder}"
            )
        self.revision()  # a newer database is refused before anything is written beside it
        with self.translated():
            self.locks = locks = FileLocks.open(f"{path}-locks")
            self._let_go = weakref.finalize(self, locks.close)
            self._let_go.atexit = False
            starting = locks.acquire("start-up", math.inf)  # changing to WAL honours no time-out
        try:
            self._pragma("journal_mode = WAL")
            self.migrate()
        finally:
            if starting:
                starting.release()

    def begin(self, connection: sa.Connection, durable: bool) -> None:
        if connection.info.get("durable") != durable:
            connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.info["durable"] = durable
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _write(self, work: Callable[[sa.Connection], T], durable: bool = True) -> T:
        # SQLite's own waiting is by sleeps, under which one of many threads can starve.
        queued = self._writer.acquire(timeout=self._timeout)
        try:
            return super()._write(work, durable)
        finally:
            if queued:
                self._writer.release()

    def delete(self, address: Address) -> None:
        super().delete(address)
        self._pragma("wal_checkpoint(TRUNCATE)")

    def drop_owned(self, owner: str) -> None:
        super().drop_owned(owner)
        self._pragma("wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        super().close()
        self._let_go()

    def _pragma(self, text: str) -> None:
        self._attempt(lambda connection: connection.exec_driver_sql(f"PRAGMA {text}").all())


def _address(settings: StorageSettings) -> tuple[str, float]:
    form = (
        "write sqlite:///runs.db, or sqlite:////absolute/runs.db, optionally with ?timeout=SECONDS"
    )
    start, _, rest = settings.url.partition(":///")
    path, _, query = rest.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    if settings.lock_url:
        raise StorageError("SQLite takes no lock_url: remove it")
    if path == ":memory:":
        raise StorageError("for storage in memory, leave 'storage' out")
    try:
        timeout = seconds(options.pop("timeout", 10))
    except ValueError:
        timeout = -1
    if start.lower() != "sqlite" or not path or options or timeout < 0:
        raise StorageError(f"the storage address is not one of SQLite's: {form}")
    return os.path.realpath(os.path.join(settings.folder, os.path.expanduser(path))), timeout
