"""Fit the word vectors, the part-of-speech tagger and the verb frames, on the wordnet and a sample of the corpus."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc

from ..core.machine import release_memory
from ..core.threads import run_in_parallel
from ..knowledge.database import KnowledgeBase
from ..knowledge.glosses import native_texts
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
    """Return the fewest characters of corpus on which word vectors and the tagger are worth fitting.

    A smaller English corpus uses the cached fit on WordNet alone. Other languages have no minimum.
    """
    return _MIN_CHARACTERS if language.code == ENGLISH.code else 0


def _coverage(written: WrittenText) -> float | None:
    """Return the share of content word tokens that the lexicon has, leaving out those capitalised as names."""
    text = written.text
    is_content = text.spelling.letter & ~text.spelling.among(text.language.words.not_context)
    counted = text.tokens.per_token(is_content) & ((written.case != Case.CAPITAL) | text.language.capitalises_nouns)
    return round(float((written.form[counted] >= 0).mean()), 4) if counted.any() else None


def _fit_pos(wordnet: KnowledgeBase, lexicon: Lexicon, sentences: pa.Array) -> tuple[PosModel, ClassModel]:
    """Fit the part-of-speech tagger that suits the language. Return (unsupervised, fixed-transition), one empty."""
    # Definitions are not full sentences, so fewer are used as the corpus grows.
    definitions = native_texts(wordnet, wordnet.definition)[:: 3 + len(sentences) // 10_000]
    text = prepare_texts(
        pa.concat_arrays([wordnet.native_examples.flatten(), definitions, sentences]), lexicon.language
    )
    tag_set = lexicon.language.tag_set()
    if tag_set is not None and lexicon.morphology:
        return PosModel(), fit_classes(WrittenText(text, lexicon), tag_set)
    return fit_pos(WrittenText(text, lexicon), len(sentences) > 0), ClassModel()


def fit_word_statistics(
    wordnet: KnowledgeBase, lexicon: Lexicon, sentences: pa.Array, random_seed: int = 0
) -> WordStatistics:
    """Fit a language's `WordStatistics` on its wordnet and on corpus sentences, of which there may be none."""
    subsample = sentences[:: len(sentences) // _POS_SENTENCES + 1]
    taggers, sample = run_in_parallel(
        lambda: _fit_pos(wordnet, lexicon, subsample), lambda: prepare_texts(sentences, lexicon.language)
    )
    pos, classes = taggers
    release_memory()
    if wordnet.borrows:
        vectors = fit_borrowed_vectors(wordnet, lexicon, sample)
    else:
        vectors = fit_vectors(wordnet, lexicon, sample, random_seed)
    del sample
    coverage = (
        _coverage(WrittenText(prepare_texts(subsample, lexicon.language), lexicon)) if wordnet.is_listed else None
    )
    statistics = WordStatistics(pos, vectors, fit_rivals(wordnet, lexicon, vectors), Frames(), coverage, classes)
    if wordnet.frames is None:
        return statistics
    examples = Analysis(prepare_texts(wordnet.examples.flatten(), lexicon.language), lexicon, statistics)
    frames = fit_frames(wordnet, examples, pc.list_parent_indices(wordnet.examples).to_numpy())
    return dataclasses.replace(statistics, frames=frames)
