"""Sense keys, such as `bank%1:14:00::`. Only this package knows how they are written."""

import re

from ..core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB

# The lexicographer files in the order of their numbers, from WordNet's manual page lexnames(5WN).
_LEXNAMES = """
    adj.all adj.pert adv.all noun.Tops noun.act noun.animal noun.artifact noun.attribute noun.body noun.cognition
    noun.communication noun.event noun.feeling noun.food noun.group noun.location noun.motive noun.object noun.person
    noun.phenomenon noun.plant noun.possession noun.process noun.quantity noun.relation noun.shape noun.state
    noun.substance noun.time verb.body verb.change verb.cognition verb.communication verb.competition verb.consumption
    verb.contact verb.creation verb.emotion verb.motion verb.perception verb.possession verb.social verb.stative
    verb.weather adj.ppl
"""
LEXNAMES = _LEXNAMES.split()
_POS_OF_DIGIT = {"1": NOUN, "2": VERB, "3": ADJECTIVE, "4": ADVERB, "5": ADJECTIVE}
_PLACEHOLDER = re.compile(r"(?i:(pseudo[ _-]?)?gap[ _]?!|!(pseudo)?gap)|PSEUDOGAP|[-–—?!]+")


def is_key(written: str) -> bool:
    return "%" in written


def lemma_named(reference: str) -> str:
    """The lemma in a sense key, or in a synset's name such as `bank.n.01`."""
    return re.split(r"%" if is_key(reference) else r"\.[nvasr]\.", reference)[0]


def pos_of_key(key: str) -> int | None:
    return _POS_OF_DIGIT.get(key.partition("%")[2][:1])


def is_placeholder(lemma: str) -> bool:
    """Whether it stands where a language has no word: MultiWordNet's "GAP!" and "PSEUDOGAP!", or a bare mark."""
    return _PLACEHOLDER.fullmatch(lemma.strip()) is not None
