"""WordNet as text and as a weighted graph."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..core.arrays import Array
from ..core.matrices import count_matrix
from ..text.prepared import Prepared, prepare_texts
from .database import KnowledgeBase, Relation

# How much a related synset says about a synset; 1 where not listed. Chosen on semeval2007 and semeval2015.
_RELATION_WEIGHTS = {
    Relation.HYPONYM: 1.5,
    Relation.INSTANCE: 0.5,
    Relation.DOMAIN_TERM: 0.3,
    Relation.ANTONYM: 0.5,
    Relation.OTHER: 0.5,
}


@dataclass(frozen=True)
class Glosses:
    """WordNet's text, prepared as one document for each synset."""

    lemmas: Prepared
    texts: Prepared  # the definition and the examples

    @staticmethod
    def of(wordnet: KnowledgeBase, synsets: Array | None = None) -> "Glosses":
        """A synset whose text is borrowed from another language has empty documents."""

        def prepared(values: pa.Array) -> Prepared:
            return prepare_texts(native_texts(wordnet, values, synsets), wordnet.language)

        def column(values: pa.Array) -> pa.Array:
            return values if synsets is None else values.take(synsets)

        lemmas = pc.replace_substring(pc.binary_join(column(wordnet.words), "; "), "_", " ")
        examples = pc.binary_join(column(wordnet.examples), "\n\n")
        texts = pc.binary_join_element_wise(column(wordnet.definition), examples, "\n\n")
        return Glosses(prepared(lemmas), prepared(texts))


def native_texts(wordnet: KnowledgeBase, texts: pa.Array, synsets: Array | None = None) -> pa.Array:
    """A text for each of the synsets, emptied where it is not in the wordnet's language."""
    is_english = wordnet.borrowed.is_english
    if is_english is None:
        return texts
    return pc.if_else(is_english if synsets is None else is_english[synsets], "", texts)


def build_relation_graph(wordnet: KnowledgeBase) -> sparse.csr_array:
    """(synsets, synsets): the weight of each link. Many links of one kind count as their square root."""
    weight = np.array([_RELATION_WEIGHTS.get(relation, 1.0) for relation in Relation])[wordnet.link_relation]
    kind = wordnet.link_source * len(Relation) + wordnet.link_relation
    weight /= np.sqrt(np.bincount(kind)[kind])
    size = len(wordnet.name)
    return sparse.csr_array((weight.astype(np.float32), (wordnet.link_source, wordnet.link_target)), (size, size))


def build_link_matrix(wordnet: KnowledgeBase, relations: Sequence[Relation]) -> sparse.csr_array:
    """(synsets, synsets): the links of these kinds."""
    chosen = np.isin(wordnet.link_relation, relations)
    size = len(wordnet.name)
    return count_matrix(wordnet.link_source[chosen], wordnet.link_target[chosen], (size, size))
