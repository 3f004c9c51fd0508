"""Telling the files that fastbp wrote from the user's own, by what they hold.

A name proves nothing, since many people have a test.csv or a loss.png. A file that is in any doubt
counts as the user's.
"""

import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastbp.base.files import StrPath, is_stream
from fastbp.tables.writing import escaped

# How fastbp's files begin. An export is a C header or an ONNX model.
EXPORT = rb"/\* [^\n]*, exported by fastbp \d|\x08.\x12\x06fastbp\x1a"
_BEGINNINGS = {
    "history.csv": rb"epoch,train_loss,validation_loss\n",
    "report.html": rb"\s*<!DOCTYPE html>.*<title>fastbp: ",
    "study.csv": rb"measurement,contender,N,D,batch_size,",
    "conclusions.txt": rb"Fastest epoch  ",
}
BEGINNING_BYTES = 1000
_RESULT_COLUMN = re.compile("(model )*(output( .+)?|probability of .+|outside)", re.DOTALL)
# Pictures name fastbp as their maker. Those of 0.1.0 did not, but had these unusual sizes.
_SIZES_IN_FIRST_RELEASE = {
    (864, 552), (864, 612), (864, 624), (864, 768), (1392, 552), (1392, 594), (696, 552),
}  # fmt: skip
DISTINGUISHING_PREFIX = "fastbp-"


def would_destroy(path: StrPath, own_beginning: bytes) -> bool:
    """Whether writing to `path` would replace anything but a file that begins as ours do."""
    if is_stream(path) or not os.path.exists(path) or not os.path.getsize(path):
        return False
    return not _begins(Path(path), own_beginning)


def free_place(folder: Path, name: str) -> Path:
    """Where a new result goes: under its name, or with a prefix if that name is taken."""
    while os.path.lexists(folder / name):
        name = DISTINGUISHING_PREFIX + name
    return folder / name


def earlier_results(folder: Path, names: Iterable[str]) -> list[Path]:
    """The files that fastbp wrote into `folder` as the results of these names."""
    models = {
        file: target
        for file in _places(folder, "model.json")
        if (target := _target_of_model(file)) is not None
    }

    def is_ours(file: Path, name: str) -> bool:
        if name == "model.json":
            return file in models
        if name.startswith("test") or name in ("training.csv", "validation.csv"):
            return any(_holds_outputs(file, target) for target in models.values())
        if file.suffix in (".png", ".gif"):
            return _is_our_picture(file)
        # Anyone's training script might give its history.csv the same three columns as ours.
        return _begins(file, _BEGINNINGS[name]) and (name != "history.csv" or bool(models))

    # A run leaves one file for each name. If it took a prefix, the plainer names were the user's.
    found = ([file for file in _places(folder, name) if is_ours(file, name)] for name in names)
    return [max(files, key=lambda file: len(file.name)) for files in found if files]


def _places(folder: Path, name: str) -> Iterator[Path]:
    """The readable plain files that `free_place` could once have chosen for this name."""
    for file in [folder / name, *folder.glob(f"{DISTINGUISHING_PREFIX}*{name}")]:
        named = file.name.replace(DISTINGUISHING_PREFIX, "") == name
        if named and file.is_file() and not file.is_symlink() and os.access(file, os.R_OK):
            yield file


def _begins(file: Path, pattern: bytes) -> bool:
    with file.open("rb") as opened:
        return re.match(pattern, opened.read(BEGINNING_BYTES), re.DOTALL) is not None


def _target_of_model(file: Path) -> str | None:
    from fastbp.model.loading import load

    try:
        return load(file).target
    except ValueError:
        return None


def _holds_outputs(file: Path, target: str) -> bool:
    """Whether it has a column for a model's target, and ends in columns for the model's outputs."""
    with file.open(encoding="utf-8", errors="replace", newline="") as opened:
        try:
            header = next(csv.reader(opened), [])
        except csv.Error:
            return False
    results = list(itertools.takewhile(_RESULT_COLUMN.fullmatch, reversed(header)))
    begins_with_output = any(re.fullmatch("(model )*output( .+)?", name) for name in results[-2:])
    return begins_with_output and escaped(target) in header[: len(header) - 1]


def _is_our_picture(file: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(file, formats=["PNG", "GIF"]) as image:
            maker = image.info.get("Software", image.info.get("comment"))
            return maker in ("fastbp", b"fastbp") or image.size in _SIZES_IN_FIRST_RELEASE
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
