"""Decide what a `sentences grow` command means for its folder. From there on it is a `grow`."""

import dataclasses
from typing import Any

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import FILE_SETTINGS, FLOOR_BY_RANK, Settings, option_name
from sensegrow.bootstrap.core.traits import CLASSIFIED
from sensegrow.bootstrap.corpus.tables import read_table
from sensegrow.bootstrap.knowledge.database import NO_VERSION
from sensegrow.bootstrap.run.folder import RunFolder, open_run
from sensegrow.bootstrap.run.manifest import Classifying
from sensegrow.bootstrap.run.manifest_file import MANIFEST, has_manifest
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.tagging.labels import schema
from sensegrow.bootstrap.tasks.sentences import folder
from sensegrow.bootstrap.tasks.sentences.growing.featurising import short_hash
from sensegrow.bootstrap.tasks.sentences.growing.upgrading import upgrade
from sensegrow.bootstrap.tasks.sentences.heads import HEADS
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, ENTAILMENT, PARAPHRASE
from sensegrow.bootstrap.tasks.sentences.units import Units
from sensegrow.bootstrap.text.languages import ENGLISH

from ..runners.runner import Runner
from .grow import Outcome, Request, go_on, is_overtaken, with_loaded_teacher

_ROUNDS = 12
# Chosen on SST-2's train and dev files, from 40 seeds. So few seldom give a text the 0.8 that a sense needs.
_TEXT_FLOOR = 0.6
_PAIR_FLOOR = 0.8


def _check(request: Request, options: Classifying) -> None:
    if options.task not in (None, CLASSIFY, PARAPHRASE, ENTAILMENT):
        raise InputError(
            f"--task {options.task}: grow gives labels, so it must be {CLASSIFY}, {PARAPHRASE} or {ENTAILMENT}"
        )
    if options.model not in HEADS:
        raise InputError(
            f"--model {options.model}: must be one of {', '.join(HEADS)}; train a network on the labels afterwards"
        )
    corpus = Settings.from_flat(request.settings).corpus
    Units(options.unit, corpus)
    schema(corpus.keep, CLASSIFIED)


def _held(out: str) -> RunFolder | None:
    """The folder's run, if it has one."""
    kind = folder.kind_of(out)
    if kind == folder.RUN:
        upgrade(out)
    elif kind is not None:
        raise InputError(f"--out {out} holds a sentence {kind}; choose a new or empty folder")
    if has_manifest(out):
        run = open_run(out)
        run.require_whole()
        if not run.traits.labels_texts and (run.kept or run.pending):
            raise InputError(f"--out {out} holds a run of senses; choose a new or empty folder")
        return run
    if held := folder.foreign_names(out, folder.RUN):
        raise InputError(
            f'--out {out} holds "{held[0]}", which this command did not write; choose a new or empty folder'
        )
    return None


def _is_of_pairs(seeds: str, options: Classifying) -> bool:
    return options.task != CLASSIFY if options.task else "text_a" in read_table(seeds)[0].cells


def _floor(settings: dict[str, Any], options: Classifying) -> dict[str, Any]:
    """The floor for a run that is given none."""
    if settings.get("inventory"):
        return {"min_confidence": FLOOR_BY_RANK, "by_rank": True}
    of_pairs = _is_of_pairs(settings["seeds"], options)
    return {"min_confidence": _PAIR_FLOOR if of_pairs else _TEXT_FLOOR, "by_rank": not of_pairs}


def _borrowed(given: dict[str, Any]) -> dict[str, str]:
    manifests = [files.join(given[name], MANIFEST) for name in ("run", "network") if name in given]
    return (
        {"borrowed": short_hash([files.digest(manifest) for manifest in manifests if files.exists(manifest)])}
        if manifests
        else {}
    )


def _anew(run: RunFolder, request: Request, given: dict[str, Any]) -> tuple[Settings, Classifying]:
    """The command's options, and the default of every other. Only a teacher is remembered."""
    if not (request.settings.get("inventory") or request.settings.get("seeds")):
        raise InputError("there is nothing to grow from; give --classes, or --seeds, or both")
    options = Classifying(**given)
    teaching = {name: getattr(run.settings, name) for name in ("teacher", "teacher_budget")}
    floor = {} if "min_confidence" in request.settings else _floor(request.settings, options)
    return Settings.from_flat({"rounds": _ROUNDS} | floor | request.settings | teaching), options


def _amended(run: RunFolder, request: Request, given: dict[str, Any]) -> tuple[Settings, Classifying]:
    """The run's options, overridden by the command's."""
    assert run.classifying is not None
    options = dataclasses.replace(run.classifying, **given)
    own = request.settings
    is_other_task = not run.settings.inventory and (
        "inventory" in own or ("seeds" in own and _is_of_pairs(own["seeds"], options) != options.of_pairs)
    )
    floor = _floor(own, options) if is_other_task else {}
    floor = {"by_rank": False} if "min_confidence" in own else floor
    teaching = {name: getattr(run.settings, name) for name in ("teacher", "teacher_budget")}
    return Settings.from_flat(run.settings.flat() | floor | own | teaching), options


def _read_otherwise(run: RunFolder, settings: Settings) -> list[str]:
    before = vars(run.settings.corpus)
    after = vars(settings.corpus)
    return [option_name(name) for name in before if name != "strict" and before[name] != after[name]]


def _set(run: RunFolder, request: Request, given: dict[str, Any]) -> RunFolder:
    """The run with the options that it is to have: its own, but for those of the command. Nothing is committed."""
    settings, options = (_amended if run.given else _anew)(run, request, given)
    if run.inputs and (differing := _read_otherwise(run, settings)):
        if run.kept:
            raise InputError(
                f"{request.out} has read its text with another {differing[0]}; leave it out, or give a new --out"
            )
        run.keep_ledger([])
        run.inputs = []
        run.shards = []
        run.unscored = []
    run.settings, run.classifying = (
        settings,
        dataclasses.replace(options, of_pairs=bool(run.classifying and run.classifying.of_pairs)),
    )
    run.given = {name: own for name, own in run.given.items() if getattr(settings, name)}
    return run


def _open(request: Request, given: dict[str, Any]) -> RunFolder:
    """The run to go on with. One that has labelled nothing gives way to a command that differs."""
    run = _held(request.out)
    if run and (run.kept or run.pending):
        run.check()
        held = open_run(run.folder)
        run = _set(run, request, given)
        if run.kept or not is_overtaken(run, request):
            return run
        if not request.corpus:
            raise InputError(
                f"{request.out} has labelled nothing yet, and starts anew with these changes; give its CORPUS"
            )
        held.clear()
        new = RunFolder(run.settings, NO_VERSION, classifying=run.classifying)
    else:
        new = RunFolder(Settings(), NO_VERSION)
        new.settings, new.classifying = _anew(new, request, given)
    return dataclasses.replace(new, language_name=ENGLISH.name, folder=files.absolute(request.out))


def classify(request: Request, given: dict[str, Any], runner: Runner) -> Outcome:
    """As `grow_run`. `given` are those of the fields of `Classifying` that the user gave."""
    _check(request, Classifying(**given))
    runner.check_job([request.out, *request.corpus])
    request = with_loaded_teacher(request)
    with sole_writer(request.out):
        run = _open(request, given | _borrowed(given))
        named = {name: value for name in FILE_SETTINGS if not run.given and (value := getattr(run.settings, name))}
        return go_on(run, dataclasses.replace(request, settings=named | request.settings), runner)
