"""What nbgrader's schema has no place for, in the same file so that one transaction covers both."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import JSON, create_engine, inspect, text
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from recitation.course import Course
from recitation.errors import Refusal

FORMAT = 1


class Base(DeclarativeBase):
    pass


class Setting(Base):
    __tablename__ = "recitation_setting"
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(JSON)


class Result(Base):
    """How the latest grading of a submission went."""

    __tablename__ = "recitation_result"
    lesson: Mapped[str] = mapped_column(primary_key=True)
    student: Mapped[str] = mapped_column(primary_key=True)
    cause: Mapped[str] = mapped_column(default="")  # why it could not be graded
    fingerprint: Mapped[list[str]] = mapped_column(JSON, default=list)
    repairs: Mapped[list[str]] = mapped_column(JSON, default=list)
    incidents: Mapped[list[str]] = mapped_column(JSON, default=list)
    # These three are keyed by "notebook/cell".
    verdicts: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    checksums: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)
    # Marks and comments on answers that have since changed, by checksum. They return if it does.
    shelved: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)


class HandIn(Base):
    """What the LMS said of a submission."""

    __tablename__ = "recitation_hand_in"
    lesson: Mapped[str] = mapped_column(primary_key=True)
    student: Mapped[str] = mapped_column(primary_key=True)
    late: Mapped[bool] = mapped_column(default=False)
    attempt: Mapped[int] = mapped_column(default=0)  # higher is later; 0 if unknown
    digest: Mapped[str] = mapped_column(default="")  # of the files that are in submitted/
    saved: Mapped[str] = mapped_column(default="")  # their latest date in the download
    prefix: Mapped[str] = mapped_column(default="")  # how the LMS wants a returned file named


class Alias(Base):
    """A name by which an LMS or a roster knows a student, such as "canvas:4711"."""

    __tablename__ = "recitation_alias"
    key: Mapped[str] = mapped_column(primary_key=True)
    student: Mapped[str]


@contextmanager
def opened(course: Course) -> Iterator[Session]:
    """The course's gradebook, made if it is not there yet. It waits if formgrader is writing."""
    engine = create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(course.gradebook, timeout=30)
    )
    try:
        with Session(engine, expire_on_commit=False) as db:
            _prepare(db)
            yield db
    except DatabaseError as error:
        raise Refusal(f"{course.gradebook} cannot be used: {error.orig}.") from None
    finally:
        engine.dispose()


def _prepare(db: Session) -> None:
    existing = inspect(db.connection()).get_table_names()
    if Setting.__tablename__ not in existing:
        db.execute(text("BEGIN"))  # being killed must not leave half a schema
        if not existing:
            api.Base.metadata.create_all(db.connection())
            _stamp(db)
        Base.metadata.create_all(db.connection())
        db.add(Setting(key="format", value=FORMAT))
        db.commit()
    if setting(db, "format") > FORMAT:
        raise Refusal("This gradebook was written by a newer recitation. Upgrade to open it.")


def _stamp(db: Session) -> None:
    """Record the schema's version as nbgrader would, without needing `alembic` on the PATH."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    MigrationContext.configure(db.connection()).stamp(ScriptDirectory(dbutil.ALEMBIC_DIR), "head")


def setting(db: Session, key: str, default: Any = None) -> Any:
    return row.value if (row := db.get(Setting, key)) else default


def row_for(db: Session, table: Any, **key: str) -> Any:
    """The row with this primary key, added if there is none."""
    if not (row := db.get(table, key)):
        db.add(row := table(**key))
        db.flush()
    return row
