"""`load` and `Run`: tag text with a run of word senses, and read its labels, from Python."""

import os
import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, Literal, Protocol, overload

import numpy as np
import pyarrow as pa

from sensegrow.api import display, frames
from sensegrow.api.evaluating import Evaluation, score_answers
from sensegrow.api.frames import Frame, Path, Records, Table, optional_path
from sensegrow.api.labels import Label, TaggedText, TaggedTexts
from sensegrow.api.spooling import table_file
from sensegrow.api.text_tagger import Explained, Sense, Span, TextTagger, senses_of
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, UnusedInput, amount
from sensegrow.bootstrap.core.settings import check_device, check_min_confidence
from sensegrow.bootstrap.evaluation.answers import BASELINES, Answerer
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.findings import WeakSpot
from sensegrow.bootstrap.run.folder import despite_commits, label_files, open_run
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.targets import parse_word, word_groups
from sensegrow.bootstrap.text.shards import read_parquet

Device = Literal["auto", "cpu", "cuda"]
_BATCH_CHARACTERS = 1_000_000
_MIN_TOKENS = 3  # fewer strings are never suspected of being one text's tokens
_WEAK_SPOTS_SHOWN = 10


class StringTagger(Protocol):
    """A loaded model that labels spans of strings: words with senses, or names with concepts."""

    def tag(self, texts: Sequence[str], min_confidence: float) -> list[TaggedText]: ...

    def tag_spans(
        self, texts: Sequence[str], spans: Sequence[Sequence[Span]], min_confidence: float
    ) -> list[TaggedText]: ...

    def explain(self, text: str) -> list[Explained]: ...


