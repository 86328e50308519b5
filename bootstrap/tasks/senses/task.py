"""The task of `grow`: label the occurrences of words whose senses are described."""

from dataclasses import dataclass
from itertools import takewhile

from ...analysis.fitting import least_characters
from ...core.settings import Settings
from ...evidence.encoder.head import HEAD
from ...rounds.asking import budgets
from ...rounds.steps import Step
from ...run.manifest import Manifest, Pending, Shard


@dataclass(frozen=True)
class Changes:
    """What an intake changes in its run. It holds from the preparing of the text until the step `START`."""

    first: bool
    doubled: bool  # the text, since the vectors and the prior were fitted
    refits: bool  # the word vectors
    edited: bool  # the senses, or what is known of them
    prepared: int  # characters in the run's shards

    @staticmethod
    def of(manifest: Manifest, pending: Pending) -> "Changes":
        kept = manifest.kept
        prepared = manifest.characters if pending.prepared is None else pending.prepared
        doubled = bool(pending.new) and manifest.characters >= 2 * manifest.fitted_characters
        edited = kept is not None and (bool(pending.changed) or pending.target.inventory != kept.inventory)
        return Changes(
            kept is None, doubled, doubled and prepared >= least_characters(manifest.language), edited, prepared
        )


def shards_to_score(manifest: Manifest, pending: Pending) -> list[Shard]:
    if pending.changed or Changes.of(manifest, pending).refits:
        return manifest.shards
    return [shard for shard in manifest.shards if shard.number in pending.new]


def shards_to_sample(manifest: Manifest, pending: Pending) -> list[Shard]:
    """Those to score; but a teacher's answers have all words adapted again, which takes a sample of all the text."""
    scored = shards_to_score(manifest, pending)
    return manifest.shards if scored and manifest.intakes[-1].teacher else scored


def checks_targets(manifest: Manifest, pending: Pending) -> bool:
    """Whether the user named words that the corpus has not been searched for."""
    return not manifest.settings.all_words and (manifest.kept is None or bool(pending.changed))


def has_rounds(manifest: Manifest, pending: Pending) -> bool:
    has_text = bool(pending.new or (pending.changed and manifest.shards))
    return has_text and pending.last_round >= manifest.intakes[-1].first_round


def adapts_all(manifest: Manifest, pending: Pending) -> bool:
    """Whether every word of an inventory is adapted to the corpus, and not only those that were edited."""
    never_adapted = manifest.kept is None or not manifest.kept.is_adapted
    return Changes.of(manifest, pending).doubled or (never_adapted and has_rounds(manifest, pending))


def _estimates_prior_alone(manifest: Manifest) -> bool:
    return manifest.settings.chosen_prior == "corpus" and manifest.settings.inventory is None


def reads_sample(manifest: Manifest, pending: Pending) -> bool:
    """Whether an encoder reads a sample of the text, for adapting a user's senses."""
    has_encoder = bool(pending.target.network) and manifest.settings.inventory is not None
    return has_encoder and bool(shards_to_score(manifest, pending))


def _steps_of_a_round(settings: Settings, checks: bool, asks: bool) -> list[Step]:
    needed = {Step.CHECK: checks, Step.ASK: asks, Step.READAPT: asks and settings.inventory is not None}
    return [*(step for step in needed if needed[step]), Step.ROUND]


def _rounds(manifest: Manifest, pending: Pending) -> list[Step]:
    """The steps that are left of the next round, and those of the later ones."""
    checks = bool(pending.target.network) and budgets.for_checks(manifest, pending) > 0
    asks = budgets.for_questions(manifest, pending) > 0
    settings = manifest.settings
    done = list(takewhile(lambda step: step != Step.ROUND, reversed(pending.done)))
    first = [step for step in _steps_of_a_round(settings, checks, asks or Step.ASK in done) if step not in done]
    return first + _steps_of_a_round(settings, checks, asks) * (budgets.rounds_left(manifest, pending) - 1)


class SenseTask:
    commits_each_step = True

    def steps(self, manifest: Manifest, pending: Pending) -> list[Step]:
        if pending.latest is not None:
            return _rounds(manifest, pending)
        changes = Changes.of(manifest, pending)
        has_text = bool(shards_to_score(manifest, pending))
        outdated = changes.refits or changes.edited
        needed = {
            Step.FIT: changes.first or outdated,
            Step.SURVEY: reads_sample(manifest, pending) or (has_text and checks_targets(manifest, pending)),
            Step.DISTIL: (changes.first or outdated) and HEAD in dict(pending.target.more) and bool(manifest.shards),
            Step.TEACH: reads_sample(manifest, pending),
            Step.SETTLE: bool(pending.target.examples) if changes.first else outdated or pending.removes,
            Step.PRIOR: _estimates_prior_alone(manifest) and (changes.doubled or changes.edited),
            Step.WEIGH: bool(pending.target.rules and manifest.shards) and (changes.doubled or changes.edited),
            Step.ADAPT: manifest.settings.inventory is not None and (changes.edited or adapts_all(manifest, pending)),
            Step.START: True,
        }
        steps = [step for step in needed if needed[step] and step not in pending.done]
        return steps + _rounds(manifest, pending) if has_rounds(manifest, pending) else steps

    def possible_steps(self, manifest: Manifest) -> list[Step]:
        settings = manifest.settings
        possible = {
            Step.FIT: True,
            Step.SURVEY: True,
            Step.DISTIL: settings.encoder and settings.all_words,
            Step.TEACH: settings.encoder and settings.inventory is not None,
            Step.SETTLE: True,
            Step.PRIOR: _estimates_prior_alone(manifest),
            Step.WEIGH: settings.rules,
            Step.ADAPT: settings.inventory is not None,
            Step.START: True,
        }
        rounds = _steps_of_a_round(settings, bool(settings.encoder), bool(settings.teacher)) * settings.rounds
        return [step for step in possible if possible[step]] + rounds
