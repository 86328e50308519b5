"""Count, in one scored text, the statistics that the next round learns from."""

import numpy as np

from ...core.hashing import hash_pair, mix
from ...terminology.terminology import Terminology
from .context_features import word_lifts
from .document_features import DocumentConcepts
from .scoring import DEFINED_OTHERWISE, ScoredText
from .statistics import CorpusStatistics, KeyedSums

_FEW_MENTIONS = 100  # with so many, the words beside mentions are half known


def _case_statistics(scored: ScoredText) -> CorpusStatistics:
    """Count the capitals of all matches, however unlikely. Where capitals tell nothing, none is counted."""
    words = scored.words
    text = words.text
    if text.language.capitalises_nouns:
        return CorpusStatistics()
    surfaces = scored.surfaces
    keys = surfaces.keys
    start = scored.matches.spans.start
    is_telling = ~text.initial[start] & text.cased[text.document[start]]
    counts = np.bincount(surfaces.of_match, is_telling, len(surfaces.bag)) * ~keys.is_acronym
    is_ordinary = (keys.words == 1) & (words.trait(words.wordnet.commonness, surfaces.last_type, 0) > 0)
    is_ordinary |= text.spelling.among(sorted(text.language.words.not_context))[surfaces.last_type]
    is_clear = scored.is_listed & ~is_ordinary & (counts > 0)
    return CorpusStatistics(
        in_lower_case=KeyedSums.of(keys.ordered, counts * ~keys.is_capitalised),
        capitalised=KeyedSums.of(keys.ordered, counts * keys.is_capitalised),
        clear_names=int(is_clear.sum()),
        clear_names_capitalised=int((is_clear & keys.is_capitalised & text.spelling.upper[surfaces.last_type]).sum()),
    )


def count_statistics(scored: ScoredText, terminology: Terminology, earlier: CorpusStatistics) -> CorpusStatistics:
    """Count a text that was scored with the `earlier` statistics.

    The words beside mentions are counted only at names of several words, which are seldom false. They then tell which
    single words stand where mentions do.
    """
    text = scored.words.text
    candidates = scored.candidates
    form = candidates.form
    probability = candidates.probabilities(scored.log_odds)
    rows = DocumentConcepts.of(candidates, probability, terminology)
    is_phrase = candidates.stop - candidates.start > 1
    beside = np.append(hash_pair(scored.neighbours.before.key, 0), hash_pair(scored.neighbours.after.key, 1))
    lift_before, lift_after = word_lifts(scored.neighbours, earlier)
    mentions = earlier.beside_mentions.grand_total / 2
    return _case_statistics(scored) + CorpusStatistics(
        matches=KeyedSums.of(form, np.ones(len(candidates))),
        after_capital=KeyedSums.of(form, scored.neighbours.after_capital),
        defined_otherwise=KeyedSums.of(form, scored.of_spans[DEFINED_OTHERWISE]),
        lift_before=KeyedSums.of(form, lift_before),
        lift_after=KeyedSums.of(form, lift_after),
        lifts_known=KeyedSums.of(form, np.full(len(form), mentions / (mentions + _FEW_MENTIONS))),
        documents_below=rows.sums_by_parent(mix(rows.parent)),
        beside_mentions=KeyedSums.of(beside, np.tile(candidates.sums(probability) * is_phrase, 2)),
        words=KeyedSums.of(text.spelling.key, np.bincount(text.tokens.type, minlength=len(text.spelling.key))),
    )