class Run:
    """A run of word senses, with the model that it had when it was opened. Get one from `load`, `grow` or `induce`."""

    def __init__(self, path: str | None, model: Model) -> None:
        self.path = path
        self._text_tagger = TextTagger(model, Reporter())
        self._strings: StringTagger = self._text_tagger

    def __repr__(self) -> str:
        return f"sensegrow.load({self.path!r})"

    def _repr_html_(self) -> str:
        return display.note("WordNet's seed model") if self.path is None else summary_html(self.path)

    @overload
    def tag(  # type: ignore[overload-overlap]
        self, text: str, min_confidence: float = 0.0, *, spans: Iterable[Span] | None = None
    ) -> TaggedText: ...
    @overload
    def tag(
        self,
        text: Iterable[str] | Frame | Records,
        min_confidence: float = 0.0,
        *,
        spans: Iterable[Iterable[Span]] | None = None,
    ) -> TaggedTexts: ...
    @overload
    def tag(self, text: Sequence[str], min_confidence: float = 0.0, *, tokens: Literal[True]) -> list[Label | None]: ...
    @overload
    def tag(
        self, text: Iterable[list[str]], min_confidence: float = 0.0, *, tokens: Literal[True]
    ) -> list[list[Label | None]]: ...
    def tag(self, text: Any, min_confidence: float = 0.0, *, spans: Any = None, tokens: bool = False) -> Any:
        """Return the labels of a text, or of each of many texts, which is much quicker. Each text is one discourse.

        With `spans`, return one label for each (start, end) in characters. With `tokens`, a text is a list of tokens,
        and each token gets the label that covers it, or None.
        """
        check_min_confidence(min_confidence)
        if tokens and spans is not None:
            raise InputError("spans are offsets in a string; give them or tokens=True, not both")
        if tokens:
            return self._tag_tokens(text, min_confidence)
        if isinstance(text, str):
            return self._tag([text], min_confidence, None if spans is None else [spans])[0]
        texts = frames.texts_of(text, "tag")
        if isinstance(text, list | tuple) and not frames.is_table(text) and _look_like_tokens(texts.strings):
            Reporter().warn("each of these strings is tagged as a text of its own; if they are tokens, add tokens=True")
        tagged = self._tag(texts.strings, min_confidence, None if spans is None else frames.values_of(spans))
        return TaggedTexts(tagged, texts.index)

    def _tag(
        self, texts: Sequence[str], min_confidence: float, spans: Sequence[Iterable[Span]] | None
    ) -> list[TaggedText]:
        if spans is not None and len(spans) != len(texts):
            raise InputError(
                f"there are {len(texts):,} texts and {len(spans):,} lists of spans; give a list for each text"
            )
        checked_spans = [
            [_checked_span(span, text) for span in text_spans]
            for text, text_spans in zip(texts, spans or (), strict=False)
        ]
        batches = list(_batches(texts))
        progress = display.reporter().stage("Tagging", len(texts)) if len(batches) > 1 else nullcontext(lambda _: None)
        tagged: list[TaggedText] = []
        with progress as advance:
            for batch in batches:
                if spans is None:
                    tagged += self._strings.tag(texts[batch], min_confidence)
                else:
                    tagged += self._strings.tag_spans(texts[batch], checked_spans[batch], min_confidence)
                advance(len(tagged))
        return tagged

    def _tag_tokens(self, given: Any, min_confidence: float) -> list[Label | None] | list[list[Label | None]]:
        items = frames.tokens_of(given)
        is_one_text = all(isinstance(item, str) for item in items)
        sentences = [items] if is_one_text else items
        tagged = self._tag(list(map(_join_tokens, sentences)), min_confidence, None)
        token_labels = list(map(_align_to_tokens, sentences, tagged))
        return token_labels[0] if is_one_text else token_labels

    def explain(self, text: str) -> list[Explained]:
        """Label a text, and list the log odds that each context word, rule and prior adds, as `tag --explain` does."""
        if not isinstance(text, str):
            raise TypeError(f"explain takes a string, not {type(text).__name__}")
        return self._strings.explain(text)

    def senses(self, word: str | None = None) -> list[Sense]:
        """List the senses that the run chooses among: of a word such as "bank" or "bank.n", or of all its words."""
        targets = self._text_tagger.tagger.inventory
        if word is None:
            groups = [(targets, group) for group in range(len(targets.lemma))]
        else:
            inventories = self._text_tagger.inventories
            groups = [(inventory, group) for inventory in inventories for group in inventory.groups(*parse_word(word))]
            groups = groups or [(targets, group) for group in word_groups(targets, [word])]  # its error suggests words
        wordnet = self._text_tagger.wordnet
        return [sense for inventory, group in groups for sense in senses_of(inventory, wordnet, group)]

    def labels(self) -> pa.Table:
        """Read all the rows in the run's `labels/` folder."""
        if self.path is None:
            raise InputError("WordNet's seed model has no labels; load a run")
        return read_labels(self.path)

    def weak_spots(self) -> list[WeakSpot]:
        """List the words and senses whose labels are missing or not to be trusted, each with a next step."""
        return [] if self.path is None else list(open_run(self.path).findings.weak_spots)

    def evaluate(
        self,
        gold: Table,
        keys: Path | None = None,
        *,
        baseline: Literal["first-sense", "lesk"] | None = None,
        beta: float = 1.0,
        clusters: bool = False,
    ) -> Evaluation:
        """Score the model on a table of examples, or on all-words XML and its keys, as `evaluate --json` does."""
        if baseline not in (None, *BASELINES):
            raise InputError(f"baseline={baseline!r}: must be one of {', '.join(BASELINES)}")
        with table_file(gold, "gold", frames.sense_rows) as path:
            labelled = read_gold(path, optional_path(keys), UnusedInput(Reporter().warn))
        answerer = Answerer(self._text_tagger.tagger, self._text_tagger.wordnet, baseline, Reporter().warn)
        return score_answers(answerer.answer(labelled), self._text_tagger.model.has_named_senses, beta, clusters)


