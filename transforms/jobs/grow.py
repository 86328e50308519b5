"""Decide what a `grow` command means for its folder: a new run, work to resume, an intake, or a conflict."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sensegrow.bootstrap.core.errors import DamageError, InputError
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import (
    FILE_SETTINGS,
    SWITCHED_OFF,
    CorpusOptions,
    Settings,
    named_files,
    option_name,
)
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.paths import CorpusFile, Listing, list_corpus, require_files
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.rounds.steps import Inputs, Step, plan_intake
from sensegrow.bootstrap.run.edits import Edits, find_edits
from sensegrow.bootstrap.run.folder import RunFolder, open_run, require_empty
from sensegrow.bootstrap.run.manifest import Intake, Pending
from sensegrow.bootstrap.run.manifest_file import has_manifest
from sensegrow.bootstrap.run.new_files import find_new_files
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.tagging.cache import dictionary_model
from sensegrow.bootstrap.tagging.labels import schema
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.registry import steps_left, task_of
from sensegrow.bootstrap.text.languages import ENGLISH, plainness
from sensegrow.rules.teachers import Teacher, load_teacher

from ..runners.runner import Runner
from .driver import finish_intake
from .intake import begin_intake
from .knowledge import mend_rules
from .ledger import bound_prepared
from .locating import quotations_of
from .preparing import digest_corpus
from .teachers import check_teaching, fresh_figures, is_news, remembered_teacher, with_teaching
from .warnings import warn_of_foreign_labels

# These may change from one command to the next. The others decide what the run's rows mean.
# A command that has nothing to take in still sets the first four.
_FOR_LATER = ("max_prepared", "teacher", "teacher_budget", "replace_by_id")
_FREE = (*FILE_SETTINGS, "rounds", "strict", "closed", *_FOR_LATER)
_OF_WORDS = ("dev", "aligned", "lexicon")  # a run of whole texts has no use for these


@dataclass(frozen=True)
class Request:
    corpus: Sequence[str]
    out: str
    settings: dict[str, Any] = field(default_factory=dict)  # only those that the user gave
    wordnet: str | None = None
    offline: bool = False
    trust_rules: bool = False
    arrived: Sequence[CorpusFile] = ()  # the stream's files
    reading: CorpusOptions | None = None  # for those, if not as the run reads
    teacher: Teacher | None = None  # given as a function; a file is among the settings


@dataclass(frozen=True)
class Outcome:
    run: RunFolder
    intakes: list[Intake]  # that this command finished: none if nothing was new
    seen: Counts  # the files that it had no need to read


def _shown(value: object) -> str:
    return (",".join(value) if isinstance(value, tuple) else str(value)) if value not in ((), None) else "none"


def _dictionary(request: Request, run: RunFolder | None = None, say: Callable[[str], None] = lambda _: None) -> Model:
    language = request.settings.get("language")
    if request.wordnet is None and run is not None:
        language = language or run.settings.language
    return dictionary_model(request.wordnet, request.offline, say, language)


def _new_run(request: Request, reporter: Reporter) -> RunFolder:
    given = request.settings
    if given.get("language", ENGLISH.code) != ENGLISH.code and request.wordnet is None and "inventory" not in given:
        raise InputError(
            f"--language {given['language']} needs senses: give that language's wordnet with --wordnet, "
            "or your own definitions with --inventory"
        )
    wordnet = _dictionary(request, say=reporter.say).load_wordnet()
    if note := plainness(wordnet.language):
        reporter.warn(note)
    given = given if wordnet.language is ENGLISH else given | {"language": wordnet.language.code}
    return RunFolder(Settings.for_new_run(given), wordnet.version, folder=files.absolute(request.out))


def _conflicts(run: RunFolder, request: Request) -> list[str]:
    kept = run.settings.flat() | {"language": run.language.code}
    differing = [
        name
        for name, value in request.settings.items()
        if (set(value) != set(kept[name]) if name == "words" else value != kept[name])
        and (name not in _FREE or (name == "inventory" and kept[name] is None))
    ]
    if run.settings.all_words:
        kept["words"] = "every word"
    conflicts = [
        option_name(name)
        if name in SWITCHED_OFF
        else f"{option_name(name)} {_shown(request.settings[name])} (the run has {_shown(kept[name])})"
        for name in differing
    ]
    model = run.kept or (run.pending.target if run.pending else None)
    if (
        request.wordnet
        and model
        and not _dictionary(request, run).load_wordnet().says_as(run.located(model).load_wordnet())
    ):
        conflicts.append(f"--wordnet (the run has its own copy of WordNet {run.wordnet_version})")
    return conflicts


def _listing(request: Request, edits: Edits, run: RunFolder) -> Listing:
    """The corpus without the files that settings name; but the first side of aligned text is labelled too."""
    named = [path for own in edits.paths.values() for path in own]
    named += filter(None, [run.settings.teacher, request.settings.get("teacher")])
    named += filter(None, [run.classifying.run, run.classifying.network] if run.classifying else [])
    listing = list_corpus(request.corpus, exclude=[request.out, *named])
    listing.files += request.arrived
    if "aligned" in edits.changed:
        listing.files += [
            dataclasses.replace(file, by_line=True) for file in list_corpus(edits.paths["aligned"][:1]).files
        ]
    return listing


def _open(request: Request, runner: Runner) -> RunFolder:
    """The run to go on with. One that has labelled nothing gives way to a command that differs."""
    if has_manifest(request.out):
        run = open_run(request.out)
        run.require_whole()
        conflicts = _conflicts(run, request)
        if run.kept is None and (
            conflicts or (run.pending and find_edits(run, named_files(request.settings)).given != run.given)
        ):
            run.clear()
        elif conflicts:
            raise InputError(
                f"{request.out} was grown with other settings: {', '.join(conflicts)}; "
                "leave these out to keep the run's own, or give a new --out"
            )
        else:
            if run.traits.needs_all_text and request.settings.get("max_prepared") is not None:
                raise InputError("--max-prepared: this kind of run needs all its text in each intake; leave it out")
            if run.traits.labels_texts and (unfit := [name for name in _OF_WORDS if name in request.settings]):
                raise InputError(f"{option_name(unfit[0])}: {request.out} labels whole texts; leave it out")
            run.check()
            return run
    else:
        require_empty(request.out)
    return _new_run(request, runner.reporter)


def _require_consent(request: Request, code: Sequence[str]) -> None:
    """Require consent to run these files. Naming one with --rules is consent to it, and to the run's copy of it."""
    code = [path for path in code if path.lower().endswith(".py")]
    if code and not request.trust_rules:
        named = {read_text(path) for path in request.settings.get("rules", ())}
        for path in code:
            if read_text(path) not in named:
                raise InputError(
                    f"{request.out} has Python rules; give them with --rules, "
                    f"or read {path} and allow it with --trust-rules"
                )


