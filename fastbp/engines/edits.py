"""Whether someone has edited the equations, and what to tell them when an edit fails.

The simd engine arranges loops of its own round the equations, and those would miss some edits.
So it stands in only for files that are known to be as they were shipped.
"""

import hashlib
import linecache
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fastbp.base.errors import EditError
from fastbp.engines.architecture import Architecture

FOLDER = Path(__file__).parent
# After a change that is meant to be shipped, tests/test_edits.py prints the new value.
SHIPPED = {
    "loops.py": "8ae2c5ee71627d29",
    "layers.py": "10e4791377a4da57",
    "activations.py": "b6beb52bc9e3a7af",
    "losses.py": "37960cd870a0ce80",
    "optimizers.py": "31b1134c3f28697b",
}
LOOPS_FILES = ("loops.py", "layers.py")  # the NumPy twin runs the other three too
HOMEWORK_FILES = ("loops.py", "optimizers.py")
GENERAL_FILES = ("layers.py", "activations.py", "losses.py", "optimizers.py")


def fingerprint(name: str) -> str:
    """A hash of the file's code. Comments, blank lines and line ends do not count."""
    lines = re.sub(rb"#.*", b"", (FOLDER / name).read_bytes()).splitlines()
    code = b"\n".join(line.rstrip() for line in lines if line.strip())
    return hashlib.sha256(code).hexdigest()[:16]


LOADED = {name: fingerprint(name) for name in SHIPPED}
EDITED = tuple(name for name in SHIPPED if LOADED[name] != SHIPPED[name])
_SAVED_AT = {name: (FOLDER / name).stat().st_mtime_ns for name in SHIPPED}


def edited(architecture: Architecture) -> dict[str, str]:
    """The edited files among those that state this network, with their fingerprints."""
    files = HOMEWORK_FILES if architecture.is_homework else GENERAL_FILES
    return {name: LOADED[name] for name in EDITED if name in files}


def followed(architecture: Architecture, engine: str) -> dict[str, str]:
    """Like `edited`, for the files that this engine runs."""
    if engine == "numpy":
        return {name: LOADED[name] for name in EDITED if name not in LOOPS_FILES}
    return edited(architecture)


def changed_since_import() -> list[str]:
    touched = (name for name in SHIPPED if (FOLDER / name).stat().st_mtime_ns != _SAVED_AT[name])
    return [name for name in touched if fingerprint(name) != LOADED[name]]


def allow_simd(architecture: Architecture) -> bool:
    """Whether the simd engine uses no edited file for this network.

    It may train the homework's shape by either of its schedules, so there all five files count.
    """
    return not (EDITED if architecture.is_homework else edited(architecture))


@contextmanager
def blamed(files: Architecture | Iterable[str], compiled: bool = False) -> Iterator[None]:
    """Turn an exception from edited equations into a message about the edit.

    `files` are those that the code in question runs, or the network that they state.
    """
    try:
        yield
    except (EditError, MemoryError, SyntaxError):
        raise
    except Exception as error:
        suspects = edited(files) if isinstance(files, Architecture) else files
        frames = traceback.extract_tb(error.__traceback__)
        places = [(Path(frame.filename).name, frame.lineno) for frame in frames]
        cause = f"{type(error).__name__}: {error}"
        if ours := [place for place in places if place[0] in EDITED]:
            raise error_at(*ours[-1], "failed as it ran", cause, compiled=False) from error
        if not (names := [name for name in suspects if name in EDITED]):
            raise
        what = "failed as it ran" if compiled else "gave a result that cannot be used"
        raise error_at(names[0], None, what, cause, compiled) from error


def error_at(name: str, line: int | None, what: str, cause: str, compiled: bool) -> EditError:
    path = FOLDER / name
    text = [f"{path}{f', line {line},' if line else ''} {what}:"]
    text += ["    " + linecache.getline(str(path), line).strip()] if line else []
    text += [cause]
    if compiled:
        text += ["To run it as plain Python, slowly, set the variable NUMBA_DISABLE_JIT=1."]
    error = EditError("\n".join(text))
    error.line = line
    return error


with blamed(LOOPS_FILES):  # Python must read them now, at the same moment as `fingerprint` did
    from fastbp.engines import layers, loops  # noqa: F401
