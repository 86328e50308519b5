"""Score a model on gold, for the command line, the API and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.traits import Traits
from sensegrow.bootstrap.evaluation.answers import Answer, Answerer
from sensegrow.bootstrap.evaluation.clusters import Clustering, named_by_gold, score_clusters
from sensegrow.bootstrap.evaluation.metrics import GoldScores, score
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules import load_tagger


@dataclass(frozen=True)
class Evaluation(GoldScores):
    clustering: Clustering | None = None


def answer(model: Model, gold: Gold, reporter: Reporter, baseline: str | None = None) -> list[Answer]:
    tagger = load_tagger(model, cores(), reporter=reporter)
    return Answerer(tagger, model.load_wordnet(), baseline, reporter.warn).answer(gold)


def score_answers(answers: Sequence[Answer], traits: Traits, beta: float = 1.0, clusters: bool = False) -> Evaluation:
    scores = score(answers if traits.has_named_senses else named_by_gold(answers), beta)
    return Evaluation(
        **vars(scores), clustering=score_clusters(answers) if clusters or not traits.has_named_senses else None
    )
