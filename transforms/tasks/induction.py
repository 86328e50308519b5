"""The workflow of `induce` (word sense induction): its options, and how its runs add and forget text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.core.settings import Overrides, Settings, check_language, option_name
from sensegrow.bootstrap.corpus.languages import guess_language
from sensegrow.bootstrap.corpus.paths import CorpusListing, list_corpus, require_files
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.gloss_model import GLOSSES, PRIOR
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.inventory.gold import read_instances
from sensegrow.bootstrap.inventory.instances import misplaced_targets
from sensegrow.bootstrap.knowledge.database import NO_VERSION
from sensegrow.bootstrap.knowledge.sources import NoDictionary
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.folder import check_files, clear_run, commit, open_run, require_empty
from sensegrow.bootstrap.run.formats import has_manifest
from sensegrow.bootstrap.run.manifest import InductionOptions
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files, ownership
from sensegrow.bootstrap.tagging.dictionaries import bare_model, dictionary_model, is_listed_wordnet
from sensegrow.bootstrap.tagging.encoder_setup import with_network
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.induction import stored
from sensegrow.bootstrap.tasks.induction.stored import edited_tables, examples_in
from sensegrow.bootstrap.tasks.induction.targets import choose_targets, corpus_excerpts
from sensegrow.bootstrap.tasks.induction.task import options_of
from sensegrow.bootstrap.text.foreign import word_forms
from sensegrow.bootstrap.text.languages import ENGLISH, PLAIN, language_of_code, missing_profile_note, require_readable

from ..jobs.grow import grow
from ..jobs.locating import search_prepared
from ..jobs.request import Request
from ..jobs.workflow import Knowledge, refuse_max_prepared, unused_counts
from ..runners.runner import Runner
from . import induction_steps
from .senses import SenseWorkflow

# The values of --language besides the codes of languages; the first is also one of --senses.
_AUTO = "auto"
_OTHER = "other"
_MOST_SENSES = 50
_NO_TARGETS = "give a CORPUS and --words, such as --words java,spark; or --examples FILE"


def _in_corpus(run: RunState, sentences: Collection[str], runner: Runner) -> set[str]:
    """Return those of the sentences that the run's prepared text has."""
    if not sentences:
        return set()
    return set().union(*search_prepared(run, runner, partial(examples_in, examples=sorted(sentences)), list[str]))


class InductionWorkflow(SenseWorkflow):
    """The workflow of an induced run. `grow` and `stream` assign new text to its senses; `forget` clusters again."""

    task = "induction"
    setup = (
        induction_steps.ChooseTargets(),
        induction_steps.FitContextVectors(),
        induction_steps.ClusterContexts(),
        induction_steps.AssignSenses(),
    )
    each_round = ()
    commits_each_step = False  # senses and labels change together

    def check_overrides(self, run: RunState, overrides: Overrides) -> None:
        refuse_max_prepared(overrides)
        if overrides.teacher is not None:
            raise InputError(f"--teacher: {run.folder} has clusters, not senses; grow its inventory.csv in a new --out")
        super().check_overrides(run, overrides)

    def stop_reason(self, run: RunState) -> str:
        return "rounds"

    def remove_documents(self, run: RunState, inputs: Sequence[int], hashes: Ints, runner: Runner) -> RunState:
        """Remove documents from the run's text, and their sentences from the examples of any user-edited inventory."""
        tables = edited_tables(run)
        quoted = _in_corpus(run, {example for table in tables for example in table.examples()}, runner)
        run = super().remove_documents(run, inputs, hashes, runner)
        gone = quoted - _in_corpus(run, quoted, runner)
        for table in tables:
            table.remove(gone)
        return run


@dataclass(frozen=True)
class InduceArguments:
    """The options that only `induce` has. Where one is left out, an existing run keeps its stored value."""

    words: tuple[str, ...] = ()
    examples: str | None = None  # a file of marked occurrences
    senses: int | str | None = None  # for each word; "auto" for as many as it finds
    language: str = _AUTO

    def check(self, request: Request) -> None:
        """Refuse options that are out of range, and a new run with nothing to cluster."""
        if not (self.examples or (self.words and request.corpus) or has_manifest(request.out)):
            raise InputError(_NO_TARGETS)
        if self.senses not in (None, _AUTO) and str(self.senses) not in map(str, range(1, _MOST_SENSES + 1)):
            raise InputError(f"--senses {self.senses}: must be from 1 to {_MOST_SENSES}, or {_AUTO}")
        check_language(None if self.language in (_AUTO, _OTHER) else self.language)
        InductionWorkflow().check_request(request)

    def applied_to(self, options: InductionOptions) -> InductionOptions:
        """Return a run's stored options, overridden by those that this command gives."""
        options = replace(options, words=self.words or options.words, examples=self.examples or options.examples)
        if self.senses is None:
            return options
        return replace(options, senses=None if self.senses == _AUTO else int(self.senses))


