"""`grow` and `induce`, and the keywords that the API's functions share with the command line's options."""

import contextlib
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from sensegrow.api import display, frames
from sensegrow.api.frames import Corpus, Path, Table, optional_path
from sensegrow.api.run import Device, Run, load
from sensegrow.api.spooling import corpus_files, table_file, tables_stored_in_run
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.bootstrap.run.task import task_to_grow
from sensegrow.config import checked_overrides, read_config
from sensegrow.rules import teachers
from sensegrow.rules.llm.teacher import TWO_TEACHERS, LlmTeacher, open_llm
from sensegrow.rules.teachers import Ask, Teacher
from sensegrow.rules.user_files import is_all_code_named

Head = Literal["auto", "kernel", "nb", "loglinear", "svm"]
Representation = Literal["bag", "vectors", "encoder", "network"]
_SHORTHANDS = {
    "terms": frames.term_rows,
    "inventory": frames.inventory_rows,
    "seeds": frames.sense_rows,
    "dev": frames.sense_rows,
}


class ReadingKeywords(TypedDict, total=False):
    """The keywords that say how a corpus is read. They are declared so that an editor can show their types."""

    documents: Literal["auto", "file", "line", "paragraph"]
    text_field: str
    id_field: str
    encoding: str
    strict: bool


class InduceKeywords(ReadingKeywords, total=False):
    """The settings that `induce` takes as further keywords."""

    encoder: Path
    random_seed: int
    keep: Sequence[str]
    replace_by_id: bool


class GrowKeywords(InduceKeywords, total=False):
    """The settings that `grow` takes as further keywords."""

    words: Sequence[str]
    inventory: Table
    terms: Table
    under: Sequence[str]
    seeds: Table
    rules: Path | Sequence[Path]
    dev: Table
    aligned: Sequence[Path]
    lexicon: Path
    model: Literal["auto", "nb", "loglinear", "svm"]
    optimiser: Literal["lbfgs", "gradient", "cg", "sgd"]
    rounds: int
    top_k: int
    min_confidence: float
    prior: Literal["auto", "counts", "corpus", "uniform"]
    discourse: bool
    max_prepared: str
    link: bool
    closed: bool
    teacher_budget: int
    language: str


class GrowSentencesKeywords(ReadingKeywords, total=False):
    """The settings that `grow_sentences` takes as further keywords."""

    seeds: Table
    rules: Path | Sequence[Path]
    language: str
    encoder: Path | Literal[False]
    rounds: int
    top_k: int
    min_confidence: float
    teacher_budget: int
    random_seed: int
    closed: bool
    keep: Sequence[str]
    replace_by_id: bool


def require_known_keywords(keywords: Mapping[str, Any], known: type, caller: str) -> None:
    """Raise Python's usual `TypeError` for a keyword that the TypedDict `known` does not declare."""
    unknown = list(keywords.keys() - known.__annotations__.keys())
    if unknown:
        raise TypeError(f"{caller} got an unexpected keyword argument {unknown[0]!r}")


def as_overrides(keywords: Mapping[str, Any], caller: str) -> Overrides:
    """Validate keyword arguments as settings, naming `caller` in errors. A keyword that is None counts as not given."""

    def normalise(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(normalise, value))
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return checked_overrides({name: normalise(value) for name, value in keywords.items() if value is not None}, caller)


def split_teacher(teacher: Path | Ask | None, llm: str | None = None) -> tuple[Overrides, Teacher | None]:
    """Return (settings, teacher) for the `teacher` argument: a path goes in the settings, a function is wrapped."""
    if teacher is not None and llm is not None:
        raise InputError(TWO_TEACHERS)
    if isinstance(teacher, str | os.PathLike):
        return Overrides(teacher=os.fspath(teacher)), None
    return Overrides(), None if teacher is None else teachers.teacher(teacher)


def opened_llm(
    model: str | None, url: str | None, concurrency: int | None, quiet: bool = False
) -> contextlib.AbstractContextManager[LlmTeacher | None]:
    """Open the teacher of the keyword `llm`, or give None without it. Its lines go to standard error."""

    def show_line(line: str) -> None:
        print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr, flush=True)

    return open_llm(model, url, concurrency, show_line, quiet)


def grow(
    corpus: Corpus,
    out: Path,
    *,
    workers: int | None = None,
    beam: Sequence[str] = (),
    trust_rules: bool = False,
    wordnet: Path | None = None,
    offline: bool = False,
    teacher: Path | Ask | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    llm_concurrency: int | None = None,
    device: Device = "auto",
    config: Path | None = None,
    quiet: bool = False,
    **settings: Unpack[GrowKeywords],
) -> Run:
    """Grow labels and models, as `sensegrow grow` does. `beam` holds Beam's own options, as on a command line."""
    from sensegrow.api.run_warnings import warnings
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.jobs.workflow import workflow_named
    from sensegrow.transforms.runners.runner import Runner

    require_known_keywords(settings, GrowKeywords, "grow()")
    if "terms" in settings:
        settings["terms"] = frames.term_table(settings["terms"])
    out = os.fspath(out)
    teacher_setting, teacher_function = split_teacher(teacher, llm)
    runner = Runner(beam, workers, display.reporter(quiet), device)
    with (
        opened_llm(llm, llm_url, llm_concurrency, quiet) as llm_teacher,
        tables_stored_in_run(out, settings, _SHORTHANDS) as keywords,
    ):
        from_config = read_config(os.fspath(config)) if config else Overrides()
        overrides = from_config | as_overrides(keywords, "grow()") | teacher_setting
        with corpus_files(corpus, overrides, out) as paths:
            request = Request(
                paths,
                out,
                overrides,
                optional_path(wordnet),
                offline,
                trust_rules,
                teacher=llm_teacher or teacher_function,
            )
            outcome = job.grow(request, workflow_named(task_to_grow(overrides)), runner)
    if outcome.intakes:
        for warning in warnings(outcome.run):
            runner.reporter.warn(warning)
    is_trusted = trust_rules or is_all_code_named(outcome.run.model(), overrides.rules or ())
    return load(out, trust_rules=is_trusted, device=device)


def induce(
    corpus: Corpus,
    out: Path,
    *,
    words: Sequence[str] = (),
    examples: Table | None = None,
    senses: int | Literal["auto"] | None = None,
    language: str = "auto",
    workers: int | None = None,
    beam: Sequence[str] = (),
    wordnet: Path | None = None,
    offline: bool = False,
    device: Device = "auto",
    quiet: bool = False,
    **settings: Unpack[InduceKeywords],
) -> Run:
    """Find senses by clustering, as `sensegrow induce` does. With `examples`, the corpus may be an empty list."""
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks import induction

    require_known_keywords(settings, InduceKeywords, "induce()")
    out = os.fspath(out)
    overrides = as_overrides(settings, "induce()")
    target_words = as_overrides({"words": words}, "induce()").words or ()
    examples_file = (
        contextlib.nullcontext() if examples is None else table_file(examples, "examples", frames.sense_rows)
    )
    with corpus_files(corpus, overrides, out) as paths, examples_file as examples_path:
        request = Request(paths, out, overrides, optional_path(wordnet), offline)
        arguments = induction.InduceArguments(target_words, examples_path, senses, language)
        runner = Runner(beam, workers, display.reporter(quiet), device)
        return load(induction.induce(request, arguments, runner).folder)
