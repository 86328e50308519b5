"""Citation marks after a full stop: [3], [4, 5], [citation needed], and numbers that are or were superscripts."""

import re

import numpy as np

from ..core.arrays import Array
from .spelling import Spelling
from .tokens import Tokens

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹†‡*"
_NUMBERS = "[0-9]{1,3}(?:(?:, ?|-|\N{EN DASH})[0-9]{1,3}){0,9}"
_MARKS = re.compile(
    rf"(?:\[[^][\n]{{1,40}}\](?::\d+)?|\({_NUMBERS}\)|<sup>[^<]{{1,40}}</sup>|(?:{'|'.join(map(re.escape, _RAISED))}),?"
    rf"|(?<=[^\W\d]{{3}}[.!?]){_NUMBERS}){{1,20}}(?=\s)".encode()
)


def past_citations(data: Array, tokens: Tokens, spelling: Spelling, following: Array) -> Array:
    """Move each of these tokens, which follow a sentence's last mark, past the citation marks that start there."""
    starts = spelling.among(["[", "(", "<", "†", "‡", "*", *"0123456789"]) | spelling.digit  # "²" is folded to "2"
    rows = np.flatnonzero(starts[tokens.type[following]] & tokens.attached(following))
    ends = [
        match.end() if (match := _MARKS.match(data.data, at)) else at for at in tokens.start[following[rows]].tolist()
    ]
    following = following.copy()
    following[rows] = np.searchsorted(tokens.start, np.array(ends, np.int32)).clip(max=len(tokens) - 1)
    return following
