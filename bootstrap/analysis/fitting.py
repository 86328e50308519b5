"""Fit the word statistics, on WordNet and a sample of the corpus."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.analysis.frames import fit_frames
from sensegrow.bootstrap.analysis.lexicon import Lexicon
from sensegrow.bootstrap.analysis.pos import fit_pos
from sensegrow.bootstrap.analysis.rivals import fit_rivals
from sensegrow.bootstrap.analysis.vectors import fit_vectors
from sensegrow.bootstrap.analysis.word_statistics import Frames, WordStatistics
from sensegrow.bootstrap.analysis.written import Written
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.text.prepared import prepare_texts

# At most about this much of the corpus is read for the fit.
SAMPLE_CHARACTERS = 60_000_000
# A smaller corpus would barely move what WordNet's nine million characters give, so the cached fit serves it.
MIN_CHARACTERS = 500_000
_POS_SENTENCES = 80_000


def fit_word_statistics(
    wordnet: KnowledgeBase, lexicon: Lexicon, sentences: pa.Array, random_seed: int = 0
) -> WordStatistics:
    """Fit on WordNet and on any number of corpus sentences, none too."""
    spread = sentences[:: len(sentences) // _POS_SENTENCES + 1]
    definitions = wordnet.definition[:: 3 + len(spread) // 10_000]  # they are no sentences, so a corpus replaces them
    text = prepare_texts(pa.concat_arrays([wordnet.examples.flatten(), definitions, spread]), lexicon.language)
    pos = fit_pos(Written(text, lexicon), len(sentences) > 0)
    vectors = fit_vectors(wordnet, lexicon, prepare_texts(sentences, lexicon.language), random_seed)
    statistics = WordStatistics(pos, vectors, fit_rivals(wordnet, lexicon, vectors), Frames())
    examples = Analysis(prepare_texts(wordnet.examples.flatten(), lexicon.language), lexicon, statistics)
    frames = fit_frames(wordnet, examples, pc.list_parent_indices(wordnet.examples).to_numpy())
    return dataclasses.replace(statistics, frames=frames)
