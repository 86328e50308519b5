"""Link a user's definition to the WordNet sense that says the same, and so to its examples, relatives and count."""

from dataclasses import replace

import numpy as np

from ..core.matrices import unit_sparse_rows
from ..evidence.gloss_model import fit_gloss_model
from ..evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.inventory import OTHER
from ..inventory.table import SenseRow, by_word, from_senses
from ..text.prepared import prepare_texts
from .model import Model
from .other import unclaimed

# Of the sum of two cosines: between the senses' vectors, and between the words of their definitions. A wrong link
# costs much, so the best WordNet sense must also be clearly nearer to this definition than to the word's others.
# Chosen on four-words, senseval2 and the coarse corpus.
_SAME_SENSE = 0.9
_MARGIN = 0.3


def _can_link(sense: SenseRow) -> bool:
    return bool(sense.definition) and not (sense.members or sense.proper or sense.name == OTHER)


def with_links(senses: list[SenseRow], model: Model) -> list[SenseRow]:
    """The senses, of which those that are only defined may gain a `link`. `model` is WordNet's gloss model."""
    wordnet = model.load(WORDNET)
    words = by_word(senses)
    candidates = [unclaimed(own, wordnet) if any(map(_can_link, own)) else [] for own in words]
    compared = [
        sense
        for own, members in zip(words, candidates, strict=True)
        if members
        for sense in [*own, *(SenseRow(own[0].lemma, own[0].pos, "", members=(member,)) for member in members)]
    ]
    if not compared:
        return senses
    lexicon = model.load(LEXICON)
    vectors = model.load(WORD_STATISTICS).vectors
    meanings = fit_gloss_model(wordnet, lexicon, vectors, from_senses(compared, wordnet)).vectors
    definitions = [
        sense.definition if sense.name else str(wordnet.definition[wordnet.synset[sense.members[0]]])
        for sense in compared
    ]
    bags = unit_sparse_rows(vectors.bags(prepare_texts(definitions, lexicon.language), lexicon) * vectors.idf)
    first = 0
    for own, members in zip(words, candidates, strict=True):
        if not members:
            continue
        users = slice(first, first + len(own))
        theirs = slice(first + len(own), first + len(own) + len(members))
        alike = meanings[users] @ meanings[theirs].T + (bags[users] @ bags[theirs].T).toarray()
        first = theirs.stop
        for place, best in enumerate(alike.argmax(axis=1).tolist()):
            rival = np.delete(alike[:, best], place).max(initial=0)
            if _can_link(own[place]) and alike[place, best] >= max(_SAME_SENSE, rival + _MARGIN):
                own[place] = replace(own[place], link=members[best])
    return [sense for own in words for sense in own]
