"""Decide what a `grow` command means for its folder: a new run, one to resume, or a conflict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bootstrap.cache import seed_model
from bootstrap.corpus.paths import CorpusFile, list_corpus
from bootstrap.errors import InputError
from bootstrap.inventory.targets import choose_inventory
from bootstrap.settings import Settings, option_name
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


def _earlier_run(out: str) -> Run | None:
    """The run to go on with. One that never reached round 0 has nothing worth keeping."""
    if is_run(out):
        run = open_run(out)
        return run if run.rounds else None
    if files.exists(out) and (not files.is_folder(out) or any(not name.startswith(".") for name in files.names(out))):
        raise InputError(f"--out {out} is not a run, and is not empty; choose a new folder")
    return None


def _sha256(table: str | None) -> str | None:
    return None if table is None else CorpusFile(table, table, 0).fingerprint().sha256


def _conflicts(run: Run, request: Request, corpus: Sequence[CorpusFile]) -> list[str]:
    kept, model = run.settings.flat(), run.model()
    conflicts = [
        f"{option_name(name)} (the run has {','.join(kept[name]) or None if isinstance(value, tuple) else kept[name]})"
        for name, value in request.settings.items()
        if name not in ("inventory", "strict") and value != kept[name]
    ]
    if "inventory" in request.settings and _sha256(request.settings["inventory"]) != run.inventory_sha256:
        conflicts.append("the inventory")
    if request.wordnet and seed_model(request.wordnet).wordnet != model.wordnet:
        conflicts.append("--wordnet")
    if sorted(file.fingerprint().sha256 for file in corpus) != sorted(each.sha256 for each in run.inputs):
        conflicts.append("the corpus")
    return conflicts


def _start(request: Request, settings: Settings, runner: Runner) -> tuple[Run, Start]:
    model = seed_model(request.wordnet, request.offline, runner.reporter.say)
    inventory = None if settings.all_words else choose_inventory(model, settings.words, settings.inventory)
    run = Run(files.absolute(request.out), settings, model.load_wordnet().version, _sha256(settings.inventory))
    return run, Start(model, inventory)


def grow_run(request: Request, runner: Runner) -> Run:
    """Grow, and show the rounds."""
    settings, run, start = Settings.from_flat(request.settings), _earlier_run(request.out), None
    schema(settings.corpus.keep)  # refuses clashing fields before any work is done
    table = [request.settings["inventory"]] if "inventory" in request.settings else []
    corpus = list_corpus(request.corpus, exclude=[request.out, *table])
    if run is None:
        run, start = _start(request, settings, runner)
    elif conflicts := _conflicts(run, request, corpus):
        raise InputError(f"{request.out} holds a run that differs in {', '.join(conflicts)}; choose a new --out")
    else:
        runner.reporter.say(
            f"{request.out} is finished already" if run.stopped else f"Resuming after round {len(run.rounds) - 1}"
        )
    for finished in grow(run, corpus, start, runner):
        runner.reporter.say(summary.round_line(finished))
    summary.show_rounds(run, request.out)
    if run.settings.rounds and not run.rounds[-1].figures.rows:
        runner.reporter.warn(
            "no occurrence was confident enough; lower --min-confidence, or describe the senses more fully"
        )
    return run
