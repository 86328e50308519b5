"""A run of senses, opened in Python."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any, Literal, overload

import pyarrow as pa

from sensegrow.api import display, frames, progress, stored, texts
from sensegrow.api.frames import Frame, Path, Records, Table
from sensegrow.api.keywords import Device, text_of
from sensegrow.api.labelling import Explained, Labeller, Sense, senses_of
from sensegrow.api.labels import Label, TaggedText, TaggedTexts
from sensegrow.api.spooling import table_file
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, UnusedInput
from sensegrow.bootstrap.core.settings import Settings, check_device
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.evaluation.baselines import BASELINES
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.findings import WeakSpot
from sensegrow.bootstrap.run.folder import despite_commits, open_run
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tagging.cache import dictionary_model
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.targets import parse_word, word_groups
from sensegrow.evaluating import Evaluation, score_answers
from sensegrow.tagging.spans import Span, checked_span
from sensegrow.tagging.tagger import TextTagger


class Run:
    """A run with the model that it had when it was opened. Get one from `load`, `grow` or `induce`."""

    def __init__(self, path: str | None, model: Model) -> None:
        self.path = path
        self._held = TextTagger(model, Reporter())
        self._labeller = Labeller(self._held)

    def __repr__(self) -> str:
        return f"sensegrow.load({self.path!r})"

    def _repr_html_(self) -> str:
        return display.note("WordNet's seed model") if self.path is None else stored.summary_html(self.path)

    def _tag(self, own: Sequence[str], floor: float, spans: Sequence[Iterable[Span]] | None) -> list[TaggedText]:
        if spans is not None and len(spans) != len(own):
            raise InputError(
                f"there are {len(own):,} texts and {len(spans):,} lists of spans; give a list for each text"
            )
        checked = [[checked_span(span, text) for span in each] for text, each in zip(own, spans or (), strict=False)]
        batches = list(texts.batches(own))
        tagged = list[TaggedText]()
        is_long = len(batches) > 1
        with progress.reporter().stage("Tagging", len(own)) if is_long else nullcontext(lambda _: None) as advance:
            for batch in batches:
                if spans is None:
                    tagged += self._labeller.tag(own[batch], floor)
                else:
                    tagged += self._labeller.tag_spans(own[batch], checked[batch], floor)
                advance(len(tagged))
        return tagged

    def _tag_tokens(self, given: Any, floor: float) -> list[Label | None] | list[list[Label | None]]:
        items = texts.tokens_of(given)
        is_one = all(isinstance(item, str) for item in items)
        sentences = [items] if is_one else items
        found = list(map(texts.by_token, sentences, self._tag(list(map(texts.joined, sentences)), floor, None)))
        return found[0] if is_one else found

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
        """The labels of a text, or of each of many, which is much quicker. A text is one discourse.

        With `spans`, there is a label for each of these (start, end). With `tokens`, a text is a list of tokens, and
        each gets the label that covers it, or None.
        """
        Settings(min_confidence=min_confidence)
        if tokens and spans is not None:
            raise InputError("spans are offsets in a string; give them or tokens=True, not both")
        if tokens:
            return self._tag_tokens(text, min_confidence)
        if isinstance(text, str):
            return self._tag([text], min_confidence, None if spans is None else [spans])[0]
        given = texts.texts_of(text, "tag")
        if isinstance(text, list | tuple) and not frames.is_table(text) and texts.look_like_tokens(given.strings):
            Reporter().warn("each of these strings is tagged as a text of its own; if they are tokens, add tokens=True")
        tagged = self._tag(given.strings, min_confidence, None if spans is None else frames.values_of(spans))
        return TaggedTexts(tagged, given.index)

    def explain(self, text: str) -> list[Explained]:
        """What each word, rule and prior adds to each decision, as `tag --explain` shows it."""
        if not isinstance(text, str):
            raise TypeError(f"explain takes a string, not {type(text).__name__}")
        return self._labeller.explain(text)

    def senses(self, word: str | None = None) -> list[Sense]:
        """The senses that the run chooses among: of a word such as "bank" or "bank.n", or of all its words."""
        held = self._held
        own = self._held.tagger.inventory
        if word is None:
            groups = [(own, group) for group in range(len(own.lemma))]
        else:
            inventories = filter(None, [own, held.unambiguous])
            groups = [(each, group) for each in inventories for group in each.groups(*parse_word(word))]
            groups = groups or [(own, group) for group in word_groups(own, [word])]  # which names the nearest
        return [sense for inventory, group in groups for sense in senses_of(inventory, held.wordnet, group)]

    def labels(self) -> pa.Table:
        """The rows of `labels/`."""
        return stored.labels_of(self.path)

    def weak_spots(self) -> list[WeakSpot]:
        """Where the labels are missing or not to be trusted, each with a next step."""
        return stored.weak_spots_of(self.path)

    def evaluate(
        self,
        gold: Table,
        keys: Path | None = None,
        *,
        baseline: Literal["first-sense", "lesk"] | None = None,
        beta: float = 1.0,
        clusters: bool = False,
    ) -> Evaluation:
        """Score the model on examples, or all-words XML and its keys. The fields are `evaluate --json`'s."""
        if baseline not in (None, *BASELINES):
            raise InputError(f"baseline={baseline!r}: must be one of {', '.join(BASELINES)}")
        with table_file(gold, "gold", frames.sense_rows) as path:
            labelled = read_gold(path, text_of(keys), UnusedInput(Reporter().warn))
            held = self._held
        answers = Answerer(held.tagger, held.wordnet, baseline, Reporter().warn).answer(labelled)
        return score_answers(answers, held.model.has_named_senses, beta, clusters)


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
    """Open a run or an exported model; with none, WordNet's gloss model. Python rules run only with `trust_rules`."""
    check_device(device)
    if run is None:
        if round:
            raise InputError(f"round={round} needs a run: without one there is only the seed model")
        return Run(None, dictionary_model(text_of(wordnet), offline))

    def opened() -> Run:
        folder = open_run(os.fspath(run))
        model = folder.model(round)
        if task_of(folder).labels_texts:
            raise InputError(f"{folder.folder} labels whole texts; open it with sensegrow.load_sentences")
        if not trust_rules and any(rule.is_code for rule in model.rules):
            Reporter().warn(f"the Python rules of {folder.folder} are left out; allow them with trust_rules=True")
        return Run(folder.folder, model.for_tagging(trust_rules, encoder, device))

    return despite_commits(os.fspath(run), opened)
