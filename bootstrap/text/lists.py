"""The markers of lists: bullets, and the likes of "1.", "b)" and "(iv)"."""

import numpy as np

from ..core.arrays import Array, distinct
from .spelling import Spelling
from .tokens import Tokens

_BULLETS = "•◦▪▫■□●○‣⁃·►▸➤✓✔"
_DASHES = "-*+\N{EN DASH}—"  # these may also start a line of wrapped prose
_ROMAN = [tens + ones for tens in ("", "x") for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")]
_NEAR = 6  # lines from one item to the next


def marker_lengths(tokens: Tokens, spelling: Spelling, first: Array) -> Array:
    """The number of tokens in what looks like a marker at each of these places, or 0."""
    one, two, three = (tokens.type.take(first + step, mode="clip") for step in range(3))
    counter = spelling.among(_ROMAN) | spelling.digit & (spelling.length < 3) | spelling.letter & (spelling.length == 1)
    bracket = spelling.among(")")
    dot = spelling.among(".")
    is_initial = spelling.upper[one] & dot[two] & (spelling.length[one] == 1)  # "J. Smith"
    shapes = (
        spelling.among(_BULLETS + _DASHES)[one],
        counter[one] & (bracket | dot)[two] & tokens.attached(first + 1) & ~is_initial,
        spelling.among("(")[one] & counter[two] & bracket[three],
    )
    length = np.select(shapes, [1, 2, 3])
    return length * ((first + length < len(tokens)) & ~tokens.attached(first + length))


def list_markers(
    tokens: Tokens, spelling: Spelling, lines: Array, document_offsets: Array, opens: Array
) -> tuple[Array, Array]:
    """The first token of each marker, and one past its last. `lines` are the tokens that start a line.

    Wrapped prose can put the like at the start of a line too. So unless a marker is a bullet, or stands where `opens`
    has a sentence start already, it needs another of its kind nearby.
    """
    lines = distinct(np.concatenate([lines, document_offsets]))[:-1]
    length = marker_lengths(tokens, spelling, lines)
    line = np.flatnonzero(length)
    first = lines[line]
    stop = lines[line] + length[line]
    document = np.searchsorted(document_offsets, first, side="right")
    kind = tokens.type[stop - 1]
    paired = np.zeros(len(line), bool)
    for step in (1, 2):  # an item may have one of its own
        alike = (kind[step:] == kind[:-step]) & (document[step:] == document[:-step])
        alike &= line[step:] - line[:-step] <= _NEAR
        paired[step:] |= alike
        paired[:-step] |= alike
    kept = paired | opens[first] | spelling.among(_BULLETS)[kind]
    return first[kept], stop[kept]
