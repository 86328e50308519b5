"""Fit the word statistics, on WordNet and a sample of the corpus."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc

from ..core.machine import release_memory
from ..core.threads import side_by_side
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import own_texts
from ..text.language import Language
from ..text.languages import ENGLISH
from ..text.prepared import prepare_texts
from .analysis import Analysis, Frames, WordStatistics
from .borrowed_vectors import fit_borrowed_vectors
from .class_tagger import ClassModel, fit_classes
from .frames import fit_frames
from .gloss_vectors import fit_rivals
from .lexicon import Lexicon
from .pos import PosModel, fit_pos
from .vectors import fit_vectors
from .written import Case, WrittenText

# At most about this much of the corpus is read for the fit.
SAMPLE_CHARACTERS = 60_000_000
# A smaller corpus would barely move what WordNet's nine million characters give, so the cached fit serves it.
_MIN_CHARACTERS = 500_000
_POS_SENTENCES = 80_000


def min_sample_characters(language: Language) -> int:
    """How much text is worth a fit. English WordNet alone has enough of its own."""
    return _MIN_CHARACTERS if language.code == ENGLISH.code else 0


def _coverage(written: WrittenText) -> float | None:
    """The share of the content words that have an entry. Those written as names are left out."""
    text = written.text
    is_content = text.spelling.letter & ~text.spelling.among(text.language.words.not_context)
    counted = text.tokens.each(is_content) & ((written.case != Case.CAPITAL) | text.language.capitalises_nouns)
    return round(float((written.form[counted] >= 0).mean()), 4) if counted.any() else None


def _fit_pos(wordnet: KnowledgeBase, lexicon: Lexicon, sentences: pa.Array) -> tuple[PosModel, ClassModel]:
    """The two kinds of part-of-speech model, of which one is empty."""
    # Definitions are no sentences, so a corpus replaces them.
    definitions = own_texts(wordnet, wordnet.definition)[:: 3 + len(sentences) // 10_000]
    text = prepare_texts(pa.concat_arrays([wordnet.own_examples.flatten(), definitions, sentences]), lexicon.language)
    tag_set = lexicon.language.tag_set()
    if tag_set is not None and lexicon.morphology:
        return PosModel(), fit_classes(WrittenText(text, lexicon), tag_set)
    return fit_pos(WrittenText(text, lexicon), len(sentences) > 0), ClassModel()


def fit_word_statistics(
    wordnet: KnowledgeBase, lexicon: Lexicon, sentences: pa.Array, random_seed: int = 0
) -> WordStatistics:
    """Fit on WordNet and on any number of corpus sentences, none too."""
    spread = sentences[:: len(sentences) // _POS_SENTENCES + 1]
    taggers, sample = side_by_side(
        lambda: _fit_pos(wordnet, lexicon, spread), lambda: prepare_texts(sentences, lexicon.language)
    )
    pos, classes = taggers
    release_memory()
    vectors = (
        fit_borrowed_vectors(wordnet, lexicon, sample)
        if wordnet.borrows
        else fit_vectors(wordnet, lexicon, sample, random_seed)
    )
    del sample
    coverage = _coverage(WrittenText(prepare_texts(spread, lexicon.language), lexicon)) if wordnet.is_listed else None
    statistics = WordStatistics(pos, vectors, fit_rivals(wordnet, lexicon, vectors), Frames(), coverage, classes)
    if wordnet.frames is None:
        return statistics
    examples = Analysis(prepare_texts(wordnet.examples.flatten(), lexicon.language), lexicon, statistics)
    frames = fit_frames(wordnet, examples, pc.list_parent_indices(wordnet.examples).to_numpy())
    return dataclasses.replace(statistics, frames=frames)
