"""The compiled loop that splits a large table's lines, and converts its plain numbers on the way.

Arrow's own CSV reader takes longer than `pandas.read_csv` before any sample has been made. This
loop takes only the easy cases. A number that it cannot round with certainty is handed on as text,
and at a line that it cannot split it gives up.

Every scan stops at a line end, and the text ends with one, so no index leaves the text.
"""

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import Kernel

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int32]

TAB, LINE_END, RETURN, SPACE, PLUS, MINUS, ZERO, NINE, UPPER_E, LOWER_E = b"\t\n\r +-09Ee"
AS_TEXT = -1  # the slot of a column that is not converted
NO_MARK = -1  # the decimal mark of a table in which only whole numbers are plain
EXACT_POWERS = np.array([float(10**k) for k in range(23)])  # those that float64 holds exactly
EXACT_DIGITS = np.uint64(2**53)
MOST_DIGITS = np.uint64(10**18)  # below this, 64 bits have room for another digit
TEN, LOW_BITS = np.uint64(10), np.uint64(2047)


@Kernel
def scan(
    data: Bytes,
    separator: int,
    quote: int,
    decimal: int,
    slots: Indices,
    values: Floats,
    first_row: int,
    widths: Indices,
    text: Bytes,
    text_ends: Indices,
) -> bool:
    """Split `data` into a row for each of `widths`, and say whether that was possible.

    Column k's numbers go to `values[slots[k], first_row:]`. A cell that is not converted leaves NaN
    there and is appended to `text`; `text_ends` gets the length of that after every cell. `widths`
    gets the number of cells in each row, or 0 for a blank one.
    """
    at, length = 0, 0
    for row in range(len(widths)):
        width, has_number, has_ended, length_before = 0, False, False, length
        for column, slot in enumerate(slots):
            value = np.nan
            if not has_ended:
                at = _after_padding(data, at, separator)
                if slot != AS_TEXT:
                    value, at = _number_cell(data, at, separator, decimal)
                if np.isnan(value):
                    at, length = _copy_cell(data, at, separator, quote, text, length)
                    if at < 0:
                        return False
                else:
                    has_number = True
                at, has_ended = _next_cell(data, at, separator)
                width += 1
            if slot != AS_TEXT:
                values[slot, first_row + row] = value
            text_ends[row * len(slots) + column] = length
        if not has_ended:  # the row has too many cells
            return False
        widths[row] = width if has_number or length > length_before else 0
    return True


@njit
def _byte(data: Bytes, at: int) -> int:
    """With an unsigned index, Numba does not test whether it counts from the end."""
    return int(np.int64(data[np.uint64(at)]))


@njit
def _ends_cell(byte: int, separator: int) -> bool:
    return byte in (separator, LINE_END) or (separator == SPACE and byte == TAB)


@njit
def _after_padding(data: Bytes, at: int, separator: int) -> int:
    while (
        _byte(data, at) == SPACE
        or _byte(data, at) == RETURN
        or (separator == SPACE and _byte(data, at) == TAB)
    ):
        at += 1
    return at


@njit
def _next_cell(data: Bytes, end: int, separator: int) -> tuple[int, bool]:
    """Where the next cell starts, and whether that is on the next line."""
    if separator == SPACE or _byte(data, end) == RETURN:
        end = _after_padding(data, end, separator)
    has_ended = _byte(data, end) == LINE_END
    return end + int(has_ended or separator != SPACE), has_ended


@njit
def _number_cell(data: Bytes, start: int, separator: int, decimal: int) -> tuple[float, int]:
    """The cell's value and its end; or NaN and its start, if it is not just a plain number."""
    value, end = _number(data, start, decimal)
    is_whole_cell = _ends_cell(_byte(data, end), separator) or _byte(data, end) == RETURN
    return (value, end) if is_whole_cell and not np.isnan(value) else (np.nan, start)


@njit
def _copy_cell(
    data: Bytes, at: int, separator: int, quote: int, text: Bytes, length: int
) -> tuple[int, int]:
    """Where the cell ends, or -1 if it spans lines; and the new length of `text`."""
    is_quoted = _byte(data, at) == quote
    if is_quoted:
        at += 1
    while _byte(data, at) != LINE_END and (is_quoted or not _ends_cell(_byte(data, at), separator)):
        if is_quoted and _byte(data, at) == quote:
            at += 1
            is_quoted = _byte(data, at) == quote  # a doubled quote stands for one
            if not is_quoted:
                continue
        if _byte(data, at) != RETURN:
            text[length] = _byte(data, at)
            length += 1
        at += 1
    return -1 if is_quoted else at, length


@njit
def _number(data: Bytes, at: int, decimal: int) -> tuple[float, int]:
    """The number that starts here, or NaN; and where it ends."""
    is_negative = _byte(data, at) == MINUS
    start = at + int(is_negative)
    digits, at = _more_digits(data, start, np.uint64(0))
    count, power = at - start, 0
    if _byte(data, at) == decimal:
        start = at + 1
        digits, at = _more_digits(data, start, digits)
        count, power = count + at - start, start - at
    if _byte(data, at) == LOWER_E or _byte(data, at) == UPPER_E:
        sign = _byte(data, at + 1)
        start = at + 1 + int(sign == PLUS or sign == MINUS)  # noqa: SIM109
        exponent, at = _more_digits(data, start, np.uint64(0))
        if not 1 <= at - start <= 3:
            return np.nan, at
        power += -int(np.int64(exponent)) if sign == MINUS else int(np.int64(exponent))
    value = _rounded(digits, power) if count else np.nan
    return value * (1.0 - 2.0 * is_negative), at


@njit
def _more_digits(data: Bytes, at: int, digits: np.uint64) -> tuple[np.uint64, int]:
    """It stops at a digit that does not fit. The cell is then seen not to have ended."""
    while ZERO <= _byte(data, at) <= NINE and digits < MOST_DIGITS:
        digits = TEN * digits + np.uint64(_byte(data, at) - ZERO)
        at += 1
    return digits, at


@njit
def _rounded(digits: np.uint64, power: int) -> float:
    """digits × 10^power, correctly rounded, or NaN where that takes longer arithmetic."""
    if abs(power) >= len(EXACT_POWERS):
        return np.nan
    scale = EXACT_POWERS[abs(power)]
    if digits <= EXACT_DIGITS:  # both are exact, so there is only one rounding
        return float(digits) * scale if power > 0 else float(digits) / scale
    if power > 0:
        return np.nan
    # The digits are the sum of two exact parts. Divide roughly, then divide what remains.
    high, low = float(digits & ~LOW_BITS), float(digits & LOW_BITS)
    quotient = (high + low) / scale
    product, product_error = _exact_product(quotient, scale)
    correction = (high - product + low - product_error) / scale
    # The correction is good to 15 digits. If its twelfth could change the result, it is a tie.
    one, other = quotient + correction * (1 - 1e-12), quotient + correction * (1 + 1e-12)
    return one if one == other else np.nan


@njit
def _exact_product(a: float, b: float) -> tuple[float, float]:
    """a × b as a rounded product and its error, by Dekker's method."""
    a_high, b_high = _upper_half(a), _upper_half(b)
    a_low, b_low = a - a_high, b - b_high
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


@njit
def _upper_half(value: float) -> float:
    """The value rounded to 26 bits, so that a product of two such halves is exact."""
    scaled = value * (2.0**27 + 1)
    return scaled - (scaled - value)
