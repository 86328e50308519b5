"""Kernels over tokens: weigh their candidate tags, combine sense votes, and match phrases."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask
from .compiling import U, compiled, inlined, without_refcounts
from .hashing import hash_one_pair
from .indexing import interpolation_search


class PhraseTokens(NamedTuple):
    """The tokens of a text, in the form that `match_multiword_phrases` reads."""

    type: Ints  # (tokens,)
    key: Ints  # (types,) the hash of each type's spelling
    goes_on: Mask  # (tokens + 1,) false at the start of each sentence, and after the last
    joins: Mask  # (tokens,) true for a token that is skipped inside a phrase
    hyphenated: Mask  # (tokens,) added to the token's hash, so that "GPT-4" can differ from "GPT 4"


class FilteredHashes(NamedTuple):
    """Sorted hashes with a Bloom filter, which rejects most absent hashes faster than a search would."""

    keys: Ints  # (hashes,)
    bloom: Ints  # a power of two of 64-bit words; a hash sets three bits of one word


@compiled
def agreed_senses(vote_sentence: Ints, sense: Ints, sense_group: Ints, sentence: Ints, group: Ints, out: Ints) -> None:
    """Set `out` to the sense on which all votes for each occurrence's word in its sentence agree, or else to -1.

    `vote_sentence` and `sense` are per vote, and `sentence` and `group` per occurrence; both are sorted by sentence. A
    group is a lemma with its part of speech. `sense_group` maps each sense to its group, and is sorted too.
    """
    last_sentence = np.full(sense_group[-1] + 1, -1, np.int32)
    agreed = np.empty(sense_group[-1] + 1, np.int32)
    vote = 0
    for occurrence in range(len(out)):
        while vote < len(sense) and vote_sentence[vote] <= sentence[occurrence]:
            voted_group = U(sense_group[U(sense[vote])])
            disputed = last_sentence[voted_group] == vote_sentence[vote] and agreed[voted_group] != sense[vote]
            last_sentence[voted_group] = vote_sentence[vote]
            agreed[voted_group] = -1 if disputed else sense[vote]
            vote += 1
        has_votes = last_sentence[U(group[occurrence])] == sentence[occurrence]
        out[occurrence] = agreed[U(group[occurrence])] if has_votes else -1


@compiled
def weigh_readings(form: Ints, classes: Ints, tags: Ints, prior: Floats, lift: Floats, out: Floats) -> None:
    """Score each token's candidate parts of speech ("readings"): the prior times a factor from each context cue.

    `out` is (tokens, readings), and `form` has each token's word form. `tags` and `prior` are (forms, readings), each
    cue's value `classes` is (cues, tokens), and the factors `lift` are (cues, classes, tags).
    """
    for token in range(len(out)):
        for reading in range(out.shape[1]):
            weight = np.float32(1)
            tag = U(tags[U(form[token]), reading])
            for cue in range(len(classes)):
                weight *= lift[cue, U(classes[cue, token]), tag]
            out[token, reading] = weight * prior[U(form[token]), reading]


@inlined
def _bloom_bits(key: int) -> int:
    return U(1) << (key >> U(58)) | U(1) << (key >> U(52) & U(63)) | U(1) << (key >> U(46) & U(63))  # type: ignore[return-value]


@without_refcounts
def fill_bloom_filter(keys: Ints, bloom: Ints) -> None:
    """Add the hashes `keys` to a Bloom filter, whose length in 64-bit words is a power of two."""
    for key in keys:
        bloom[key & U(len(bloom) - 1)] |= _bloom_bits(key)


@inlined
def _may_contain(bloom: Ints, key: int) -> bool:
    return bloom[key & U(len(bloom) - 1)] & _bloom_bits(key) == _bloom_bits(key)


@without_refcounts
def match_multiword_phrases(
    starts: Ints, text: PhraseTokens, phrases: FilteredHashes, prefixes: FilteredHashes, out: Ints
) -> int:
    """Find the phrases of two or more tokens that begin at `starts`, by a rolling hash within each sentence.

    Write each match's start, stop and phrase index as a row of `out`. Return the number of matches, which may be more
    than `out` has room for. `prefixes` has the hash of every proper prefix of a phrase.
    """
    count = 0
    for start in starts:
        rolling_hash = text.key[U(text.type[U(start)])]
        stop = U(start + 1)
        while text.goes_on[stop]:
            stop += U(text.joins[stop])
            rolling_hash = hash_one_pair(rolling_hash, text.key[U(text.type[stop])] + U(text.hyphenated[stop]))
            stop += U(1)
            may_match = _may_contain(phrases.bloom, rolling_hash)
            number = interpolation_search(phrases.keys, rolling_hash) if may_match else -1
            if number >= 0:
                if count < len(out):
                    out[count, 0] = start
                    out[count, 1] = np.int64(stop)
                    out[count, 2] = number
                count += 1
            if not _may_contain(prefixes.bloom, rolling_hash) or interpolation_search(prefixes.keys, rolling_hash) < 0:
                break
    return count
