"""The step `PREPARE` of `grow`: begin an intake, from new files and from edits of what the user knows."""

import dataclasses

from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Taught
from sensegrow.bootstrap.run.new_files import NewFiles
from sensegrow.bootstrap.tagging.model import Model

from ..runners.runner import Runner
from .class_knowledge import with_class_knowledge, with_sayings
from .knowledge import with_knowledge
from .ledger import bound_prepared
from .locating import quotations_of
from .preparing import take_in_files
from .warnings import no_text, warn_of, warn_of_ids


def begin_intake(
    run: RunFolder, model: Model, news: NewFiles, edits: Edits, offline: bool, runner: Runner, taught: Taught | None
) -> None:
    """Check the edits, prepare the text, and commit both as pending. `model` is the run's, or else WordNet's own."""
    first = run.kept is None
    intake = run.new_intake()
    model = dataclasses.replace(model, device=runner.device)
    intake.teacher = taught
    has_read = bool(run.inputs)
    revise = with_class_knowledge if run.traits.labels_texts else with_knowledge
    target, changed, of_tables = revise(run, model, edits, offline, runner)
    intake.read, new = take_in_files(run, news, runner)
    if run.traits.labels_texts and new and "review" in quotations_of(run, runner).anchor():
        target = with_sayings(run, target, Unused(), runner)  # some decisions are about texts that have only now come
    intake.edited = [] if first else sorted(edits.changed)
    intake.changed_words = len(changed)
    warn_of(intake.read, news.options or run.settings.corpus, runner.reporter)
    warn_of_ids(run, runner.reporter)
    if not (has_read or new):
        raise no_text(intake.read)
    intake.read = of_tables + intake.read
    to_score = {*new, *(run.unscored if run.settings.rounds else ())}
    new = [shard.number for shard in run.shards if shard.number in to_score]
    run.unscored = [] if run.settings.rounds else [*run.unscored, *new]
    removes = intake.read.replaced_documents > 0
    if new or changed or removes or target.inventory != model.inventory:
        last_round = intake.first_round + run.settings.rounds - 1
        run.set_pending(target, new, changed, removes, last_round)
    else:
        intake.stopped = "no_new_text"
        bound_prepared(run)
    run.save()
