"""One column of cells, held and converted by Arrow."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.tables.notation import MISSING, Notation

SAMPLE = 300  # a column is typed from this many cells, spread over its length
# Arrow reads only decimal points. A point that must not count as one becomes a comma, and so fails.
_TO_POINTS = {",": bytes.maketrans(b",.", b".,"), None: bytes.maketrans(b".", b",")}


class Cells:
    """A column's text, in which missing cells are null."""

    def __init__(self, text: pa.ChunkedArray) -> None:
        self._text = text

    def __getitem__(self, row: int) -> str:
        return self._text[row].as_py() or ""

    def trimmed(self) -> "Cells":
        """Without the spaces round each cell."""
        characters = (np.frombuffer(chunk.buffers()[2], np.uint8) for chunk in self._text.chunks)
        if all(chunk.min(initial=255) > ord(" ") for chunk in characters):
            return self
        text = pc.ascii_trim_whitespace(self._text)
        missing = pc.is_in(text, value_set=_strings(MISSING))
        if pc.any(missing).as_py():
            text = pc.if_else(missing, pa.nulls(1, pa.string())[0], text)
        return Cells(text)

    def where(self, keep: NDArray[np.bool_]) -> "Cells":
        if keep[: (count := np.count_nonzero(keep))].all():
            return Cells(self._text[:count])
        bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
        return Cells(self._text.filter(pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits])))

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        if not self._text.null_count:
            return np.zeros(len(self._text), bool)
        bits = np.frombuffer(self._text.is_null().combine_chunks().buffers()[1], np.uint8)
        return np.unpackbits(bits, count=len(self._text), bitorder="little").view(bool)

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are not missing, in the file's order."""
        count = len(self._text) - self._text.null_count
        rows = np.arange(min(count, SAMPLE))
        if count > SAMPLE:  # at uneven steps, which no pattern in the rows can match
            rows = np.unique((rows * 0.6180339887 % 1 * count).astype(int))
        gaps = np.flatnonzero(self.missing)
        rows += np.searchsorted(gaps - np.arange(len(gaps)), rows, side="right")
        return [self[row] for row in rows.tolist()]

    @cached_property
    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """The different texts, with "" for missing cells, and each row's index into them."""
        chunks = pc.dictionary_encode(self._text, null_encoding="encode").chunks
        codes = np.concatenate([_values(chunk.indices, np.int32) for chunk in chunks])
        return [text or "" for text in chunks[-1].dictionary.to_pylist()], codes

    def numbers(self, rows: slice, notation: Notation, locate: Callable[[int], str]) -> Floats:
        """Correctly rounded values; NaN where missing. `locate` names a row in an error."""
        text = pa.concat_arrays(self._text[rows].chunks)
        values = _plain_numbers(text, self.missing[rows], notation.decimal)
        if values is not None:
            return values
        values = np.full(len(text), np.nan)  # there is a rarer notation here, or a fault to name
        for k, cell in enumerate(text.to_pylist()):
            try:
                if cell is not None:
                    values[k] = notation.read(cell)
            except ValueError as error:
                raise ValueError(f"{locate(rows.start + k)}: {error}") from None
        return values


def _plain_numbers(text: pa.Array, missing: NDArray[np.bool_], mark: str | None) -> Floats | None:
    if mark != ".":
        valid, offsets, characters = text.buffers()
        characters = pa.py_buffer(characters.to_pybytes().translate(_TO_POINTS[mark]))
        text = pa.Array.from_buffers(pa.string(), len(text), [valid, offsets, characters])
    try:
        values = _values(text.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return None
    if not (np.isfinite(values) | missing).all():
        return None
    return np.where(missing, np.nan, values) if text.null_count else values


# pa.array and to_numpy import pandas wherever it is installed, which would double the start-up
# time. So arrays cross between NumPy and Arrow as bare buffers.


def _values(array: pa.Array, dtype: type) -> NDArray:
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array)]


def _strings(texts: Sequence[str]) -> pa.Array:
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer("".join(texts).encode("ascii"))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
