"""Draw a bounded sample of each word's occurrences and long forms, as a table with all that adapting needs.

Its columns, beside the context features:

- `key`: the deduplication key, which also orders the random draw
- `spelled`: the sense whose long form the row is, or NOT_SPELLED for an occurrence of the word
- `answer`, `answer_odds`, `chosen`: the answered sense, its log odds, and its `AnswerSampling`
- `turn`: rows with the lowest are kept first
- `scores`: the gloss model's, without the prior
- `voter`, `vote`, `boost`: parallel lists of a source of evidence, a sense, and the log odds that it adds
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....analysis.features import ContextFeatures
from ....core.arrays import Array, Floats, Ints, find, offsets_of, rank_in_run, run_offsets
from ....evidence.encoder.encoder import MEANINGS
from ....evidence.registry import RuleEvidence
from ....evidence.scoring import Reading
from ....evidence.votes import Boosts, TeacherRule
from ....inventory.abbreviations import LongForms
from ....inventory.examples import ExampleOrigin, Examples
from ....inventory.occurrences import Occurrences
from ....learners.calibration import ADAPTED
from ....learners.evidence_model import CERTAIN, Answers, AnswerSampling
from ....storage.parts import column_matrix, list_column, matrix_column
from ....tagging.labels import OccurrencePositions
from ....tagging.model import Model
from ....tagging.sample_scores import SAMPLE_SCORES, SampleScores, with_stored_teacher
from ....tagging.tagger import Tagger
from ....text.prepared import Prepared
from ..correction import answer_sampling

_MAX_PER_WORD = 2000  # occurrences, and as many long forms. The work on a word grows with the square of this.
_WIDE = 20  # context words on either side that make up the topic
NOT_SPELLED = -1
# Values of the column `answer`.
NOT_GIVEN = -1
NONE_OF_THESE = -2


def _kept_rows(table: pa.Table) -> Ints:
    """Return the indices of a deduplicated, capped sample of each word's rows, by priority (`turn`), then by hash."""
    group, spelled, turn, key, ids = (table[name].to_numpy() for name in ("group", "spelled", "turn", "key", "id"))
    kind = 2 * group + (spelled != NOT_SPELLED)
    rows = np.lexsort((ids, turn, key, spelled, kind))
    rows = rows[run_offsets(kind[rows], spelled[rows], key[rows])[:-1]]
    rows = rows[np.lexsort((spelled[rows], key[rows], turn[rows], kind[rows]))]
    return rows[rank_in_run(kind[rows]) < _MAX_PER_WORD]


def _sample_table(reading: Reading, spans: Occurrences, known: dict[str, Array | pa.Array]) -> pa.Table:
    """Sample these spans, and return a table of their context features and their values in the columns `known`."""
    text = reading.analysis.text
    reader = reading.reader
    keys = {
        "group": spans.group.astype(np.int32),
        "key": text.dedup_keys(spans.start),
        "id": OccurrencePositions(text, spans).ids(),
    }
    table = pa.table(keys | known)
    rows = _kept_rows(table)
    table = table.take(rows)
    spans = spans[rows]
    contexts = reader.contexts(spans.start, spans.stop)
    for name, column in (
        ("sentence", pa.array(text.sentence_keys[text.sentence[spans.start]])),
        ("local", matrix_column(contexts.local)),
        ("words", matrix_column(contexts.words)),
        ("wide", matrix_column(reader.wide_words(spans.start, spans.stop, _WIDE))),
        ("document", matrix_column(reader.document_vectors[text.document[spans.start]].astype(np.float16))),
    ):
        table = table.append_column(name, column)
    return table


def _unanswered(count: int) -> dict[str, Array]:
    """Return default sample columns for `count` occurrences: not a long form, unlabelled, of the lowest priority."""
    return {
        "spelled": np.full(count, NOT_SPELLED, np.int32),
        "answer": np.full(count, NOT_GIVEN, np.int32),
        "answer_odds": np.zeros(count, np.float32),
        "chosen": np.full(count, AnswerSampling.BY_TEXT, np.int8),
        "turn": np.full(count, 2, np.int8),
    }


