"""Reads the data files that lessons take, whatever their line endings, and gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


class BadLine(ValueError):
    """A file breaks its format at a known line."""

    def __init__(self, path: Path | str, number: int, problem: str) -> None:
        super().__init__(path, number, problem)

    def __str__(self) -> str:
        path, number, problem = self.args
        return f"{Path(path).name}, line {number}: {problem}"


@contextmanager
def opened(path: Path, problem: type[ValueError] = ValueError) -> Iterator[IO[str]]:
    """A UTF-8 file. If it turns out not to be one, `problem` is raised and says so."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise problem(
            f"{path.name} is not UTF-8 text. Save it as UTF-8, or end its name in .gz if it is gzip"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise problem(f"{path.name} is not a whole gzip file: {error}") from None


def numbered_lines(path: Path | str) -> Iterator[tuple[int, str]]:
    """Each line of a file, counted from 1, without white space at its ends."""
    with opened(Path(path)) as file:
        yield from enumerate(map(str.strip, file), 1)
