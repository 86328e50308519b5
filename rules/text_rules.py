"""A user's rules about whole texts: cues and patterns from TOML, tables of regexes, and Python functions."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Protocol

import msgspec
import numpy as np
import regex

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.corpus.tables import Columns, Row, read_table
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS, WORDNET
from sensegrow.bootstrap.evidence.votes import TEACHER, Votes
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tagging.model import Model, RuleFile
from sensegrow.bootstrap.tasks.classes.candidates import FAILED
from sensegrow.bootstrap.tasks.sentences.features import token_keys
from sensegrow.bootstrap.tasks.sentences.label_sets import SEPARATOR, ClassNames, join_cell
from sensegrow.bootstrap.text.language import Language
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts

from .api import USER_WEIGHT, Context, Decide, Sentence, UserRule, describe_failure
from .patterns import PatternStep, parse_text_pattern, walk
from .scope import Scope
from .user_files import RuleLoader, RuleTable, checked_weight, store_rules
from .word_rules import passage

_ABSTAINS = -1  # a function may return this for None, as Snorkel's do
_COLUMNS = Columns(read=("label", "regex", "name", "weight"))
_MAX_REGEX_LENGTH = 20_000  # characters
_MAX_REPEATS = 100_000  # the product of a regex's counted repeats
# The time that a regex may take on a batch. A sound one needs a few thousandths of it.
_SECONDS = 3.0
_SECONDS_PER_CHARACTER = 1e-5


@dataclass(frozen=True)
class RuleTexts:
    """A batch of texts for rules to vote on. It is tokenised once, when a rule first needs that."""

    written: list[str]
    doc_ids: Sequence[str | None]
    language: Language

    @cached_property
    def prepared(self) -> Prepared:
        return prepare_texts(self.written, self.language)


class TextRule(Protocol):
    """A labelling function for whole texts."""

    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> float: ...

    def votes(self, texts: RuleTexts) -> Votes:
        """Return a label index for each text that the rule votes on, and `FAILED` for each that it failed on."""


def votes_for(labels: Sequence[int], rows: Ints | Sequence[int]) -> Votes:
    """Return a vote for each of some labels on each of these rows."""
    return Votes(np.repeat(np.array(rows, np.int64), len(labels)), np.tile(labels, len(rows)))


@dataclass(frozen=True)
class LabelNames:
    """The labels that rules about whole texts may vote for."""

    names: tuple[str, ...]
    source: str  # "seeds" or "classes", for messages
    multi_label: bool = False  # whether a vote may be for several

    def find(self, written: object) -> tuple[int, ...] | None:
        """Return the indices of the labels that a user wrote, in any case, or None if any is unknown."""
        classes = ClassNames(self.names)
        if self.multi_label:
            names = classes.in_cell(join_cell(map(str, written)) if isinstance(written, tuple) else str(written))
        else:
            names = [str(written).strip()]
        found = list(filter(None, map(classes.find, names)))
        return tuple(sorted(set(map(self.names.index, found)))) if len(found) == len(names) else None

    def require(self, written: object, place: str) -> tuple[int, ...]:
        """Return the indices of the labels that a user wrote, or raise an `InputError` that lists the labels."""
        indices = self.find(written)
        if not indices:
            several = "" if self.multi_label or SEPARATOR not in str(written) else ", or for several give --multi-label"
            listed = ", ".join(self.names[:20])
            raise InputError(f'{place}: the {self.source} have no label "{written}"; write {listed}{several}')
        return indices


@dataclass(frozen=True)
class RegexRule:
    """Vote for a label on each text that a regex matches.

    A regex that runs out of time fails on the whole batch, so that no label depends on where that happened.
    """

    name: str
    labels: Sequence[int]
    weight: float
    pattern: "regex.Pattern[str]"

    def votes(self, texts: RuleTexts) -> Votes:
        seconds = _SECONDS + _SECONDS_PER_CHARACTER * sum(map(len, texts.written))
        rows = []
        deadline = time.thread_time() + seconds
        try:
            for row, text in enumerate(texts.written):
                if self.pattern.search(text, timeout=max(deadline - time.thread_time(), 1e-6)):
                    rows.append(row)
        except (TimeoutError, MemoryError):
            failed = votes_for([FAILED], range(len(texts.written)))
            return replace(failed, errors=len(failed.row), error="the regex takes too long; avoid a repeat in a repeat")
        return votes_for(self.labels, rows)


def _compile_regex(written: str, place: str) -> "regex.Pattern[str]":
    """Compile a user's regex to ignore case. Refuse one that is invalid, very long, or has huge counted repeats."""
    repeats = np.prod([max(float(count), 1) for count in regex.findall(r"[)}]\{(\d+)", written)])
    longest_repeat = max(map(float, regex.findall(r"\{(\d+)", written)), default=1)
    if len(written) > _MAX_REGEX_LENGTH or repeats * longest_repeat > _MAX_REPEATS:
        advice = "split it, or write + for a large count"
        raise InputError(f"{place}: the regex is too long, or repeats too often; {advice}")
    try:
        return regex.compile(written, regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        advice = "put \\ before a sign that you mean"
        raise InputError(f'{place}: "{written:.80}" is no regex ({error}); {advice}') from error


@dataclass(frozen=True)
class CueRule:
    """Vote for a label on each text that any of the token patterns, or the optional regex, matches."""

    name: str
    labels: Sequence[int]
    weight: float
    patterns: Sequence[Sequence[PatternStep]]  # each starts with a word
    regex_rule: RegexRule | None = None

    def votes(self, texts: RuleTexts) -> Votes:
        matched = self.regex_rule.votes(texts) if self.regex_rule else Votes()
        if matched.errors:
            return matched
        text = texts.prepared
        rows = [matched.row]
        keys = token_keys(text)
        for first, *rest in self.patterns:
            assert isinstance(first, np.ndarray)
            _, ends = walk(text, np.flatnonzero(np.isin(keys, first)), rest, 1)
            rows.append(text.document[ends])
        return votes_for(self.labels, np.unique(np.concatenate(rows)))


class TextContexts:
    """Builds a `Context` for each text of a batch, and keeps the last batch's for all the Python rules to share."""

    def __init__(self, model: Model, labels: LabelNames) -> None:
        self._model = model
        self._labels = labels
        self._last: tuple[RuleTexts, list[Context]] | None = None

    def _build(self, texts: RuleTexts) -> list[Context]:
        analysis = Analysis(texts.prepared, self._model.load(LEXICON), self._model.load(WORD_STATISTICS))
        wordnet = self._model.load(WORDNET)
        contexts = []
        for index, (written, doc_id) in enumerate(zip(texts.written, texts.doc_ids, strict=True)):
            tokens = passage(analysis, wordnet, texts.prepared.document_offsets, index)
            # An empty token 0 stands in for the occurrence, so that the text starts at offset 1.
            padded = Sentence(
                written, ("", *tokens.words), ("", *tokens.lemmas), ("", *tokens.parts), tokens.document, doc_id
            )
            contexts.append(Context(padded, range(1), "", "", self._labels.names))
        return contexts

    def of(self, texts: RuleTexts) -> list[Context]:
        last = self._last
        if last is None or last[0] is not texts:
            last = (texts, self._build(texts))
            self._last = last
        return last[1]


@dataclass(frozen=True)
class PythonTextRule:
    """Call a user's function on each whole text. Where it raises, the vote is `FAILED`."""

    name: str
    weight: float
    decide: Decide
    contexts: TextContexts
    labels: LabelNames
    path: str

    def _labels(self, answer: object) -> tuple[int, ...]:
        labels = self.labels.find(answer) if isinstance(answer, str | int | tuple) else None
        if labels is None and answer != _ABSTAINS:
            raise ValueError(f"it returned {answer!r:.60}; return one of {', '.join(self.labels.names[:10])}, or None")
        return labels or ()

    def votes(self, texts: RuleTexts) -> Votes:
        rows = []
        labels: list[int] = []
        first_error = ""
        labels_of = cache(self._labels)
        for row, context in enumerate(self.contexts.of(texts)):
            try:
                answer: object = self.decide(context)
                voted = () if answer is None else labels_of(tuple(answer) if isinstance(answer, list | set) else answer)
            except (Exception, SystemExit) as error:
                voted = (FAILED,)
                first_error = first_error or describe_failure(error, self.path)
            rows += [row] * len(voted)
            labels += voted
        return Votes(
            np.array(rows, np.int64), np.array(labels, np.int64), errors=labels.count(FAILED), error=first_error
        )


def _table_as_json(path: str, unused: UnusedInput) -> bytes:
    rows = read_table(path, _COLUMNS, unused)
    for row in rows:
        row.required("label")
        row.required("regex")
    return msgspec.json.encode([(row.number, {name: row.raw(name) for name in row.cells}) for row in rows])


def _row_weight(row: Row) -> float:
    try:
        weight: object = float(row.text("weight").replace(",", ".")) if row.text("weight") else USER_WEIGHT
    except ValueError:
        weight = row.text("weight")
    return checked_weight(weight, row.place)


@dataclass
class TextRuleLoader(RuleLoader):
    """Loads a user's rules about whole texts. A rule that repeats a name gets underscores after it."""

    labels: LabelNames
    contexts: TextContexts

    has_targets = False

    def compile_table(self, table: RuleTable, place: str) -> CueRule:
        labels = self.labels.require(table.label, place)
        patterns = [parse_text_pattern(written, self.scope, place) for written in (*table.cues, *table.patterns)]
        if not (patterns or table.regex):
            raise InputError(f"{place}: it could never fire; give it cues, patterns or a regex")
        weight = table.vote_weight(place)
        regex_rule = RegexRule("", labels, weight, _compile_regex(table.regex, place)) if table.regex else None
        return CueRule(table.name, labels, weight, patterns, regex_rule)

    def compile_function(self, function: UserRule, path: str, place: str) -> PythonTextRule:
        if function.words:
            raise InputError(f"{place}: a rule for whole texts has no target; leave out words=")
        weight = checked_weight(function.weight, place)
        return PythonTextRule(function.name, weight, function.decide, self.contexts, self.labels, path)

    def choose_name(self, given: str, default: str, path: str) -> str:
        return self.unused_name(given or default, [TEACHER.name])

    def add_file(self, file: RuleFile, source: str, run_code: bool) -> None:
        if file.stored.endswith(".json"):
            self._add_regex_table(source, file.source)
        else:
            super().add_file(file, source, run_code)

    def _add_regex_table(self, source: str, path: str) -> None:
        stem = os.path.basename(path).partition(".")[0]
        for number, stored in enumerate(msgspec.json.decode(source, type=list[tuple[int, dict[str, str]]]), 1):
            row = Row(path, *stored)
            labels = self.labels.require(row.text("label"), row.place)
            rule = RegexRule(row.text("name"), labels, _row_weight(row), _compile_regex(row.raw("regex"), row.place))
            self.add(rule, path, f"{stem}_{number}")

    def add_class_cues(self) -> None:
        """Add a rule for each class that has cues in the user's table of classes."""
        cues_by_class = self.scope.inventory.cues.to_pylist()
        self.scope.preload(cues_by_class)
        for label, (name, cues) in enumerate(zip(self.labels.names, cues_by_class, strict=True)):
            if cues:
                patterns = [parse_text_pattern(cue, self.scope, f"the cues of {name}") for cue in cues]
                self.add(CueRule(f"cues_{name}", [label], USER_WEIGHT, patterns))


def store_text_rules(paths: Sequence[str], folder: str, unused: UnusedInput) -> tuple[RuleFile, ...]:
    """Copy files of rules about whole texts into a model's folder. A table of regexes is stored as JSON."""
    return store_rules(paths, folder, partial(_table_as_json, unused=unused))


def load_text_rules(model: Model, warn: Callable[[str], None] = lambda _: None) -> list[TextRule]:
    """Load the user's rules about whole texts, then those of the classes' cues; Python only if `model.run_code`."""
    scope = Scope(model.load(WORDNET), model.load(LEXICON), model.load(INVENTORY), warn)
    is_described = any(scope.inventory.description.to_pylist())
    labels = LabelNames(
        tuple(scope.inventory.sense.to_pylist()), "classes" if is_described else "seeds", task_of(model).multi_label
    )
    loader = TextRuleLoader(scope, labels, TextContexts(model, labels))
    loader.add_files(model)
    loader.add_class_cues()
    loader.warn_of_unused_weights('"sensegrow rules RUN" lists them')
    return loader.weighted(loader.rules.values())
