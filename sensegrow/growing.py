"""Decide what a `grow` command means for its folder: a new run, one to resume, or a conflict."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bootstrap.cache import seed_model
from bootstrap.corpus.paths import CorpusFile, list_corpus
from bootstrap.errors import InputError
from bootstrap.settings import FILE_SETTINGS, Settings, named_files, option_name
from bootstrap.storage import files
from bootstrap.storage.labels import schema
from bootstrap.storage.run import Run, is_run, open_run
from sensegrow import summary
from transforms.jobs.grow import Start, grow
from transforms.runner import Runner


@dataclass(frozen=True)
class Request:
    corpus: Sequence[str]
    out: str
    settings: dict[str, Any] = field(default_factory=dict)  # only those that the user gave
    wordnet: str | None = None
    offline: bool = False
    trust_rules: bool = False


def _earlier_run(out: str) -> Run | None:
    """The run to go on with. One that never reached round 0 has nothing worth keeping."""
    if is_run(out):
        run = open_run(out)
        return run if run.rounds else None
    if files.exists(out) and (not files.is_folder(out) or any(not name.startswith(".") for name in files.names(out))):
        raise InputError(f"--out {out} is not a run, and is not empty; choose a new folder")
    return None


def _fingerprints(settings: dict[str, Any]) -> dict[str, list[str]]:
    return {
        name: [file.fingerprint().sha256 for path in paths if files.exists(path) for file in list_corpus([path])]
        for name, paths in named_files(settings).items()
    }


def _corpus(request: Request) -> list[CorpusFile]:
    """Without the files that settings name; but the English side of aligned text is labelled too."""
    named = [path for paths in named_files(request.settings).values() for path in paths]
    aligned = [dataclasses.replace(file, by_line=True) for file in list_corpus(request.settings.get("aligned", ())[:1])]
    return list_corpus(request.corpus, exclude=[request.out, *named], may_be_empty=bool(aligned)) + aligned


def _conflicts(run: Run, request: Request, corpus: Sequence[CorpusFile]) -> list[str]:
    kept, model = run.settings.flat(), run.model()
    conflicts = [
        f"{option_name(name)} (the run has {','.join(kept[name]) or None if isinstance(value, tuple) else kept[name]})"
        for name, value in request.settings.items()
        if name not in (*FILE_SETTINGS, "strict") and value != kept[name]
    ]
    conflicts += [
        option_name(name) for name, now in _fingerprints(request.settings).items() if now != run.fingerprints.get(name)
    ]
    if request.wordnet and seed_model(request.wordnet).wordnet != model.wordnet:
        conflicts.append("--wordnet")
    if sorted(file.fingerprint().sha256 for file in corpus) != sorted(each.sha256 for each in run.inputs):
        conflicts.append("the corpus")
    return conflicts


def _start(request: Request, settings: Settings, runner: Runner) -> tuple[Run, Start]:
    model = seed_model(request.wordnet, request.offline, runner.reporter.say)
    run = Run(files.absolute(request.out), settings, model.load_wordnet().version, _fingerprints(request.settings))
    return run, Start(model, request.offline)


def grow_run(request: Request, runner: Runner) -> Run:
    """Grow, and show the rounds."""
    settings, run, start = Settings.from_flat(request.settings), _earlier_run(request.out), None
    schema(settings.corpus.keep)  # refuses clashing fields before any work is done
    corpus = _corpus(request)
    if run is None:
        run, start = _start(request, settings, runner)
    elif conflicts := _conflicts(run, request, corpus):
        raise InputError(f"{request.out} holds a run that differs in {', '.join(conflicts)}; choose a new --out")
    else:
        code = [each for each in run.model().rules if each.is_code]
        if code and not (run.stopped or request.trust_rules or "rules" in request.settings):
            raise InputError(
                f"{request.out} holds Python rules; give the same --rules, or read "
                f"{run.model().path(code[0].stored)} and allow it with --trust-rules"
            )
        runner.reporter.say(
            f"{request.out} is finished already" if run.stopped else f"Resuming after round {len(run.rounds) - 1}"
        )
    for finished in grow(run, corpus, start, runner):
        runner.reporter.say(summary.round_line(finished))
    summary.show_rounds(run, request.out)
    for warning in summary.warnings(run):
        runner.reporter.warn(warning)
    if run.settings.rounds and not run.rounds[run.labelled].figures.rows:
        runner.reporter.warn(
            "no occurrence was confident enough; lower --min-confidence, or describe the senses more fully"
        )
    return run