def _rules_to_run(run: RunFolder, edits: Edits) -> list[str]:
    model = run.pending.target if run.pending else run.kept
    paths = edits.paths.get("rules", [])
    stored = [run.path("models", each.stored) for each in (model.rules if model else ())]
    if ("rules" not in edits.changed and paths) or (run.pending and run.kept is None):
        return stored
    present = [path for path in paths if path not in edits.gone]
    return present if present == paths else present + stored


def _before_resuming(run: RunFolder, pending: Pending, request: Request, runner: Runner) -> None:
    edits = find_edits(run, named_files(request.settings))
    _require_consent(request, _rules_to_run(run, edits))
    run.check(content=True)
    if run.kept and "rules" in edits.changed:
        mend_rules(run, pending, edits, runner.reporter)
    runner.reporter.say(f"Resuming after round {len(run.rounds) - 1}" if run.rounds else "Resuming")


def _teacher(run: RunFolder, request: Request, runner: Runner) -> Teacher | None:
    return request.teacher or remembered_teacher(run.settings, request.trust_rules, runner.reporter)


def _resume(run: RunFolder, request: Request, runner: Runner) -> None:
    """Finish the intake that was cut off. If it has questions left, the command's teacher and budget are theirs."""
    teacher = None
    taught = run.intakes[-1].teacher
    if taught and Step.ASK in steps_left(run):
        run.settings = with_teaching(run.settings, request.settings)
        teacher = _teacher(run, request, runner)
        taught.version = fresh_figures(teacher, run.settings).version if teacher else ""
    finish_intake(run, runner, teacher)


def _model_to_revise(run: RunFolder, request: Request) -> Model:
    """The run's model. A new run claims its folder, and starts from the dictionary's; or with whole texts from none."""
    if run.kept is not None:
        run.check(content=True)
        return run.model()
    dictionary = Model() if run.traits.labels_texts else _dictionary(request, run)
    run.language_name = dictionary.language_name or run.language_name
    run.commit()
    return dataclasses.replace(dictionary.copied_to(run.path("models")), discourse=run.settings.discourse)


