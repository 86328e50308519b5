"""Score a model of senses on gold, for the command line, the API and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evaluation.answers import Answer, Answerer
from sensegrow.bootstrap.evaluation.metrics import Clustering, GoldScores, name_clusters_by_gold, score, score_clusters
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules import load_tagger


@dataclass(frozen=True)
class Evaluation(GoldScores):
    """Scores on gold, with clustering scores if those were asked for or the senses are induced."""

    clustering: Clustering | None = None


def answer(model: Model, gold: Gold, reporter: Reporter, baseline: str | None = None) -> list[Answer]:
    """Predict a sense for each gold instance, with a word sense model or with the named baseline."""
    tagger = load_tagger(model, cores(), reporter=reporter)
    return Answerer(tagger, model.load(WORDNET), baseline, reporter.warn).answer(gold)


def score_answers(
    answers: Sequence[Answer], has_named_senses: bool, beta: float = 1.0, clusters: bool = False
) -> Evaluation:
    """Score predictions against their gold senses. Induced clusters are first mapped to gold senses."""
    scores = score(answers if has_named_senses else name_clusters_by_gold(answers), beta)
    return Evaluation(**vars(scores), clustering=score_clusters(answers) if clusters or not has_named_senses else None)
