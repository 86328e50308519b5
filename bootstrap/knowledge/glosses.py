"""A wordnet's glosses as tokenised text, and its links as sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..core.arrays import Ints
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
    """A wordnet's text, tokenised as one document for each synset."""

    lemmas: Prepared  # the synonyms
    texts: Prepared  # the definition and the examples

    @staticmethod
    def of(wordnet: KnowledgeBase, synsets: Ints | None = None) -> "Glosses":
        """Tokenise the lemmas and glosses of `synsets` (default: all). Those borrowed from English are left empty."""

        def prepared(values: pa.Array) -> Prepared:
            return prepare_texts(native_texts(wordnet, values, synsets), wordnet.language)

        def column(values: pa.Array) -> pa.Array:
            return values if synsets is None else values.take(synsets)

        lemmas = pc.replace_substring(pc.binary_join(column(wordnet.words), "; "), "_", " ")
        examples = pc.binary_join(column(wordnet.examples), "\n\n")
        texts = pc.binary_join_element_wise(column(wordnet.definition), examples, "\n\n")
        return Glosses(prepared(lemmas), prepared(texts))


def native_texts(wordnet: KnowledgeBase, texts: pa.Array, synsets: Ints | None = None) -> pa.Array:
    """Return `texts`, one for each of `synsets` (default: all), with "" for those borrowed from English WordNet."""
    is_english = wordnet.borrowed.is_english
    if is_english is None:
        return texts
    return pc.if_else(is_english if synsets is None else is_english[synsets], "", texts)


def build_relation_graph(wordnet: KnowledgeBase) -> sparse.csr_array:
    """Return the (synsets, synsets) matrix of link weights, from source to target.

    The n links of one relation from a synset are each divided by sqrt(n), so that they add up to sqrt(n) links.
    """
    weight = np.array([_RELATION_WEIGHTS.get(relation, 1.0) for relation in Relation])[wordnet.link_relation]
    source_and_relation = wordnet.link_source * len(Relation) + wordnet.link_relation
    weight /= np.sqrt(np.bincount(source_and_relation)[source_and_relation])
    size = len(wordnet.name)
    return sparse.csr_array((weight.astype(np.float32), (wordnet.link_source, wordnet.link_target)), (size, size))


def build_link_matrix(wordnet: KnowledgeBase, relations: Sequence[Relation]) -> sparse.csr_array:
    """Return the (synsets, synsets) matrix that counts the links of these relations, from source to target."""
    chosen = np.isin(wordnet.link_relation, relations)
    size = len(wordnet.name)
    return count_matrix(wordnet.link_source[chosen], wordnet.link_target[chosen], (size, size))
