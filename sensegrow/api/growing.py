"""`grow` and `induce`."""

import contextlib
import os
from collections.abc import Sequence
from typing import Literal, Unpack

from sensegrow.api import frames, progress
from sensegrow.api.frames import Corpus, Path, Table
from sensegrow.api.keywords import Device, Growing, Inducing, as_overrides, require_known, text_of
from sensegrow.api.run import Run, load
from sensegrow.api.spooling import corpus_files, kept_in_run, table_file
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.config import read_config
from sensegrow.rules import teachers
from sensegrow.rules.loading import is_all_named
from sensegrow.rules.teachers import Ask, Teacher

_TABLES = {"inventory": frames.inventory_rows, "seeds": frames.sense_rows, "dev": frames.sense_rows}


def teaching(teacher: Path | Ask | None) -> tuple[Overrides, Teacher | None]:
    """The setting that names a teacher's file, or else the teacher that is a function."""
    if isinstance(teacher, str | os.PathLike):
        return Overrides(teacher=os.fspath(teacher)), None
    return Overrides(), None if teacher is None else teachers.teacher(teacher)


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
    device: Device = "auto",
    config: Path | None = None,
    quiet: bool = False,
    **settings: Unpack[Growing],
) -> Run:
    """Grow labels and models, as `sensegrow grow` does. `beam` holds Beam's own options, as on a command line."""
    from sensegrow.summary import warnings
    from sensegrow.transforms.jobs import grow as job
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.senses import SenseWorkflow

    require_known(settings, Growing, "grow()")
    out = os.fspath(out)
    (named, function) = teaching(teacher)
    runner = Runner(beam, workers, progress.reporter(quiet), device)
    with kept_in_run(out, settings, _TABLES) as kept:
        given = (read_config(os.fspath(config)) if config else Overrides()) | as_overrides(kept, "grow()") | named
        with corpus_files(corpus, given, out) as paths:
            request = Request(paths, out, given, text_of(wordnet), offline, trust_rules, teacher=function)
            outcome = job.grow(request, SenseWorkflow(), runner)
    for warning in warnings(outcome.run) if outcome.intakes else ():
        runner.reporter.warn(warning)
    is_trusted = trust_rules or is_all_named(outcome.run.model(), given.rules or ())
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
    **settings: Unpack[Inducing],
) -> Run:
    """Find senses by clustering, as `sensegrow induce` does. With `examples`, the corpus may be an empty list."""
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks import induction

    require_known(settings, Inducing, "induce()")
    out = os.fspath(out)
    given = as_overrides(settings, "induce()")
    chosen = as_overrides({"words": words}, "induce()").words or ()
    marked = contextlib.nullcontext() if examples is None else table_file(examples, "examples", frames.sense_rows)
    with corpus_files(corpus, given, out) as paths, marked as table:
        request = Request(paths, out, given, text_of(wordnet), offline)
        arguments = induction.InduceArguments(chosen, table, senses, language)
        return load(
            induction.induce(request, arguments, Runner(beam, workers, progress.reporter(quiet), device)).folder
        )
