"""One column of cells, held and converted by Arrow."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.tables.lines import spread
from fastbp.tables.notation import PLACEHOLDER

SAMPLE = 300  # a column is judged from this many cells, spread over its length
# Arrow reads only decimal points. A point that must not count as one becomes a comma, and so fails.
_TO_POINTS = {",": bytes.maketrans(b",.", b".,"), None: bytes.maketrans(b".", b",")}


class Cells:
    """A column's text, without the spaces round each cell.

    A large table's plain numbers are converted as the file is split. They are then in `values`,
    with NaN for gaps, and the text is fetched only if something asks for it.
    """

    def __init__(self, fetch: Callable[[], pa.ChunkedArray], values: Floats | None = None) -> None:
        self._fetch, self.values = fetch, values

    @classmethod
    def of(cls, chunks: list[pa.Array]) -> "Cells":
        return cls(lambda: pa.chunked_array(chunks, pa.string()))

    @cached_property
    def text(self) -> pa.ChunkedArray:
        return self._fetch()

    def __getitem__(self, row: int) -> str:
        return self.text[row].as_py()

    def texts(self, rows: slice) -> list[str]:
        return self.text[rows].to_pylist()

    def where(self, keep: NDArray[np.bool_]) -> "Cells":
        """The text of these rows."""
        bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
        mask = pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits])
        return Cells(lambda: self.text.filter(mask))

    @property
    def empty(self) -> NDArray[np.bool_]:
        if self.values is not None:
            return np.isnan(self.values)
        return to_numpy(pc.binary_length(self.text), np.int32) == 0

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are not empty, in the file's order."""
        if len(self.text) <= SAMPLE:
            return list(filter(None, self.text.to_pylist()))
        rows: list[int] = spread(np.flatnonzero(~self.empty), SAMPLE)
        return [self[row] for row in rows]

    @cached_property
    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """The different texts in the order of their first use, and each row's index into them."""
        chunks = pc.dictionary_encode(self.text).chunks
        codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]), np.int32)
        return chunks[-1].dictionary.to_pylist(), codes

    def floats(self, decimal: str | None, missing: Sequence[str]) -> Floats | None:
        if self.values is not None:
            return self.values
        # A word in the first rows spares the search through all the others.
        if floats_of(self.text[:SAMPLE], decimal, missing) is None:
            return None
        return floats_of(self.text, decimal, missing)


def floats_of(text: pa.ChunkedArray, decimal: str | None, missing: Sequence[str]) -> Floats | None:
    """Correctly rounded values, or None unless every cell is a plain number or a gap.

    With no `decimal` mark, only whole numbers are plain.
    """
    if (values := _converted(text, decimal)) is None:
        gaps = pc.match_substring_regex(text, PLACEHOLDER)
        gaps = pc.or_(gaps, pc.is_in(text, value_set=strings(missing)))
        values = _converted(pc.if_else(gaps, strings(["nan"])[0], text), decimal)
    return None if values is None or np.isinf(values).any() else values


def _converted(text: pa.ChunkedArray, decimal: str | None) -> Floats | None:
    chunks = []
    for chunk in text.chunks:
        if decimal != ".":
            valid, offsets, characters = chunk.buffers()
            characters = pa.py_buffer(characters.to_pybytes().translate(_TO_POINTS[decimal]))
            buffers = [valid, offsets, characters]
            chunk = pa.Array.from_buffers(pa.string(), len(chunk), buffers, offset=chunk.offset)
        try:
            chunks.append(chunk.cast(pa.float64()))
        except pa.ArrowInvalid:
            return None
    return to_numpy(pa.chunked_array(chunks), np.float64)


# pa.array and Arrow's to_numpy import pandas wherever it is installed, which would double the
# start-up time. So arrays cross between NumPy and Arrow as bare buffers.


def to_numpy(array: pa.ChunkedArray, dtype: type) -> NDArray:
    """A copy of an array that has no nulls."""
    return np.concatenate(
        [np.frombuffer(c.buffers()[1], dtype)[c.offset : c.offset + len(c)] for c in array.chunks]
    )


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = list(map(str.encode, texts))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