def _vote_columns(voters: dict[str, Boosts], count: int) -> dict[str, pa.Array]:
    """Return the columns `voter`, `vote` and `boost` of `count` occurrences, from the boosts of each named source."""
    boosts = Boosts.join(list(voters.values()))
    # Joining the same rows again, with the source's index in place of the sense, puts the indices in the same order.
    indexed = [replace(source, sense=np.full_like(source.row, index)) for index, source in enumerate(voters.values())]
    voter = Boosts.join(indexed).sense
    offsets = offsets_of(np.bincount(boosts.row, minlength=count))
    lists = {"voter": pa.array(list(voters), pa.string()).take(voter), "vote": boosts.sense, "boost": boosts.log_odds}
    return {name: pa.LargeListArray.from_arrays(offsets, values) for name, values in lists.items()}


@dataclass(frozen=True)
class Sampler:
    """Draws from prepared text the sample on which words are adapted."""

    tagger: Tagger  # with no classifier
    long_forms: LongForms | None
    groups: Sequence[int]
    taught: SampleScores | None  # the encoder's stored scores and embeddings
    dimensions: int  # of the encoder; 0 with none

    @staticmethod
    def of(tagger: Tagger, model: Model, groups: Sequence[int] | None) -> "Sampler":
        """Build a sampler of the words in `groups`, or of all for None. An encoder's stored scores are evidence."""
        tagger = with_stored_teacher(tagger, model)
        taught = model.get(SAMPLE_SCORES)
        dimensions = model.load(MEANINGS).vectors.shape[1] if model.has(MEANINGS) else 0
        groups = range(len(tagger.inventory.lemma)) if groups is None else groups
        return Sampler(tagger, LongForms.of(tagger.inventory), groups, taught, dimensions)

    def _sample_occurrences(self, reading: Reading, occurrences: Occurrences) -> pa.Table:
        tagger = self.tagger
        occurrences = occurrences[np.isin(occurrences.group, self.groups)]
        advice = tagger.advise(reading, occurrences)
        known = _unanswered(len(occurrences))
        voters = {}
        for evidence, boosts in zip(tagger.all_evidence, advice.boosts, strict=True):
            if isinstance(evidence, RuleEvidence) and isinstance(evidence.rule, TeacherRule):
                if not evidence.rule.weight:  # the teacher only guesses
                    continue
                known["answer"][boosts.row] = boosts.sense
                known["answer_odds"][boosts.row] = boosts.log_odds * ADAPTED.trained
                known["answer"][boosts.unlisted] = NONE_OF_THESE
                known["answer_odds"][boosts.unlisted] = evidence.rule.weight * ADAPTED.trained
            else:
                voters[evidence.name] = boosts
                if evidence.costly:
                    known["turn"][boosts.row] -= 1
        is_rejected = advice.example_origins == ExampleOrigin.REJECTED
        known["answer"][advice.examples.row] = np.where(is_rejected, NONE_OF_THESE, advice.examples.sense)
        known["answer_odds"][advice.examples.row] = CERTAIN
        known["chosen"][advice.examples.row] = answer_sampling(advice.example_origins)
        known["turn"][known["answer"] != NOT_GIVEN] = 0

        scores = tagger.base_scores(reading, occurrences, with_prior=False).by_occurrence()
        scored = {"scores": list_column(scores, tagger.inventory.sizes[occurrences.group])}
        return _sample_table(reading, occurrences, known | scored | _vote_columns(voters, len(occurrences)))

    def _sample_long_forms(self, reading: Reading, long_forms: LongForms) -> pa.Table:
        spelled = long_forms.find(reading.analysis.text)
        groups = self.tagger.inventory.sense_group
        spelled = spelled[np.isin(groups[spelled.value], self.groups)]
        zeros = np.zeros(len(spelled), np.int8)
        sense = spelled.value.astype(np.int32)
        known = _unanswered(len(spelled)) | {"spelled": sense, "scores": list_column(zeros[:0], zeros)}
        spans = Occurrences(spelled.start, spelled.stop, groups[sense], zeros)
        return _sample_table(reading, spans, known | _vote_columns({}, len(spelled)))

    def _with_encoded(self, sample: pa.Table) -> pa.Table:
        """Add the column `encoded`: the encoder's embedding of each occurrence that it read, and else zeros."""
        if not self.dimensions:
            return sample
        encoded = np.zeros((len(sample), self.dimensions), np.float16)
        if self.taught is not None and self.taught.contexts is not None:
            index = find(self.taught.id, sample["id"].to_numpy())
            encoded[index >= 0] = self.taught.contexts[index[index >= 0]]
        return sample.append_column("encoded", matrix_column(encoded))

    def sample(self, text: Prepared) -> pa.Table:
        """Sample one text. Answered occurrences are kept first, and then those that an encoder has read."""
        reading = self.tagger.read(text)
        tables = [self._sample_occurrences(reading, self.tagger.find(reading))]
        if self.long_forms:
            tables.append(self._sample_long_forms(reading, self.long_forms))
        return self._with_encoded(pa.concat_tables(tables))

    def sample_examples(self, examples: Examples) -> pa.Table:
        """Return rows of the sample for a person's examples, which need not be in the corpus."""
        text, occurrences = examples.read(self.tagger.inventory, self.tagger.language)
        return self._with_encoded(self._sample_occurrences(self.tagger.read(text), occurrences))


