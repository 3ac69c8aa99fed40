"""The append-only log of every session, from which screens, pay and exports all derive."""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy.engine.url import URL

from games.errors import InputError

FORMAT = 1
DATABASE = "db.sqlite3"
MEMORY = "sqlite://"

_SCHEMA = sql.MetaData()
_FORMAT = sql.Table("bgtlab_format", _SCHEMA, sql.Column("version", sql.Integer, nullable=False))
_EVENTS = sql.Table(
    "bgtlab_event",
    _SCHEMA,
    sql.Column("session", sql.String(16), primary_key=True),
    # Part of the key, so that two servers on one database cannot both continue a session.
    sql.Column("number", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("time", sql.Float(53), nullable=False),
    sql.Column("kind", sql.String(32), nullable=False),
    sql.Column("data", sql.Text, nullable=False),
)


class Event(NamedTuple):
    number: int  # from 0 within its session
    time: float  # seconds since 1970
    kind: str
    data: dict[str, Any]


class Log:
    def __init__(self, place: str | Path) -> None:
        """A database's URL, or an SQLite file, whose path would not survive as a URL's text."""
        url = URL("sqlite", database=str(place)) if isinstance(place, Path) else place
        self.is_sqlite = str(url).startswith("sqlite")
        options: dict[str, Any] = {"poolclass": sql.pool.StaticPool} if place == MEMORY else {}
        if self.is_sqlite:
            options["connect_args"] = {"check_same_thread": False}
            options.setdefault("poolclass", sql.pool.QueuePool)
        try:
            self.engine = sql.create_engine(url, **options)
            if self.is_sqlite:
                sql.event.listen(self.engine, "connect", _make_durable)
            self.exists = self.engine.has_table(_FORMAT.name)
            version = self.engine.scalar(sql.select([_FORMAT.c.version])) if self.exists else None
        except ModuleNotFoundError:
            raise InputError('PostgreSQL needs a driver: pip install "psycopg2-binary".') from None
        except sql.exc.SQLAlchemyError as error:
            reason = getattr(error, "orig", error)
            raise InputError(f"The study's database cannot be opened: {reason}") from None
        if version is not None and version > FORMAT:
            raise InputError(
                f"The database has format {version}, and this bgtlab reads up to {FORMAT}. "
                "Upgrade bgtlab; nothing was changed."
            )

    @classmethod
    def of_study(cls, folder: Path, create: bool = False) -> "Log":
        """The study's SQLite file, or the PostgreSQL database in DATABASE_URL."""
        url = os.environ.get("DATABASE_URL", "sqlite")
        place = folder / DATABASE if url.startswith("sqlite") else url
        if isinstance(place, Path) and not create and not place.is_file():
            raise InputError(f"{folder} holds no study: it has no {DATABASE}.")
        return cls(place).created() if create else cls(place)

    def created(self) -> "Log":
        with self.engine.begin() as connection:
            if self.is_sqlite:
                connection.execute("PRAGMA journal_mode = WAL")  # readers never block a move
            _SCHEMA.create_all(connection)
            if connection.scalar(sql.select([_FORMAT.c.version])) is None:
                connection.execute(_FORMAT.insert(), version=FORMAT)
        self.exists = True
        return self

    def append(self, session: str, events: Sequence[Event]) -> None:
        """Store the events, all or none. They are on disk when this returns."""
        rows = [e._asdict() | {"session": session, "data": json.dumps(e.data)} for e in events]
        with self.engine.begin() as connection:
            connection.execute(_EVENTS.insert(), rows)

    def read(self, session: str) -> list[Event]:
        query = _EVENTS.select().where(_EVENTS.c.session == session).order_by(_EVENTS.c.number)
        rows = self.engine.execute(query).fetchall()
        return [Event(number, time, kind, json.loads(data)) for _, number, time, kind, data in rows]

    def sessions(self) -> list[str]:
        """The sessions' codes, oldest first."""
        query = (
            sql.select([_EVENTS.c.session]).where(_EVENTS.c.number == 0).order_by(_EVENTS.c.time)
        )
        return [code for (code,) in self.engine.execute(query)] if self.exists else []

    def back_up(self, target: Path) -> None:
        """Write an SQLite file: the whole database, or from PostgreSQL the log."""
        target.parent.mkdir(exist_ok=True)
        partial = target.with_suffix(".partial")
        if self.is_sqlite:
            with (
                closing(self.engine.raw_connection()) as source,
                closing(sqlite3.connect(partial)) as copy,
            ):
                source.connection.backup(copy)
                source.execute("PRAGMA wal_checkpoint(PASSIVE)")  # so db.sqlite3 alone is whole
        else:
            with closing(Log(partial).created()) as log:
                for session in self.sessions():
                    log.append(session, self.read(session))
        partial.rename(target)

    def close(self) -> None:
        self.engine.dispose()


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS a plain fsync stops at the drive's cache
