"""Every written form of every WordNet lemma, with what it may be and how likely that is."""

import re
from dataclasses import dataclass

import numpy as np

from bootstrap.arrays import Array, run_offsets
from bootstrap.hashing import hash_strings
from bootstrap.text import english
from bootstrap.text.inflection import Inflector, Tag
from bootstrap.text.phrases import Phrases
from bootstrap.wordnet.database import NOUN, POS, VERB, WordNet

# A form has one reading for each part of speech, and a last one as a word of a closed class.
CLOSED_READING = len(POS)
READINGS = CLOSED_READING + 1

# The rough share of a lemma's uses that each inflection has.
_SHARES = {
    Tag.NOUN: 0.73,
    Tag.PLURAL: 0.27,
    Tag.VERB: 0.33,
    Tag.VERB_S: 0.1,
    Tag.VERB_ED: 0.4,
    Tag.VERB_ING: 0.17,
    Tag.ADJECTIVE: 1.0,
    Tag.COMPARED: 0.02,
    Tag.ADVERB: 1.0,
}
# Added to an entry's count for each of its senses. Chosen on semeval2007 and semeval2015.
_UNSEEN = 0.4
_MOSTLY_CLOSED = {
    Tag.MODAL: english.MOSTLY_MODAL,
    Tag.PREPOSITION: english.MOSTLY_PREPOSITION,
    Tag.DETERMINER: english.MOSTLY_DETERMINER,
}


@dataclass(frozen=True)
class Lexicon:
    forms: Phrases
    entry: Array  # (forms, READINGS) a WordNet entry, or -1
    tag: Array  # (forms, READINGS)
    prior: Array  # (forms, READINGS) sums to one
    word: Array  # (forms,) the hash of the likeliest lemma, which stands for the form in contexts


def _is_unit(lemma: str, pos: int, count: int) -> bool:
    """Whether the lemma's words, side by side in a text, are most likely this lemma."""
    if lemma in english.CLOSED or len(lemma) == 1 or not re.search("[a-z]", lemma):
        return False
    words = re.split("[_-]", lemma)
    if len(words) == 1:
        return not re.fullmatch(r"\w+\.|\W.*|.*'s", lemma)  # "in." and "men's" are mostly something else
    closed = [word in english.CLOSED - english.FRAGMENTS for word in words]
    if pos == VERB:
        if words[0] == "be" or words[-1] in english.PRONOUNS:  # "was given a prize", "made it easy"
            return False
        if words[0] in ("have", "do") and words[-1] in english.NOT_CONTEXT:
            return False
        if words[-1] in ("to", "in") and len(words) == 2:  # "went to Rome" is not go_to, to attend
            return False
        return count > 1 or words[-1] in english.PARTICLES or words[-1] not in english.NOT_CONTEXT
    if all(closed) or (pos == NOUN and words[0] in english.DETERMINERS):
        return False
    if words[-1] in english.PREPOSITIONS and "_" in lemma:  # "used to cut", "a kind of bird"
        return False
    return count > 1 or not (closed[0] or closed[-1])


def build_lexicon(wordnet: WordNet) -> Lexicon:
    inflector = Inflector(wordnet)
    lemmas = wordnet.lemma.to_pylist()
    counts = np.add.reduceat(wordnet.count, wordnet.sense_offsets[:-1])
    written, entries, tags = zip(
        *(
            (form, entry, tag)
            for entry, (lemma, pos, count) in enumerate(zip(lemmas, wordnet.pos.tolist(), counts.tolist(), strict=True))
            if _is_unit(lemma, pos, count)
            for form, tag in inflector.forms(lemma, pos).items()
            if form not in english.CLOSED
        ),
        strict=True,
    )
    entry, tag = np.array(entries), np.array(tags)
    shares = np.array([_SHARES.get(each, 0) for each in Tag])[tag]
    shares[(tag == Tag.VERB) & np.array([inflector.also_past(form) for form in written])] += _SHARES[Tag.VERB_ED]
    weight = (counts + _UNSEEN * np.diff(wordnet.sense_offsets))[entry] * shares

    forms, form, _ = Phrases.build(list(written))
    reading = wordnet.pos[entry]
    order = np.lexsort((-weight, reading, form))
    best = order[run_offsets(form[order], reading[order])[:-1]]
    shape = (len(forms.keys), READINGS)
    form_entry, form_tag, prior = (np.full(shape, -1, np.int32), np.zeros(shape, np.int8), np.zeros(shape, np.float32))
    for table, values in ((form_entry, entry), (form_tag, tag), (prior, weight)):
        table[form[best], reading[best]] = values[best]
    prior /= prior.sum(axis=1, keepdims=True)
    word = hash_strings(wordnet.lemma)[form_entry[np.arange(len(prior)), prior.argmax(axis=1)]]

    for closed_tag, closed_shares in _MOSTLY_CLOSED.items():
        for spelling, share in closed_shares.items():
            rows = np.flatnonzero(forms.keys == hash_strings([spelling]))
            prior[rows] *= 1 - share
            prior[rows, CLOSED_READING], form_tag[rows, CLOSED_READING] = share, closed_tag
    return Lexicon(forms, form_entry, form_tag, prior, word)
