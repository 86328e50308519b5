"""The arguments of a command that updates a run, and the checks that the existing run is compatible with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import SWITCHED_OFF, CorpusOptions, OnChange, Overrides, option_name
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.run.edits import Edits, find_edits
from sensegrow.bootstrap.run.folder import check_files, clear_run, open_run, require_empty
from sensegrow.bootstrap.run.formats import has_manifest
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules.llm.teacher import TWO_TEACHERS, LlmTeacher
from sensegrow.rules.teachers import Oracle, load_teacher


@dataclass(frozen=True)
class Request:
    """The arguments that `grow`, `sentences grow` and `induce` share."""

    corpus: Sequence[str]  # files, folders or globs
    out: str
    overrides: Overrides = field(default_factory=Overrides)
    wordnet: str | None = None
    offline: bool = False
    trust_rules: bool = False
    arrived: Sequence[CorpusFile] = ()  # more files to take in, which `stream` has copied
    reading: CorpusOptions | None = None  # for those, if not as the run reads
    teacher: Oracle | None = None  # an LLM, or given as a function; a file is among the overrides

    def with_loaded_teacher(self) -> "Request":
        """Return the request with any teacher file loaded, and the teacher's name recorded in `overrides`."""
        if isinstance(self.teacher, LlmTeacher) and self.overrides.teacher is not None:
            raise InputError(TWO_TEACHERS)
        teacher = self.teacher if self.overrides.teacher is None else load_teacher(self.overrides.teacher)
        if teacher is None:
            return self
        return replace(self, overrides=replace(self.overrides, teacher=teacher.name), teacher=teacher)

    def dictionary(self, run: RunState | None = None, say: Callable[[str], None] = lambda _: None) -> Model:
        """Return the cached gloss model of the wordnet that is asked for, or else of the default for the language."""
        language = self.overrides.language
        if self.wordnet is None and run is not None:
            language = language or run.settings.language
        return dictionary_model(self.wordnet, self.offline, say, language)


def _shown(value: object) -> str:
    if value in ((), None):
        return "none"
    return ",".join(value) if isinstance(value, tuple) else str(value)


def _conflicts(run: RunState, request: Request) -> list[str]:
    """Describe each requested option that differs from a setting that is fixed for the life of the run."""
    current = run.settings.flat() | {"language": run.language.code}
    fixed = request.overrides.only(OnChange.REFUSE)
    if run.settings.inventory is None:  # an inventory may be edited, but not added later
        fixed = replace(fixed, inventory=request.overrides.inventory)
    if run.settings.terms is None:  # nor may a terminology
        fixed = replace(fixed, terms=request.overrides.terms, under=request.overrides.under or None)
    conflicts = []
    for name, value in fixed.given().items():
        is_same = set(value) == set(current[name]) if name == "words" else value == current[name]
        if is_same:
            continue
        had = "every word" if name == "words" and run.settings.all_words else _shown(current[name])
        values = "" if name in SWITCHED_OFF else f" {_shown(value)} (the run has {had})"
        conflicts.append(option_name(name) + values)
    model = run.kept or (run.pending.model if run.pending else None)
    if request.wordnet and model:
        wanted = request.dictionary(run).load(WORDNET)
        if not wanted.is_same_wordnet(run.located(model).load(WORDNET)):
            conflicts.append(f"--wordnet (the run has its own copy of WordNet {run.wordnet_version})")
    return conflicts


def _has_other_files(run: RunState, request: Request) -> bool:
    """Tell whether the files that the settings name have changed since the run's unfinished update began."""
    return run.pending is not None and find_edits(run, request.overrides.named_files()).given != run.given


def reopen(request: Request) -> RunState | None:
    """Open the run in the output folder, or return None if a new run may begin there.

    If the request conflicts with the run, a run with no model yet is deleted, and any other raises `InputError`.
    """
    if not has_manifest(request.out):
        require_empty(request.out)
        return None
    run = open_run(request.out)
    run.require_whole()
    conflicts = _conflicts(run, request)
    if run.kept is None and (conflicts or _has_other_files(run, request)):
        clear_run(run)
        return None
    if conflicts:
        raise InputError(
            f"{request.out} was grown with other settings: {', '.join(conflicts)}; "
            "leave these out to keep the run's own, or give a new --out"
        )
    check_files(run)
    return run


def _rules_to_run(run: RunState, edits: Edits) -> list[str]:
    """Return the paths of the rules that the next steps would load: the user's files, or the run's copies."""
    model = run.pending.model if run.pending else run.kept
    if model and not model.has_named_senses:  # no rule can speak of a cluster
        return []
    stored = [run.path("models", rule.stored) for rule in model.rules] if model else []
    paths = list(edits.paths.get("rules", ()))
    if ("rules" not in edits.changed and paths) or (run.pending and run.kept is None):
        return stored
    present = edits.present("rules")
    return present if present == paths else present + stored


def require_consent(run: RunState, edits: Edits, request: Request) -> None:
    """Raise unless each Python rule file to run is allowed: by --trust-rules, or by --rules with the same content."""
    code = [path for path in _rules_to_run(run, edits) if path.lower().endswith(".py")]
    if not code or request.trust_rules:
        return
    named = {read_text(path) for path in request.overrides.rules or ()}
    for path in code:
        if read_text(path) not in named:
            raise InputError(
                f"{request.out} has Python rules; give them with --rules, "
                f"or read {path} and allow it with --trust-rules"
            )
