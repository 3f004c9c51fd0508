"""A run's output folder: claimed before training, and never shared or overwritten."""

import argparse
import itertools
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fastbp.base.files import StrPath
from fastbp.cli.console import note


def add_out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="DIR",
        help="the folder for the results; older ones in it move to DIR/earlier "
        "(default: a new folder under plots/)",
    )


@contextmanager
def claim(out: str | None, name: str) -> Iterator[Path]:
    """Yield `out`, or else a new folder under plots/. Folders left empty are removed again."""
    folder = Path(out or Path("plots", re.sub(r"[^\w-]+", "_", name)[:80]))
    made = [parent for parent in folder.parents if not parent.exists()]
    with ExitStack() as stack:
        stack.callback(_remove_empty, made)
        if out is None:
            folder = _first_free(folder)
            made.insert(0, folder)
        elif not folder.is_dir():
            folder.mkdir(parents=True)
            made.insert(0, folder)
        stack.enter_context(_locked(folder))
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(error.errno, f"cannot write there ({error.strerror})", folder) from None
        yield folder


@contextmanager
def staged(folder: Path, results: Iterable[str] | None = None) -> Iterator[Path]:
    """Yield a place to write files, which enter `folder` together once all of them are whole.

    What `folder` holds under the names in `results`, by default those written, first moves aside.
    """
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as stage:
        try:
            yield Path(stage)
        except OSError as error:
            raise OSError(error.errno, error.strerror, folder) from None
        names = os.listdir(stage) if results is None else results
        if older := [name for name in names if os.path.lexists(folder / name)]:
            aside = _first_free(folder / "earlier")
            for name in older:
                os.replace(folder / name, aside / name)
            note(f"moved the results that were in {folder} to {aside}")
        for file in Path(stage).iterdir():
            os.replace(file, folder / file.name)


def refuse_to_overwrite(out: StrPath | None, *sources: str | None) -> None:
    """No result may take the place of a file that the command reads."""
    for source in filter(None, sources):
        if out and os.path.isfile(out) and os.path.isfile(source) and os.path.samefile(out, source):
            raise ValueError(f"the results would overwrite {source}; choose another --out")


def _first_free(stem: Path) -> Path:
    """Make `stem`, or `stem-2` if that is taken, and so on. Only one process can make each."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = stem if number == 1 else stem.with_name(f"{stem.name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lifts this lock when the process ends, however it ends."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"another run is writing to {folder}; choose another --out") from None
        except OSError:  # a file system without locks
            pass
        yield
    finally:
        os.close(handle)


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