def merge_samples(samples: Iterable[pa.Table]) -> pa.Table | None:
    """Merge several texts' samples into one bounded sample, sorted by group; None if there are none."""
    merged = None
    for table in samples:
        merged = table if merged is None else pa.concat_tables([merged, table])
        merged = merged.take(_kept_rows(merged))
    return merged


@dataclass(frozen=True)
class WordSample:
    """One word's rows of the adapting sample, as arrays."""

    key: Ints  # (rows,) deduplication keys
    spelled: Ints  # (rows,) the sense whose long form the row is, or NOT_SPELLED
    sentence: Ints  # (rows,) the hash of each one's sentence
    contexts: ContextFeatures
    wide: Ints  # (rows, positions) the words of the wide context; 0 for none
    document: Floats  # (rows, dimensions)
    encoded: Floats  # (rows, the encoder's dimensions); with no encoder it has no columns

    @staticmethod
    def of(rows: pa.Table) -> "WordSample":
        key, spelled, sentence = (rows[name].to_numpy() for name in ("key", "spelled", "sentence"))
        local, words, wide, document = (column_matrix(rows[name]) for name in ("local", "words", "wide", "document"))
        encoded = column_matrix(rows["encoded"]) if "encoded" in rows.column_names else np.zeros((len(rows), 0))
        vectors = document.astype(np.float32), encoded.astype(np.float32)
        return WordSample(key, spelled, sentence, ContextFeatures(local, words), wide, *vectors)

    def __len__(self) -> int:
        return len(self.key)


def answers_in(rows: pa.Table, senses: slice) -> Answers:
    """Return the answers among a word's rows. A label is an index among its senses, or negative for none of them."""
    answer, log_odds, chosen = (rows[name].to_numpy() for name in ("answer", "answer_odds", "chosen"))
    return Answers(np.arange(len(rows)), answer - senses.start, log_odds, chosen)[answer != NOT_GIVEN]


def evidence_in(rows: pa.Table, senses: slice) -> dict[str, Floats]:
    """Map the name of each source of evidence that votes on a word's rows to its (rows, senses) log odds."""
    voters = rows["voter"].combine_chunks()
    names, voter = np.unique(voters.flatten().to_numpy(zero_copy_only=False), return_inverse=True)
    sense, log_odds = (rows[name].combine_chunks().flatten().to_numpy() for name in ("vote", "boost"))
    scores = np.zeros((len(names), len(rows), senses.stop - senses.start), np.float32)
    np.add.at(scores, (voter, pc.list_parent_indices(voters).to_numpy(), sense - senses.start), log_odds)
    return dict(zip(names.tolist(), scores, strict=True))