def _take_in(run: RunFolder, request: Request, runner: Runner, resumed: bool) -> Counts:
    first = run.kept is None
    before = run.settings
    lasting = {name: value for name, value in request.settings.items() if name in _FREE}
    after = Settings.from_flat(with_teaching(before, request.settings).flat() | {"strict": False} | lasting)
    if after.closed and after.inventory is None and not run.traits.labels_texts:
        raise InputError("--closed says that your own list of senses is complete; give --inventory, or leave it out")
    stored = dict(run.stored)
    outdated = quotations_of(run, runner).drop_forgotten()  # such as the rows of a sheet that was open during `forget`
    edits = find_edits(dataclasses.replace(run, settings=after), named_files(request.settings))
    edits.changed.update(outdated)
    listing = _listing(request, edits, run)
    if not run.inputs:
        require_files(listing, request.corpus or ["CORPUS"])
    news = dataclasses.replace(
        find_new_files(listing, run, lambda corpus: digest_corpus(corpus, run, runner)), options=request.reading
    )
    run.settings = after
    news.counts.stop_if(run.settings.corpus.strict)
    if request.teacher and is_news(request.teacher, run):
        edits.changed.add("teacher")
    if plan_intake(task_of(run), run, Inputs(first or bool(news.new), bool(edits.changed))):
        _require_consent(request, _rules_to_run(run, edits))
        for path in edits.gone:
            runner.reporter.warn(f"{path} is gone; the run goes on with what it read from it")
        run.given = edits.given
        model = _model_to_revise(run, request)
        teacher = _teacher(run, request, runner)
        taught = fresh_figures(teacher, run.settings) if teacher else None
        begin_intake(run, model, news, edits, request.offline, runner, taught)
        finish_intake(run, runner, teacher)
        return Counts()
    if run.settings.rounds != before.rounds and not resumed:
        raise InputError(
            f"--rounds {run.settings.rounds} (the run has {before.rounds}): rounds are run on new text, and there is "
            "none; leave it out, add files, or give a new --out"
        )
    for warning in news.counts.warnings:
        runner.reporter.warn(warning)
    if run.settings.max_prepared != before.max_prepared:
        bound_prepared(run)
    if run.stored != stored or any(getattr(run.settings, name) != getattr(before, name) for name in _FOR_LATER):
        run.commit()
    run.sweep()
    return news.counts


def is_overtaken(run: RunFolder, request: Request) -> bool:
    """Whether the files or the options of an unfinished intake of whole texts have changed since it began."""
    if not (run.pending and run.traits.labels_texts):
        return False
    edits = find_edits(run, named_files(request.settings))
    then, now = (
        {name: [each.sha256 for each in own] for name, own in given.items()} for given in (run.given, edits.given)
    )
    return then != now or bool(edits.changed - edits.given.keys())


def go_on(run: RunFolder, request: Request, runner: Runner) -> Outcome:
    """Finish what an opened and locked run has left to do, then take in whatever is new."""
    check_teaching(run, request.settings)
    if run.kept and is_overtaken(run, request):  # the next intake does all its work, and reads all its files, again
        run.pending = None
        run.given = {name: [dataclasses.replace(each, sha256="?") for each in own] for name, own in run.given.items()}
    done = len(run.intakes) - (run.pending is not None)
    resumed = run.pending is not None
    run.publish()
    if run.pending is not None:
        _before_resuming(run, run.pending, request, runner)
    try:
        if resumed:
            _resume(run, request, runner)
        seen = _take_in(run, request, runner, resumed)
    except DamageError:
        raise
    except InputError:
        if len(run.intakes) <= 1 and len(run.rounds) <= 1 and not run.stopped:  # no round: leave the folder free
            run.clear()
        raise
    warn_of_foreign_labels(run.foreign_labels(), runner.reporter)
    return Outcome(run, run.intakes[done:], seen)


def grow_held(request: Request, runner: Runner) -> Outcome:
    """`grow_run`, for whoever holds the run's lock."""
    return go_on(_open(request, runner), request, runner)


def with_loaded_teacher(request: Request) -> Request:
    teacher = load_teacher(request.settings["teacher"]) if "teacher" in request.settings else request.teacher
    if teacher is None:
        return request
    return dataclasses.replace(request, settings=request.settings | {"teacher": teacher.name}, teacher=teacher)


def grow_run(request: Request, runner: Runner) -> Outcome:
    """Finish what the run has left to do, then take in whatever is new."""
    schema(request.settings.get("keep", ()))  # refuses clashing fields before any work is done
    Settings.from_flat({name: value for name, value in request.settings.items() if name not in ("aligned", "lexicon")})
    runner.check_job([request.out, *request.corpus, *request.settings.get("aligned", ())[:1]])
    request = with_loaded_teacher(request)
    with sole_writer(request.out):
        return grow_held(request, runner)
