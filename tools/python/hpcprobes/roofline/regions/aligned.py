"""Reads the numbers of many rows at once, where they stand just as the library puts them."""

from typing import List, Tuple

import numpy as np
from numpy.typing import NDArray

# Where the numbers start and end in a line. Each has a space before it.
START, END = 16, 78
_FIELDS = ((17, 33), (34, 50), (51, 67), (68, END))
_POWERS = 10 ** np.arange(15, -1, -1, dtype=np.int64)


def read_numbers(lines: List[bytes]) -> Tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """Four numbers for each line, and whether the line is laid out so that they mean anything."""
    text = np.array(lines, f"S{END + 1}").view(np.uint8).reshape(len(lines), END + 1)
    is_space = text[:, START:] == ord(" ")
    is_digit = text[:, START:] - np.uint8(ord("0")) < 10
    is_last = np.isin(np.arange(START, END), [end - 1 for _, end in _FIELDS])
    ends_number = is_digit[:, :-1] & is_space[:, 1:]
    is_aligned = ((is_digit | is_space).all(axis=1) & (ends_number == is_last).all(axis=1)
                  & is_space[:, 0])
    # The low four bits of a digit are its value, and those of a space are 0.
    numbers = [np.einsum("ij,j", text[:, start:end] & 15, _POWERS[start - end:])
               for start, end in _FIELDS]
    return np.column_stack(numbers).astype(np.uint64), is_aligned
