"""What induction clusters: the target words, their marked instances, and a bounded sample of their contexts.

The sample is taken by hash, so neither the order of the text nor the number of workers changes it.
"""

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, rank_in_run, run_offsets
from ...core.errors import InputError
from ...core.hashing import hash_pair
from ...core.parts_of_speech import NOUN
from ...core.settings import CorpusOptions
from ...corpus.documents import Document
from ...corpus.paths import CorpusFile
from ...corpus.readers import read_documents
from ...evidence.model_parts import LEXICON, WORDNET
from ...evidence.scoring import Reading
from ...inventory.instances import Gold
from ...inventory.inventory import ANY_POS, Inventory
from ...inventory.occurrences import Occurrences
from ...inventory.table import SenseRow
from ...knowledge.database import as_lemma
from ...storage.parts import matrix_column
from ...tagging.labels import OccurrencePositions
from ...tagging.model import Model
from ...tagging.targets import entries_of_form, parse_word
from ...text.language import Language
from ...text.prepared import Prepared, prepare

SAMPLE = 2000  # contexts of a word
_EXCERPT_FILES = 8
_EXCERPT_DOCUMENTS = 200  # of each of those files


def _target(word: str, language: Language) -> SenseRow:
    forms = [form.strip() for form in word.split("|") if form.strip()]
    if not forms or not all(re.search(r"\w", form) for form in forms):
        raise InputError(f'--words "{word}" holds no word; write such as java,spark or "GM|General Motors"')
    lemma, pos = parse_word(language.orthography.lemma(forms[0]))
    forms[0] = forms[0] if pos is None else forms[0][:-2]
    written = dict.fromkeys(language.spellings(forms))
    return SenseRow(lemma, ANY_POS if pos is None else pos, lemma, forms=tuple(written))


def _marked_words(gold: Gold, model: Model) -> list[tuple[str, int]]:
    """Return each instance's lemma and part of speech. A missing lemma is found from the marked form."""
    wordnet = model.load(WORDNET)
    lexicon = model.load(LEXICON)
    lemmas = {}
    for written in {as_lemma(gold.target(instance)) for instance in gold.instances if instance.lemma is None}:
        entries = [] if wordnet.entries(written) else entries_of_form(lexicon, written)
        lemmas[written] = str(wordnet.lemma[entries[0]]) if entries else written
    return [
        (instance.lemma or lemmas[as_lemma(gold.target(instance))], ANY_POS if instance.pos is None else instance.pos)
        for instance in gold.instances
    ]


def choose_targets(words: Sequence[str], gold: Gold | None, model: Model) -> list[SenseRow]:
    """List the words of `--words` and `--examples` to cluster, in an inventory's order.

    A lemma that is once given with no part of speech is one word for all parts of speech.
    """
    language = model.load(WORDNET).language
    by_lemma: dict[str, dict[int, SenseRow]] = defaultdict(dict)
    for target in (_target(word, language) for word in words):
        by_lemma[target.lemma].setdefault(target.pos, target)
    for lemma, pos in dict.fromkeys(_marked_words(gold, model) if gold else ()):
        forms = () if lemma in language.words.closed else tuple(language.spellings([lemma.replace("_", " ")]))
        by_lemma[lemma].setdefault(pos, SenseRow(lemma, pos, lemma, forms=forms))
    return [
        by_pos[pos]
        for _, by_pos in sorted(by_lemma.items())
        for pos in ([ANY_POS] if ANY_POS in by_pos else sorted(by_pos))
    ]


@dataclass(frozen=True)
class MarkedInstances:
    """The instances of `--examples` as prepared text, each in a document that has its id."""

    text: Prepared
    occurrences: Occurrences

    @staticmethod
    def of(gold: Gold, source: str, model: Model, inventory: Inventory, kept_fields: int = 0) -> "MarkedInstances":
        text = prepare(
            [
                Document(gold.documents[instance.document], source, instance.id, (None,) * kept_fields)
                for instance in gold.instances
            ],
            model.load(LEXICON).language,
        )
        spans = np.array([(number, instance.start, instance.end) for number, instance in enumerate(gold.instances)]).T
        start, stop = text.token_spans(*spans)
        words = _marked_words(gold, model)
        group = np.array(
            [inventory.groups(lemma, None if pos == ANY_POS else pos)[0] for lemma, pos in words], np.int32
        )
        pos = np.array([NOUN if pos == ANY_POS else pos for _, pos in words], np.int8)
        stop = np.minimum(stop, text.sentence_offsets[text.sentence[start] + 1])
        return MarkedInstances(text, Occurrences(start, stop, group, pos))


def _kept_rows(group: Ints, key: Ints, ids: Ints) -> Ints:
    order = np.lexsort((ids, key, group))
    order = order[run_offsets(group[order], key[order])[:-1]]  # a repeated sentence counts once
    return order[rank_in_run(group[order]) < SAMPLE]


def sample_contexts(reading: Reading, occurrences: Occurrences, random_seed: int, preferred: bool = False) -> pa.Table:
    """Sample each word's contexts by hash from occurrences in text order. With `preferred`, they win in any merge."""
    text = reading.analysis.text
    places = OccurrencePositions(text, occurrences)
    key = hash_pair(places.dedup_keys(), random_seed) >> np.uint64(1) | np.uint64((not preferred) << 63)
    ids = places.ids()
    rows = np.sort(_kept_rows(occurrences.group, key, ids))
    sentences, start, end = places.in_sentences(rows)
    contexts = reading.reader.contexts(occurrences.start[rows], occurrences.stop[rows])
    return pa.table(
        {
            "group": occurrences.group[rows].astype(np.int32),
            "key": key[rows],
            "id": ids[rows],
            "pos": occurrences.pos[rows].astype(np.int8),
            "repeat": places.dedup_keys()[rows],
            "text": pa.array(sentences, pa.string()),
            "start": pa.array(start, pa.int32()),
            "end": pa.array(end, pa.int32()),
            "local": matrix_column(contexts.local),
            "words": matrix_column(contexts.words),
            "document": matrix_column(reading.reader.document_vectors[places.document[rows]].astype(np.float32)),
        }
    )


def merge_samples(samples: Iterable[pa.Table]) -> pa.Table | None:
    """Merge samples of contexts into one bounded sample, sorted by word and hash; None if there are none."""
    merged = None
    for table in samples:
        both = table if merged is None else pa.concat_tables([merged, table])
        merged = both.take(_kept_rows(*(both[name].to_numpy() for name in ("group", "key", "id"))))
    return merged


def corpus_excerpts(corpus: Sequence[CorpusFile], options: CorpusOptions) -> Iterator[str]:
    """Yield the first documents of a few files of a corpus, to detect its language from."""
    for file in corpus[:: len(corpus) // _EXCERPT_FILES + 1]:
        with contextlib.suppress(InputError):  # it is reported when the file is read in earnest
            documents = read_documents(file, options, lambda _: None)
            yield from (document.text for document in itertools.islice(documents, _EXCERPT_DOCUMENTS))
