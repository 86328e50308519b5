"""With an encoder: find the phrases of a corpus that are close to a name, and that match none.

Each distinct phrase is encoded once. The close ones join the index as wordings, so tagging needs no encoder.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.hashing import mix
from ...core.kernels.indexing import find_hashes
from ...core.reporter import Reporter, Silent
from ...evidence.encoder.network import Network, Passage, PassageCache
from ...terminology.terminology import NameScope, Terminology
from ...text.prepared import Prepared
from .index import NameIndex
from .scoring import MatchScorer
from .variants import Variant, Wording

MAX_PHRASES = 40_000  # the commonest are searched
_MAX_WORDS = 4
_MIN_SIMILARITY = 0.85  # a cosine. Chosen, with MiniLM, on the dev and train files of phenotypes and diseases.
_BLOCK = 2048  # phrases or names that are encoded, or compared, at a time


def count_phrases(text: Prepared, index: NameIndex) -> Counter[str]:
    """Count a text's commonest runs of two to four content words, at most one of which is in no name.

    Function words such as "of" may stand inside a run, and no mark may.
    """
    words = index.vocabulary.read(text)
    tokens = words.word_tokens
    token_type = text.tokens.type
    is_content = words.is_content[token_type[tokens]]
    is_unknown = (find_hashes(index.stems, mix(words.keys.stem)) < 0)[token_type[tokens]]
    marks_before = np.cumsum(~text.spelling.letter[token_type])
    data = text.data.tobytes()
    counts = Counter[str]()
    first = np.flatnonzero(is_content)
    unknown = is_unknown[first].astype(np.int64)
    for step in range(1, _MAX_WORDS):
        last = np.minimum(first + step, len(tokens) - 1)
        unknown = unknown + is_unknown[last]
        goes_on = (last == first + step) & is_content[last] & (unknown <= 1)
        goes_on &= marks_before[tokens[first]] == marks_before[tokens[last]]
        goes_on &= text.sentence[tokens[first]] == text.sentence[tokens[last]]
        first = first[goes_on]
        unknown = unknown[goes_on]
        spans = zip(
            text.tokens.start[tokens[first]].tolist(), text.tokens.end[tokens[first + step]].tolist(), strict=True
        )
        counts.update(" ".join(data[start:end].decode().lower().split()) for start, end in spans)
    return commonest(counts)


def commonest(counts: Counter[str]) -> Counter[str]:
    """Keep the `MAX_PHRASES` commonest phrases; of equals, the shorter."""
    ranked = sorted(counts, key=lambda phrase: (-counts[phrase], phrase.count(" "), phrase))
    return Counter({phrase: counts[phrase] for phrase in ranked[:MAX_PHRASES]})


def _nearest_names(
    vectors: Floats, terminology: Terminology, network: Network, reporter: Reporter
) -> tuple[Ints, Floats]:
    """Return the exact name that is nearest to each of some unit vectors, and its cosine."""
    names = np.flatnonzero(terminology.scope <= NameScope.EXACT)
    cache = PassageCache(network, Silent())
    nearest = np.zeros(len(vectors), np.int64)
    cosine = np.full(len(vectors), -1, np.float32)
    with reporter.stage("Encoding the names", len(names)) as advance:
        for start in range(0, len(names), _BLOCK):
            block = names[start : start + _BLOCK]
            passages = [Passage(name.lower()) for name in terminology.name.take(block).to_pylist()]
            similarity = vectors @ cache.embed(passages)[:, 0].astype(np.float32).T
            best = similarity.argmax(axis=1)
            highest = similarity[np.arange(len(vectors)), best]
            nearest = np.where(highest > cosine, block[best], nearest)
            cosine = np.maximum(highest, cosine)
            advance(start + len(block))
    return nearest, cosine


def similar_wordings(
    phrases: Sequence[str], scorer: MatchScorer, network: Network, reporter: Reporter
) -> list[Wording]:
    """Return the phrases that are close to a name, each with its cosine as its strength.

    A phrase that matches some name is left out, and so is one that only adds words to a name of its nearest concept.
    """
    phrases = [phrase for phrase, named in zip(phrases, scorer.concepts_named(phrases), strict=True) if not named]
    if not phrases:
        return []
    blocks = []
    with reporter.stage("Encoding phrases", len(phrases)) as advance:
        for start in range(0, len(phrases), _BLOCK):
            blocks.append(network.embed(list(map(Passage, phrases[start : start + _BLOCK]))).passages)
            advance(start + len(blocks[-1]))
    name, cosine = _nearest_names(np.vstack(blocks), scorer.terminology, network, reporter)
    close = np.flatnonzero(cosine >= _MIN_SIMILARITY).tolist()
    inside = scorer.concepts_named([phrases[row] for row in close], in_part=True)
    return [
        Wording(phrases[row], int(name[row]), Variant.SIMILAR, round(float(cosine[row]), 3))
        for row, concepts in zip(close, inside, strict=True)
        if scorer.terminology.name_concept[name[row]] not in concepts
    ]
