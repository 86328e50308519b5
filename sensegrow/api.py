"""The Python API. Only `grow` and `induce` import Beam."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack, overload

import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Settings, check_device
from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.evaluation.answers import Answerer
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.folder import despite_commits, open_run
from sensegrow.bootstrap.tagging.cache import dictionary_model
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.config import checked_settings
from sensegrow.evaluating import Evaluation, score_answers
from sensegrow.rules import teachers
from sensegrow.rules.teachers import Ask
from sensegrow.tagging import TextTagger

Path = str | os.PathLike[str]
_COPIED = "lemma", "pos", "sense", "confidence", "origin"
_AT_ONCE = 1_000_000  # characters


@dataclass(frozen=True, slots=True)
class Label:
    """An occurrence in a tagged text: `word == text[start:end]`. `sense` is None where the model abstains."""

    word: str
    start: int
    end: int
    lemma: str
    pos: str
    sense: str | None
    confidence: float
    origin: str


class _Shared(TypedDict, total=False):
    encoder: Path
    random_seed: int
    documents: str
    text_field: str
    id_field: str
    keep: Sequence[str]
    encoding: str
    strict: bool


class _Growing(_Shared, total=False):
    words: Sequence[str]
    inventory: Path
    seeds: Path
    rules: Path | Sequence[Path]
    dev: Path
    aligned: Sequence[Path]
    lexicon: Path
    model: str
    optimiser: str
    rounds: int
    top_k: int
    min_confidence: float
    prior: str
    discourse: bool
    max_prepared: str
    link: bool
    teacher_budget: int
    language: str


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"tag takes a string or strings, not {type(text).__name__}")
        batch.append(text)
        if (size := size + len(text) + 1) >= _AT_ONCE:
            yield batch
            batch, size = [], 0
    yield from filter(None, [batch])


class Run:
    """A run with the model that it had when it was opened. Get one from `load`, `grow` or `induce`."""

    def __init__(self, path: str | None, model: Model) -> None:
        self.path = path
        self._tagger = TextTagger(model, Reporter())

    def __repr__(self) -> str:
        return f"sensegrow.load({self.path!r})"

    @overload
    def tag(self, text: str, min_confidence: float = 0.0) -> list[Label]: ...  # type: ignore[overload-overlap]
    @overload
    def tag(self, text: Iterable[str], min_confidence: float = 0.0) -> list[list[Label]]: ...
    def tag(self, text: str | Iterable[str], min_confidence: float = 0.0) -> list[Label] | list[list[Label]]:
        """The labels of a text, or of each of many, which is much quicker. A text is one discourse."""
        Settings(min_confidence=min_confidence)
        tagged = [
            [
                Label(
                    row["text"][row["start"] : row["end"]],
                    row["doc_start"],
                    row["doc_end"],
                    *(row[name] for name in _COPIED),
                )
                for row in rows
            ]
            for batch in _batches([text] if isinstance(text, str | bytes) else text)
            for rows in self._tagger.tag(batch, min_confidence)
        ]
        return tagged[0] if isinstance(text, str) else tagged

    def labels(self) -> pa.Table:
        """The rows of `labels/`."""
        if self.path is None:
            raise InputError("WordNet's seed model has no labels; load a run")
        path = self.path
        return despite_commits(path, lambda: pa.concat_tables(map(read_parquet, open_run(path).label_files())))

    def evaluate(self, gold: Path, keys: Path | None = None) -> Evaluation:
        """Score the model on an examples table, or all-words XML and its keys. The fields are `evaluate --json`'s."""
        labelled, held = read_gold(os.fspath(gold), _text(keys), Unused(Reporter().warn)), self._tagger
        answers = Answerer(held.tagger, held.wordnet, None, Reporter().warn).answer(labelled)
        return score_answers(answers, held.model.traits)


def _text(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def _paths(paths: Path | Iterable[Path]) -> list[str]:
    return [os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _settings(given: Any, known: type, place: str) -> dict[str, Any]:
    if unknown := list(given.keys() - known.__annotations__.keys()):
        raise TypeError(f"{place} got an unexpected keyword argument {unknown[0]!r}")

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return checked_settings({name: plain(value) for name, value in given.items() if value is not None}, place)


def load(run: Path | None = None, *, trust_rules: bool = False, encoder: bool = True, device: str = "auto") -> Run:
    """Open a run or an exported model; with none, WordNet's gloss model. Python rules run only with `trust_rules`."""
    check_device(device)
    if run is None:
        return Run(None, dictionary_model())
    return despite_commits(os.fspath(run), lambda: _load(os.fspath(run), trust_rules, encoder, device))


def _load(folder: str, trust_rules: bool, encoder: bool, device: str) -> Run:
    model = (opened := open_run(folder)).model()
    if not trust_rules and any(each.is_code for each in model.rules):
        Reporter().warn(f"the Python rules of {opened.folder} are left out; allow them with trust_rules=True")
    return Run(opened.folder, model.for_tagging(trust_rules, encoder, device))


def grow(
    corpus: Path | Iterable[Path],
    out: Path,
    *,
    workers: int | None = None,
    beam: Sequence[str] = (),
    trust_rules: bool = False,
    wordnet: Path | None = None,
    offline: bool = False,
    teacher: Path | Ask | None = None,
    device: str = "auto",
    **settings: Unpack[_Growing],
) -> Run:
    """Grow labels and models, as `sensegrow grow` does. `beam` holds Beam's own options, as on a command line."""
    from sensegrow.rules.loading import is_all_named
    from sensegrow.summary import warnings
    from sensegrow.transforms.jobs.grow import Request, grow_run
    from sensegrow.transforms.runners.runner import Runner

    given = _settings(settings, _Growing, "grow()")
    if isinstance(teacher, str | os.PathLike):
        given["teacher"], teacher = os.fspath(teacher), None
    function = None if teacher is None else teachers.teacher(teacher)
    request = Request(_paths(corpus), os.fspath(out), given, _text(wordnet), offline, trust_rules, teacher=function)
    outcome = grow_run(request, runner := Runner(beam, workers, device=device))
    for warning in warnings(outcome.run) if outcome.intakes else ():
        runner.reporter.warn(warning)
    return load(
        out, trust_rules=trust_rules or is_all_named(outcome.run.model(), given.get("rules", ())), device=device
    )


def induce(
    corpus: Path | Iterable[Path],
    out: Path,
    *,
    words: Sequence[str] = (),
    examples: Path | None = None,
    senses: int | None = None,
    language: str = "auto",
    workers: int | None = None,
    beam: Sequence[str] = (),
    wordnet: Path | None = None,
    offline: bool = False,
    device: str = "auto",
    **settings: Unpack[_Shared],
) -> Run:
    """Find senses by clustering, as `sensegrow induce` does. With `examples`, the corpus may be an empty list."""
    from sensegrow.transforms.jobs.induce import InduceRequest, induce_run
    from sensegrow.transforms.runners.runner import Runner

    given, chosen = _settings(settings, _Shared, "induce()"), _settings({"words": words}, _Growing, "induce()")["words"]
    request = InduceRequest(
        _paths(corpus), os.fspath(out), chosen, _text(examples), senses, language, given, _text(wordnet), offline
    )
    return load(induce_run(request, Runner(beam, workers, device=device)).folder)
