"""Shrink the exported model of a few words. Nearly all its bytes describe the language, and not those words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..analysis.analysis import WordStatistics
from ..analysis.lexicon import Lexicon
from ..core.arrays import Floats, Ints, Mask, mask_at
from ..core.hashing import hash_strings
from ..evidence.encoder.runtimes import ENCODER_FILES
from ..evidence.gloss_model import GLOSSES
from ..evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET, ModelPart
from ..inventory.inventory import Inventory
from ..knowledge.database import KnowledgeBase, Relation
from ..tagging.model import Model

_MAX_WORDS = 5000  # with more, their own weights are most of the model
_PROBABILITY_BITS = 7  # of a float's 23, which is to within 0.4%
_RIVAL_STEP = 1 / 64  # of a sense vector's component, for choosing between two nouns of one form


def _rounded(values: Floats) -> Floats:
    """Round float32 values to `_PROBABILITY_BITS` bits of mantissa, so that they compress."""
    dropped = 23 - _PROBABILITY_BITS
    bits = values.astype(np.float32).view(np.uint32) + np.uint32(1 << dropped - 1)
    return (bits >> dropped << dropped).view(np.float32)


def _small_statistics(statistics: WordStatistics) -> WordStatistics:
    pos = statistics.pos
    if pos.prior is not None:
        pos = replace(pos, prior=_rounded(pos.prior), lift=_rounded(pos.lift))
    rivals = replace(statistics.rivals, vectors=np.rint(statistics.rivals.vectors / _RIVAL_STEP) * _RIVAL_STEP + 0)
    return replace(statistics, pos=pos, vectors=statistics.vectors.packed(), rivals=rivals)


def _small_lexicon(lexicon: Lexicon, wordnet: KnowledgeBase) -> Lexicon:
    """Replace the hash of each form's lemma by the number of the reading that has that lemma."""
    is_word = (hash_strings(wordnet.lemma)[lexicon.entry] == lexicon.word[:, None]) & (lexicon.entry >= 0)
    if not is_word.any(axis=1).all():
        return lexicon
    reading = is_word.argmax(axis=1).astype(np.int8)
    return replace(lexicon, word=lexicon.word[:0], word_reading=reading, prior=_rounded(lexicon.prior))


def _blanked(values: pa.Array, is_kept: Mask) -> pa.Array:
    return pc.if_else(is_kept, values, pa.scalar([] if pa.types.is_list(values.type) else "", values.type))


def _with_hypernyms(wordnet: KnowledgeBase, synsets: Ints) -> Mask:
    """Return a (synsets,) mask of these synsets and of all that they are kinds or instances of."""
    is_upward = np.isin(wordnet.link_relation, [Relation.HYPERNYM, Relation.INSTANCE_OF])
    is_reached = mask_at(synsets, len(wordnet.name))
    while not is_reached[above := wordnet.link_target[is_upward & is_reached[wordnet.link_source]]].all():
        is_reached[above] = True
    return is_reached


def _small_wordnet(wordnet: KnowledgeBase, inventory: Inventory) -> KnowledgeBase:
    """Keep every lemma and its senses' synsets, but only the names, glosses and links that an inventory's words use."""
    entries = [entry for lemma in inventory.lemma.to_pylist() for entry in wordnet.entries(lemma)]
    senses = [sense for entry in entries for sense in wordnet.senses(entry)]
    used = wordnet.synset[[*senses, *inventory.wordnet_pairs[1]]]
    is_used = mask_at(used, len(wordnet.name))
    has_link = _with_hypernyms(wordnet, used)[wordnet.link_source]
    return replace(
        wordnet,
        is_partial=True,
        key=_blanked(wordnet.key, is_used[wordnet.synset]),
        lexicographer_file=wordnet.supersense,
        name=_blanked(wordnet.name, is_used),
        offset=wordnet.offset * is_used,
        words=_blanked(wordnet.words, is_used),
        definition=_blanked(wordnet.definition, is_used),
        examples=_blanked(wordnet.examples, is_used),
        link_source=wordnet.link_source[has_link],
        link_target=wordnet.link_target[has_link],
        link_relation=wordnet.link_relation[has_link],
    )


def smaller_parts(model: Model) -> Iterator[tuple[ModelPart[Any], Any]]:
    """Yield the parts that replace those of a model of chosen words, or none for any other model."""
    inventory = model.load(INVENTORY)
    if not model.has(GLOSSES) or len(inventory.lemma) > _MAX_WORDS:
        return
    wordnet = model.load(WORDNET)
    yield WORD_STATISTICS, _small_statistics(model.load(WORD_STATISTICS))
    yield LEXICON, _small_lexicon(model.load(LEXICON), wordnet)
    # An encoder reads the glosses of a sense's neighbours, and a listed wordnet finds senses by their other names.
    if not (model.has(ENCODER_FILES) or wordnet.is_listed):
        yield WORDNET, _small_wordnet(wordnet, inventory)
