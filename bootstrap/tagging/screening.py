"""Pass over the text that has none of an inventory's words, by their spelling alone."""

import numpy as np

from ..analysis.lexicon import Lexicon
from ..core.arrays import Ints, Mask, find
from ..inventory.inventory import Inventory
from ..knowledge.database import KnowledgeBase
from ..text.languages import ENGLISH
from ..text.phrases import Phrases
from ..text.prepared import Prepared

_MAX_WORDS = 5000  # with more, nearly every sentence has one


def _wordnet_forms(inventory: Inventory, wordnet: KnowledgeBase, lexicon: Lexicon) -> list[Phrases]:
    """List the forms of an inventory of WordNet's entries, or nothing if the lexicon knows others too."""
    words = zip(inventory.lemma.to_pylist(), inventory.pos.tolist(), strict=True)
    forms = {form for lemma, pos in words for form in (lemma, *wordnet.forms(lemma, pos))}
    if forms.intersection(lexicon.language.words.clitics.values()):  # "'re" is a form of "be" too
        return []
    phrases = Phrases.build(sorted(forms), lexicon.language).phrases
    is_target = np.zeros(len(wordnet.pos) + 1, bool)  # the last is for no entry
    is_target[inventory.entry] = True
    in_lexicon = lexicon.forms.keys[is_target[lexicon.entry.ravel()].nonzero()[0] // lexicon.entry.shape[1]]
    return [phrases] if (find(phrases.keys, in_lexicon) >= 0).all() else []


def target_forms(inventory: Inventory, wordnet: KnowledgeBase, lexicon: Lexicon) -> list[Phrases]:
    """Return phrase sets with every spelling of an inventory's words, or none if all text has to be analysed.

    Another language's wordnet is not screened, since listing its forms would load a whole dictionary.
    """
    if len(inventory.lemma) > _MAX_WORDS:
        return []
    if inventory.custom:
        return [forms.phrases for forms in (inventory.inflected, inventory.exact) if len(forms.written)]
    return _wordnet_forms(inventory, wordnet, lexicon) if lexicon.language.code == ENGLISH.code else []


def sentences_around(text: Prepared, tokens: Ints) -> Mask | None:
    """Return a (tokens,) mask of the sentences that have these tokens, and of their neighbours; None if that is all."""
    offsets = text.sentence_offsets
    following = offsets.searchsorted(tokens, "right")
    is_chosen = np.zeros(len(offsets) + 1, bool)  # with room for a neighbour at each end
    for step in (-1, 0, 1):
        is_chosen[following + step] = True
    is_chosen = is_chosen[1:-1]
    return None if is_chosen.all() else is_chosen.repeat(offsets[1:] - offsets[:-1])
