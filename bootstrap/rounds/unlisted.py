"""Name the uses that fit no sense, so that the user can add one for them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..analysis.keywords import keywords_of_senses
from ..evidence.model_parts import LEXICON, WORD_STATISTICS
from ..run.findings import WithheldWord
from ..tagging.model import Model

_KEYWORDS = 5
_SIDE = 150  # characters


def with_keywords(withheld: Sequence[WithheldWord], lines: pa.Table, model: Model) -> list[WithheldWord]:
    """The words with what tells their unlisted uses from their others.

    `lines` has the `text`, `start` and `end` of some uses, their `word` as a place in `withheld`, and `is_unlisted`.
    """
    spans = zip(*(lines[name].to_pylist() for name in ("text", "start", "end")), strict=True)
    sides = [(text[:start][-_SIDE:], text[start:end], text[end : end + _SIDE]) for text, start, end in spans]
    kind = 2 * lines["word"].to_numpy() + lines["is_unlisted"].to_numpy()
    words = np.repeat(np.arange(len(withheld)), 2)
    vectors = model.load(WORD_STATISTICS).vectors
    keywords = keywords_of_senses(sides, kind, words, model.load(LEXICON), vectors, _KEYWORDS)
    return [replace(word, keywords=own) for word, own in zip(withheld, keywords[1::2], strict=True)]
