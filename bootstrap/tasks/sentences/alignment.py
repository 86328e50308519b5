"""Compare two texts by their word vectors: each word meets its nearest in the other text."""

import numpy as np

from ...analysis.lexicon import Lexicon, context_words
from ...analysis.vectors import WordVectors
from ...core.arrays import Array
from ...text.prepared import Prepared

_LONGEST = 1000  # tokens of each text
# Weights, on the scale of the vectors' IDF.
_FUNCTION_WORD = 0.7
_RARE_WORD = 4.0
_NEAR = (0.4, 0.6, 0.8)  # cosines
_MEASURES = 4 + len(_NEAR)


def word_weights(text: Prepared, lexicon: Lexicon, vectors: WordVectors) -> Array:
    """How much each token says: its IDF, and nothing for punctuation."""
    spelling = text.spelling
    _, useful = context_words(text, lexicon, lexicon.forms_of(text))
    weights = np.select([useful | spelling.digit, spelling.letter], [_RARE_WORD, _FUNCTION_WORD])[text.tokens.type]
    word, token = vectors.words(text, lexicon)
    weights[token] = vectors.idf[word]
    return weights.astype(np.float32)


def align(text: Prepared, words: Array, weights: Array, pairs: Array) -> tuple[Array, Array]:
    """For (2, pairs) documents: (pairs, measures, 2) how well each side's words are matched, and
    (2, pairs, dimensions) the sum of its words, each counting by how much of it is left unmatched."""
    measures = np.zeros((pairs.shape[1], _MEASURES, 2), np.float32)
    left_over = np.zeros((2, pairs.shape[1], words.shape[1]), np.float32)
    offsets = text.document_offsets
    unknown = np.count_nonzero(words, axis=1) == 0
    keys = text.tokens.each(text.spelling.key)
    for row, documents in enumerate(pairs.T.tolist()):
        tokens = [
            offsets[document] + np.flatnonzero(weights[offsets[document] : offsets[document + 1]])[:_LONGEST]
            for document in documents
        ]
        if not (len(tokens[0]) and len(tokens[1])):
            continue
        cosines = words[tokens[0]] @ words[tokens[1]].T
        cosines[(keys[tokens[0], None] == keys[tokens[1]]) & unknown[tokens[1]]] = 1
        for side, own in enumerate(tokens):
            best = cosines.max(axis=1 - side)
            weight = weights[own]
            missed = weight * np.maximum(1 - best, 0)
            far = [np.sqrt(weight @ (best < near)) for near in _NEAR]
            measures[row, :, side] = best.mean(), missed.sum() / weight.sum(), missed.sum() ** 0.5, missed.max(), *far
            left_over[side, row] = missed @ words[own]
    return measures, left_over
