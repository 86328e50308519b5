"""How a run of `grow --terms` reads its terminology and seeds, and which steps it takes."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput, amount
from sensegrow.bootstrap.core.settings import MENTION_THRESHOLD, Overrides, option_name
from sensegrow.bootstrap.corpus.tables import NoRows
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORDNET
from sensegrow.bootstrap.inventory.inventory import OTHER, single_list
from sensegrow.bootstrap.rounds.teachers import with_answers
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.manifest import Pending
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.encoder_setup import with_network
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.terms.gold import GoldDocument, GoldText, read_documents
from sensegrow.bootstrap.tasks.terms.index import MAX_WORDS
from sensegrow.bootstrap.tasks.terms.linking import NAME_INDEX, TERMINOLOGY
from sensegrow.bootstrap.tasks.terms.survey import QUESTIONS
from sensegrow.bootstrap.tasks.terms.teaching import NETWORK, SEEDS, indexed, lost_concepts, told_to
from sensegrow.bootstrap.terminology.reading import read_terminology
from sensegrow.bootstrap.terminology.terminology import Terminology

from ..jobs.request import Request
from ..jobs.steps import Step
from ..jobs.workflow import Knowledge, Workflow, refuse_max_prepared, unused_counts
from ..runners.runner import Runner
from . import term_steps

_UNDER = "under"  # the key in `stored` of the branches that the model's terminology was cut to
_OF_SENSES_ONLY = (
    "words",
    "inventory",
    "rules",
    "dev",
    "aligned",
    "lexicon",
    "model",
    "optimiser",
    "top_k",
    "by_rank",
    "prior",
    "discourse",
    "link",
    "closed",
)


def _refuse_options_of_senses(overrides: Overrides) -> None:
    for name in overrides.given():
        if name in _OF_SENSES_ONLY:
            instead = '; "sensegrow evaluate" scores a run on gold' if name == "dev" else ""
            raise InputError(f"{option_name(name)} is for word senses, and not for --terms; leave it out{instead}")
    if overrides.min_confidence is not None and overrides.min_confidence < MENTION_THRESHOLD:
        raise InputError(
            f"--min-confidence {overrides.min_confidence}: a match is a mention only from {MENTION_THRESHOLD}; "
            "give that or more"
        )
    refuse_max_prepared(overrides)


def _with_terminology(model: Model, terminology: Terminology, path: str) -> Model:
    """Store a terminology in a model, and its concepts as the senses of an inventory."""
    if OTHER in terminology.id.to_pylist():
        raise InputError(f'{path}: the id "{OTHER}" is kept for a match that is no mention; give that concept another')
    senses = pa.concat_arrays([terminology.id, pa.array([OTHER])])
    no_lists = pa.repeat(pa.scalar([], pa.list_(pa.string())), len(senses))
    inventory = single_list(senses, pa.repeat("", len(senses)), no_lists, no_lists)
    return model.with_part(TERMINOLOGY, terminology).with_part(INVENTORY, inventory)


def _read_seeds(run: RunState, path: str, model: Model, unused: UnusedInput) -> list[GoldDocument]:
    """Read the seeds. A trained run accepts an empty file, to withdraw them all."""
    try:
        documents = read_documents(path, unused)
    except NoRows:
        if run.kept is None:
            raise
        return []
    if note := GoldText.of(documents, model.load(TERMINOLOGY), run.language).unknown_note(path):
        unused.lose([note], "They count as no mention")
    return documents


def _note_unused(run: RunState, model: Model, unused: UnusedInput) -> None:
    """Name the concepts that cannot be matched, and those that answers are about and the terminology has lost."""
    terminology = model.load(TERMINOLOGY)
    unmatchable = model.load(NAME_INDEX).unmatchable(terminology)
    if len(unmatchable):
        unused.note(
            f"no text can match {amount(len(unmatchable), 'concept')}, such as {terminology.id[unmatchable[0]]}: each "
            f"of their names has more than {MAX_WORDS} words, or only function words and marks"
        )
    unspaced = terminology.name.filter(pc.match_substring_regex(terminology.name, r"\p{Han}"))
    if len(unspaced) and run.language.spaces_words:
        unused.note(
            f'names such as "{unspaced[0]}" are found only between spaces or marks; for Chinese, give --language zh'
        )
    if lost := lost_concepts(told_to(run, model), terminology):
        unused.note(
            f"answers name {amount(len(lost), 'concept')} that the terminology no longer has, such as {lost[0]}; "
            "they are kept, and count again if it comes back"
        )


class TermWorkflow(Workflow):
    """The workflow of `grow --terms`. Each update labels all the run's text anew."""

    task = "terms"
    setup: Sequence[Step[Any]] = (
        term_steps.AddSimilarPhrases(),
        term_steps.PublishNoMentions(),
        term_steps.CountMatches(),
        term_steps.StartTermRounds(),
    )
    each_round: Sequence[Step[Any]] = (term_steps.AskAboutNames(), term_steps.TermRoundStep())

    def check_request(self, request: Request) -> None:
        _refuse_options_of_senses(request.overrides)
        super().check_request(request)

    def check_overrides(self, run: RunState, overrides: Overrides) -> None:
        _refuse_options_of_senses(overrides)
        super().check_overrides(run, overrides)

    def find_edits(self, run: RunState, request: Request) -> Edits:
        edits = super().find_edits(run, request)
        has_other_branches = _UNDER in run.stored and run.load_stored(_UNDER, list[str]) != sorted(run.settings.under)
        if has_other_branches and not edits.present("terms"):
            raise InputError(f"--under needs the terminology, and {edits.paths['terms'][0]} is gone; give --terms")
        return edits.with_changed("terms") if has_other_branches else edits

    def base_model(self, run: RunState, request: Request) -> Model:
        dictionary = request.dictionary(run)
        parts = Model(dictionary.folder).with_file(WORDNET, dictionary.file(WORDNET))
        return parts.with_file(LEXICON, dictionary.file(LEXICON))

    def build_model(self, run: RunState, model: Model, edits: Edits, request: Request, runner: Runner) -> Knowledge:
        settings = run.settings
        unused = UnusedInput(runner.reporter.warn, settings.corpus.strict)
        if "terms" in edits.changed:
            (path,) = edits.paths["terms"]
            with runner.reporter.stage("Reading the terminology", None):
                terminology = read_terminology(path, settings.under, run.language.code, unused.note)
            model = _with_terminology(model, terminology, path)
            run = run.with_stored(_UNDER, sorted(settings.under))
        if "seeds" in edits.changed:
            run = run.with_stored(SEEDS, _read_seeds(run, edits.paths["seeds"][0], model, unused))
        if "review" in edits.changed:
            run = run.with_verdicts(edits.verdicts)
        if settings.encoder is not None and NETWORK not in run.stored:
            with_encoder = with_network(model, settings.encoder, request.offline)
            run = run.with_stored_file(NETWORK, with_encoder.file(ENCODER_FILES))
        model = with_answers(model, read_answers(run.folder))
        if edits.changed & {"terms", "seeds"}:
            model = indexed(run, model)
            _note_unused(run, model, unused)
        return Knowledge(run, model, [0] if edits.changed and run.kept else [], unused_counts(unused))

    def rounds_left(self, run: RunState) -> int:
        return run.rounds_left if run.shards else 0

    def before_forgetting(self, run: RunState, runner: Runner) -> RunState:
        return run.with_stored_file(QUESTIONS, "")

    def after_forgetting(self, run: RunState, runner: Runner) -> Pending:
        last_round = run.intake.first_round + run.settings.rounds - 1
        return Pending(with_answers(run.model(), read_answers(run.folder)), last_round, removes_rows=True)