def load(
    run: Path | None = None,
    *,
    trust_rules: bool = False,
    encoder: bool = True,
    device: Device = "auto",
    round: int | None = None,
    wordnet: Path | None = None,
    offline: bool = False,
) -> Run:
    """Open a run or an exported model; with none, WordNet's seed model. Python rules run only with `trust_rules`."""
    check_device(device)
    if run is None:
        if round:
            raise InputError(f"round={round} needs a run: without one there is only the seed model")
        return Run(None, dictionary_model(optional_path(wordnet), offline))

    def open_latest() -> Run:
        state = open_run(os.fspath(run))
        model = state.model(round)
        api = task_of(state).api
        if api is None:
            raise InputError(f"{state.folder} labels whole texts; open it with sensegrow.load_sentences")
        if not trust_rules and any(rule.is_code for rule in model.rules):
            Reporter().warn(f"the Python rules of {state.folder} are left out; allow them with trust_rules=True")
        opened: Run = pkgutil.resolve_name(api)(state.folder, model.for_tagging(trust_rules, encoder, device))
        return opened

    return despite_commits(os.fspath(run), open_latest)


def read_labels(folder: str) -> pa.Table:
    """Read all the label files of a run into one table, starting again if another process commits meanwhile."""
    return despite_commits(folder, lambda: pa.concat_tables(map(read_parquet, label_files(open_run(folder)))))


def summary_html(folder: str) -> str:
    """Return HTML tables of a run's main figures and its first weak spots, for a notebook."""
    run = open_run(folder)
    if not run.published:
        return display.note(f"{folder}: a model with no labels")
    figures = run.published.figures
    facts = [
        ("read", amount(run.read.documents, "document")),
        ("rows", f"{figures.rows:,}, machine-made but for seeds and reviews"),
        (f"{task_of(run).label_plural} with rows", f"{figures.senses:,}"),
        ("mean confidence", f"{figures.mean_confidence:.2f}"),
        ("round", run.published.round),
    ]
    summary = display.table(["run", folder], facts)
    spots = run.findings.weak_spots
    if spots:
        rows = [(spot.word, spot.problem, spot.next_step) for spot in spots[:_WEAK_SPOTS_SHOWN]]
        summary += display.table(["word", "weak spot", "next step"], rows)
    if len(spots) > _WEAK_SPOTS_SHOWN:
        summary += display.note(f"weak_spots() has all {len(spots):,}.")
    return summary


def _checked_span(span: Sequence[int], text: str) -> Span:
    is_pair = isinstance(span, Sequence | np.ndarray) and len(span) == 2
    if not (is_pair and all(isinstance(offset, int | np.integer) for offset in span)):
        raise InputError(f"the span {span!r:.40} is no pair of whole numbers; give spans=[(start, end), ...]")
    start, end = map(int, span)
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"the span ({start}, {end}) is not within its text of {len(text):,} characters; "
            "give offsets in characters, the start before the end"
        )
    return start, end


def _batches(texts: Sequence[str]) -> Iterator[slice]:
    start = 0
    characters = 0
    for stop, text in enumerate(texts, 1):
        characters += len(text) + 1
        if characters >= _BATCH_CHARACTERS or stop == len(texts):
            yield slice(start, stop)
            start = stop
            characters = 0


def _look_like_tokens(texts: Sequence[str]) -> bool:
    """Tell whether several strings are all short single words. CJK text has no spaces, so it never counts."""
    return len(texts) >= _MIN_TOKENS and all(
        0 < len(text) < 40 and len(text.split()) == 1 and max(text) < "\u2e80" for text in texts
    )


def _join_tokens(tokens: Iterable[str]) -> str:
    if isinstance(tokens, str):
        raise TypeError(frames.TOKENS_EXPECTED)
    return " ".join(tokens)


def _align_to_tokens(tokens: Sequence[str], labels: Sequence[Label]) -> list[Label | None]:
    """Return the first label that overlaps each token, or None. Offsets are into the tokens joined by spaces."""
    aligned: list[Label | None] = []
    index = 0
    start = 0
    for token in tokens:
        end = start + len(token)
        while index < len(labels) and labels[index].end <= start:
            index += 1
        aligned.append(labels[index] if index < len(labels) and labels[index].start < end else None)
        start = end + 1
    return aligned
