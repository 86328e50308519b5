"""What is learned about the language before any sense is: it is fitted, stored and replaced as one."""

from dataclasses import dataclass, field

from ..core.arrays import Array
from .class_tagger import ClassModel
from .pos import PosModel
from .rivals import Rivals
from .vectors import WordVectors


@dataclass(frozen=True)
class Frames:
    """What a verb's subject and complement say of its senses. Nothing, if the wordnet has no frames."""

    kind: Array | None = None  # (WordNet's senses,) those of one kind have the same frames and supersense
    log_odds: Array | None = None  # (values of `verb_frames`, kinds)


@dataclass(frozen=True)
class WordStatistics:
    pos: PosModel
    vectors: WordVectors
    rivals: Rivals
    frames: Frames
    coverage: float | None = None  # the share of the corpus's content words that the wordnet has
    classes: ClassModel = field(default_factory=ClassModel)  # in place of `pos`, for a language with a tag set
