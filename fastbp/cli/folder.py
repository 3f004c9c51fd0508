"""A run's output folder: claimed before training, and never shared or overwritten."""

import argparse
import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fastbp.base.files import NotRenamed, StrPath
from fastbp.cli import interrupts, own_files
from fastbp.cli.console import note


@dataclass
class Stage:
    """Files are written in `path`. Afterwards, `placed` says where the file of each name went."""

    path: Path
    placed: dict[str, Path] = field(default_factory=dict)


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
        _hidden_folder(folder).rmdir()  # to learn before training whether we may write there
        yield folder


@contextmanager
def staged(folder: Path, replaces: Sequence[str] = ()) -> Iterator[Stage]:
    """Yield a place to write files, which enter `folder` together once all of them are whole.

    fastbp's earlier results under the names in `replaces` first move aside. No other file moves.
    """
    stage = Stage(_hidden_folder(folder))
    try:
        yield stage
        with interrupts.postponed():
            _enter(stage, folder, replaces)
    except NotRenamed as error:
        raise _kept(stage, folder, error) from None
    except BaseException as error:
        shutil.rmtree(stage.path, ignore_errors=True)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror or str(error), folder) from None
        raise


@contextmanager
def drawing(folder: Path) -> Iterator[Stage]:
    """`staged`, for the figures. The other results are saved by now, so any fault is one line."""
    try:
        with staged(folder) as stage:
            yield stage
    except OSError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(
            f"the figures could not be drawn ({cause}); the other results are in {folder}"
        ) from error


def refuse_to_overwrite(out: StrPath | None, *sources: str | None) -> None:
    """No result may take the place of a file that the command reads."""
    for source in filter(None, sources):
        if out and os.path.isfile(out) and os.path.isfile(source) and os.path.samefile(out, source):
            raise ValueError(f"the results would overwrite {source}; choose another --out")


def _enter(stage: Stage, folder: Path, replaces: Sequence[str]) -> None:
    """Move the earlier results aside and the new ones in. If one move fails, undo all of them."""
    moved: list[tuple[Path, Path]] = []
    made: list[Path] = []

    def move(source: Path, destination: Path) -> None:
        os.replace(source, destination)
        moved.append((source, destination))

    try:
        earlier = own_files.earlier_results(folder, replaces) if replaces else []
        if earlier:
            made.append(aside := _first_free(folder / "earlier"))
            for file in earlier:
                move(file, aside / file.name)
        for file in sorted(stage.path.iterdir()):
            stage.placed[file.name] = own_files.free_place(folder, file.name)
            move(file, stage.placed[file.name])
    except OSError as error:
        for source, destination in reversed(moved):
            with suppress(OSError):
                os.replace(destination, source)
        _remove_empty(made)
        raise NotRenamed(error.errno, error.strerror or str(error), error.filename) from error
    _remove_empty([stage.path])
    if earlier:
        note(f"moved the results that were in {folder} to {aside}")
    for name, place in stage.placed.items():
        if place.name != name:
            note(
                f"{folder / name} is not a result of fastbp's, so it stays; the new one is {place}"
            )


def _kept(stage: Stage, folder: Path, error: OSError) -> OSError:
    """Keep the files that could not enter `folder`, in sight if possible, and say where."""
    place = stage.path
    with suppress(OSError):
        place = place.rename(folder / place.name.replace(".writing-", "new-"))
    files = ", ".join(str(file) for file in sorted(place.iterdir()))
    name = Path(error.filename or folder).name
    cause = f"cannot move {name}, which may be open in another program ({error.strerror})"
    return OSError(error.errno, f"{cause}. The new results are kept as {files}", folder)


def _hidden_folder(folder: Path) -> Path:
    """A new folder inside `folder`, with the usual permissions.

    `tempfile` would not do on Windows. It retries for hours where writing is denied, and files that
    are moved out of its folders stay readable by their owner alone.
    """
    hidden = folder / f".writing-{os.urandom(4).hex()}"
    try:
        hidden.mkdir()
    except OSError as error:
        raise OSError(error.errno, f"cannot write there ({error.strerror})", folder) from None
    return hidden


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
