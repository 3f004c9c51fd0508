"""Whether someone has edited the equations, and what to tell them when an edit fails.

The simd engine arranges loops of its own round the equations, and those would miss some edits.
So it stands in only for files that are known to be as they were shipped.
"""

import hashlib
import linecache
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastbp.base.errors import EditError
from fastbp.engines import layers, loops  # noqa: F401  (read now, together with their text)
from fastbp.engines.architecture import Architecture

FOLDER = Path(__file__).parent
# After a change that is meant to be shipped, tests/test_edits.py prints the new value.
SHIPPED = {
    "loops.py": "2f20b4fdbd769eef",
    "layers.py": "10e4791377a4da57",
    "activations.py": "e5fb6520b4df124e",
    "losses.py": "37960cd870a0ce80",
    "optimizers.py": "31b1134c3f28697b",
}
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


def changed_since_import() -> list[str]:
    touched = (name for name in SHIPPED if (FOLDER / name).stat().st_mtime_ns != _SAVED_AT[name])
    return [name for name in touched if fingerprint(name) != LOADED[name]]


@contextmanager
def blamed(architecture: Architecture) -> Iterator[None]:
    """Turn an exception from edited equations into a message about the edit."""
    try:
        yield
    except (EditError, MemoryError):
        raise
    except Exception as error:
        if not (names := list(edited(architecture))):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if Path(frame.filename).name in names]
        name, line = (Path(ours[-1].filename).name, ours[-1].lineno) if ours else (names[0], None)
        cause = f"{type(error).__name__}: {error}"
        raise error_at(name, line, "failed as it ran", cause, compiled=not ours) from error


def error_at(name: str, line: int | None, what: str, cause: str, compiled: bool) -> EditError:
    path = FOLDER / name
    text = [f"{path}{f', line {line},' if line else ''} {what}:"]
    text += ["    " + linecache.getline(str(path), line).strip()] if line else []
    text += [cause]
    if compiled:
        text += ["To run it as plain Python, slowly, set the variable NUMBA_DISABLE_JIT=1."]
    return EditError("\n".join(text))
