"""The sense `other`: every use of a word that the inventory does not list."""

from dataclasses import replace

from ..evidence.gloss_model import fit_gloss_model
from ..evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.inventory import ANY_POS, OTHER
from ..inventory.table import SenseRow, by_word, from_senses
from ..knowledge.database import KnowledgeBase
from .model import Model

# A WordNet sense with this cosine to a user's description is taken for the same sense. Model-written
# definitions of sixteen words had 0.64 or more with their own WordNet sense, and 0.26 or less with unrelated ones.
_SAME_SENSE = 0.5


def unclaimed(senses: list[SenseRow], wordnet: KnowledgeBase) -> list[int]:
    """The word's WordNet senses that no row names."""
    lemma = senses[0].lemma
    pos = senses[0].pos
    claimed = {wordnet.synset[member] for sense in senses for member in sense.members}
    entries = [entry for entry in wordnet.entries(lemma) if pos in (ANY_POS, wordnet.pos[entry])]
    return [sense for entry in entries for sense in wordnet.senses(entry) if wordnet.synset[sense] not in claimed]


def _unlisted(words: list[list[SenseRow]], model: Model) -> list[tuple[int, ...]]:
    """For each word, the unclaimed WordNet senses that no row's description means either."""
    wordnet = model.load(WORDNET)
    described = [[sense for sense in senses if sense.name != OTHER and not sense.members] for senses in words]
    rest = [unclaimed(senses, wordnet) for senses in words]
    compared = [
        sense
        for own, members in zip(described, rest, strict=True)
        if own
        for sense in [*own, *(SenseRow(own[0].lemma, own[0].pos, "", members=(member,)) for member in members)]
    ]
    if compared:
        vectors = fit_gloss_model(
            wordnet, model.load(LEXICON), model.load(WORD_STATISTICS).vectors, from_senses(compared, wordnet)
        ).vectors
        for place, own in enumerate(described):
            if own:
                size = len(own) + len(rest[place])
                cosines = (vectors[len(own) : size] @ vectors[: len(own)].T).max(axis=1)
                rest[place] = [
                    member for member, cosine in zip(rest[place], cosines, strict=True) if cosine < _SAME_SENSE
                ]
                vectors = vectors[size:]
    return [tuple(members) for members in rest]


def with_other(senses: list[SenseRow], model: Model) -> list[SenseRow]:
    """Give an open model's lone sense its `other`, and describe each `other` by WordNet's unlisted senses."""
    words = by_word(senses)
    for own in words:
        if len(own) == 1 and own[0].name != OTHER and not model.closed:
            own.append(SenseRow(own[0].lemma, own[0].pos, OTHER))
    open_words = [own for own in words if any(sense.name == OTHER and not sense.members for sense in own)]
    for own, members in zip(open_words, _unlisted(open_words, model), strict=True):
        own[:] = [replace(sense, members=members) if sense.name == OTHER else sense for sense in own]
    return [sense for own in words for sense in own]
