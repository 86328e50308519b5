"""What is learned about the language before any sense is: it is fitted, stored and replaced as one."""

from dataclasses import dataclass

import pyarrow as pa

from bootstrap.text.lexicon import Lexicon
from bootstrap.text.pos import PosModel, fit_pos
from bootstrap.text.prepared import prepare_texts
from bootstrap.vectors import WordVectors, fit_vectors
from bootstrap.wordnet.database import WordNet

# At most about this much of the corpus is read for the fit.
SAMPLE_CHARACTERS = 60_000_000
# A smaller corpus would barely move what WordNet's nine million characters give, so the cached fit serves it.
MIN_CHARACTERS = 500_000
_POS_SENTENCES = 80_000


@dataclass(frozen=True)
class Language:
    pos: PosModel
    vectors: WordVectors


def fit_language(wordnet: WordNet, lexicon: Lexicon, sentences: pa.Array, random_seed: int = 0) -> Language:
    """Fit on WordNet and on any number of corpus sentences, none too."""
    spread = sentences[:: len(sentences) // _POS_SENTENCES + 1]
    pos = fit_pos(prepare_texts(pa.concat_arrays([wordnet.examples.flatten(), spread])), lexicon)
    return Language(pos, fit_vectors(wordnet, lexicon, prepare_texts(sentences), random_seed))