class _InduceCommand(InductionWorkflow):
    """The command `induce`, which clusters again whenever it brings new text or other options."""

    commits_before_steps = False

    def __init__(self, request: Request, arguments: InduceArguments) -> None:
        self._arguments = arguments
        self._settings = Settings(rounds=1, min_confidence=0.0, discourse=False).updated(request.overrides)
        self._gold = read_instances(arguments.examples) if arguments.examples else None
        self._listing = list_corpus(request.corpus, [request.out, *filter(None, [arguments.examples])])
        if request.corpus:
            require_files(self._listing, request.corpus)

    @cached_property
    def _language_code(self) -> str | None:
        """The language code of a new run, given or guessed. None means the wordnet's language, or else English.

        Guessing needs the extra `languages`.
        """
        asked = self._arguments.language
        if asked != _AUTO:
            return PLAIN.code if asked == _OTHER else asked
        excerpts = corpus_excerpts(self._listing.files, self._settings.corpus)
        guessed = guess_language([*excerpts, *(self._gold.documents if self._gold else ())])
        if guessed in (ENGLISH.code, None):
            return None
        return guessed if word_forms.has_language_libraries() else PLAIN.code

    def _reopen(self, request: Request) -> RunState | None:
        if not has_manifest(request.out):
            require_empty(request.out)
            return None
        run = open_run(request.out)
        if run.kept is None:
            if run.induction is None:
                clear_run(run)
            else:  # it begins again, perhaps with other options, and only an encoder's work still holds
                ownership.clear(run.path("work", "read"))
            return None
        run.require_whole()
        if run.induction is None:
            raise InputError(
                f"--out {request.out} is a run of grow, whose labels would be replaced; choose a new folder"
            )
        given = request.overrides.given()
        reading = vars(run.settings.corpus).items()
        differing = [
            option_name(name) for name, value in reading if name != "strict" and given.get(name, value) != value
        ]
        if self._arguments.language not in (
            _AUTO,
            run.language.code,
            ENGLISH.code if run.induction.english else _OTHER,
        ):
            differing.append("--language")
        if differing:
            raise InputError(f"{request.out} was read with another {differing[0]}; leave it out, or give a new --out")
        check_files(run, content=True)
        return run

    def open(self, request: Request, runner: Runner) -> RunState:
        return self._reopen(request) or self.create(request, runner)

    def create(self, request: Request, runner: Runner) -> RunState:
        """Create and commit a new run. Text that is not English uses no English WordNet, even if the user names it."""
        code = self._language_code
        has_wordnet = code in (None, ENGLISH.code) or (code != PLAIN.code and is_listed_wordnet(request.wordnet))
        if has_wordnet:
            wordnet = dictionary_model(request.wordnet, request.offline, runner.reporter.say, code).load(WORDNET)
            language = wordnet.language
            version = wordnet.version
        else:
            language = language_of_code(code or ENGLISH.code)
            version = NO_VERSION
            require_readable(language)
        if note := missing_profile_note(language):
            runner.reporter.warn(note)
        run = RunState(
            self._settings,
            version,
            self.task,
            language_name=language.name,
            induction=InductionOptions(english=language is ENGLISH),
            folder=files.absolute(request.out),
        )
        commit(run)
        if not has_wordnet:
            runner.reporter.say("The text is not English, so WordNet is not used")
        return run

    def base_model(self, run: RunState, request: Request) -> Model:
        if not run.has_dictionary:
            return bare_model(NoDictionary(run.language_name), run.path("models"))
        dictionary = dictionary_model(request.wordnet, request.offline, language=self._language_code)
        return dictionary.without(INVENTORY, GLOSSES, PRIOR).copied_to(run.path("models"))

    def apply_overrides(self, run: RunState, request: Request, runner: Runner) -> RunState:
        """Return the run with the command's options, examples and encoder stored, so that changes can be detected."""
        model = run.model() if run.kept else self.base_model(run, request)
        run = replace(run, induction=self._arguments.applied_to(options_of(run)))
        gold = self._gold or stored.load_examples(run)
        if not (gold or options_of(run).words):
            raise InputError(_NO_TARGETS)
        lemmas = dict.fromkeys(target.lemma for target in choose_targets(options_of(run).words, gold, model))
        settings = run.settings.updated(Overrides(strict=False, words=tuple(lemmas)) | request.overrides)
        if self._gold is not None:
            run = stored.with_examples(run, self._gold)
        if request.overrides.encoder is not None:
            model = with_network(replace(model, device=runner.device), request.overrides.encoder, request.offline)
            run = run.with_stored_file(stored.NETWORK, model.file(ENCODER_FILES))
        return replace(run, settings=settings)

    def find_edits(self, run: RunState, request: Request) -> Edits:
        def deciding(state: RunState) -> object:
            # Only the hash counts: format 2 gave an encoder's file another prefix.
            hashes = [state.stored.get(key, "").partition("-")[2] for key in stored.INPUTS]
            return state.induction, hashes, state.settings.random_seed

        edits = Edits(given=run.given)
        return edits if deciding(run) == deciding(open_run(run.folder)) else edits.with_changed("options")

    def list_corpus(self, run: RunState, request: Request, edits: Edits) -> CorpusListing:
        return self._listing

    def has_own_text(self, run: RunState) -> bool:
        return stored.EXAMPLES in run.stored

    def build_model(self, run: RunState, model: Model, edits: Edits, request: Request, runner: Runner) -> Knowledge:
        """Mark every word as changed, so that all are clustered again, and warn of badly marked examples."""
        unused = UnusedInput(runner.reporter.warn, run.settings.corpus.strict)
        if self._arguments.examples is not None:
            gold = read_instances(self._arguments.examples, unused)
            unused.lose(list(misplaced_targets(gold, model.load(WORDNET)).values()), "It is clustered as it stands")
        return Knowledge(run, model, range(len(run.settings.words)), unused_counts(unused))


def induce(request: Request, arguments: InduceArguments, runner: Runner) -> RunState:
    """Find the senses of words by clustering, in a new run or in one that `induce` made."""
    arguments.check(request)
    runner.check_job([request.out, *request.corpus])
    return grow(request, _InduceCommand(request, arguments), runner).run
