"""Give a sample of texts to the model of evidence: its seeds, its reviewed texts and a teacher's answers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...core.arrays import Array, stable_order
from ...learners.evidence_model import TRUST_DEVIATION, Answers, AnswerSampling, ScoreSource, fit_evidence_model
from ...learners.linear import LinearModel
from ...learners.rule_weights import Ballot
from .describing import Describer
from .discriminant import SPREAD, SelfTrainer
from .spreading import Sample

# Chosen on the corpus gold of Banking77, TREC and AG News.
SHARPNESS = 2.0  # which makes log odds of a round's scores
_NARROWNESS = 2.0  # of the Gaussian kernel
# At so many answers to a class, the discriminant has half replaced the other texts' votes. Those know no answer, and
# would hold whole clusters of texts against one.
_FEW_OF_A_CLASS = 0.5
_FEW_TEXTS = 5  # to a class, among which it is half as good
_FOLDS = 4


def likeness(vectors: Array, rows: Array) -> Array:
    """(texts, rows): a Gaussian kernel."""
    return np.exp(_NARROWNESS * (vectors @ vectors[rows].T - 1))


@dataclass(frozen=True)
class ClassLesson:
    """The factors of a round's scores, and what to add to them."""

    described: float
    others: float
    rules: Array  # (rules,)
    discriminant: LinearModel
    missed: Array  # (texts, classes)
    tested: float  # how far the answers have tested these scores, from 0 to 1


@dataclass(frozen=True)
class ClassEvidence:
    sample: Sample
    describer: Describer
    bias: Array  # (classes,) of the descriptions
    others: Array  # (texts, classes) the other texts' votes
    ballot: Ballot  # of all the rules
    weights: Array  # (rules,)
    bags: sparse.csr_array  # (texts, terms) of length one
    width: int  # of the sample's best view, which comes first in its vectors

    def ruled(self, weights: Array) -> Array:
        return self.ballot.boosts(weights).reshape(self.others.shape).astype(np.float32)

    def _described(self, answers: Answers) -> Array:
        return self.sample.vectors @ self.describer.vectors(answers).T + self.bias

    def _cross_fitted(self, trainer: SelfTrainer, kernel: Array, answers: Answers) -> tuple[Array, Array]:
        """The descriptions' scores and the discriminant's at each answer, as they are without that answer's fold."""
        order = stable_order(answers.label)
        fold = np.argsort(order) % _FOLDS
        described, discriminated = np.zeros((2, len(answers), len(self.bias)), np.float32)
        for number in np.unique(fold):
            held = fold == number
            scores = self._described(answers[~held])
            linear = trainer.fit(scores, self.ruled(self.weights), kernel[:, ~held], answers[~held])
            described[held] = scores[answers.row[held]]
            discriminated[held] = self.sample.vectors[answers.row[held]] @ linear.dense + linear.bias
        return described, discriminated

    def _tested_rules(self, answers: Answers) -> Array:
        """Those that vote on some answer. The others keep their weights."""
        is_answered = np.isin(self.ballot.occurrence[self.ballot.cell], answers.row)
        return np.unique(self.ballot.rule[is_answered])

    def _rule(self, rule: int, answers: Answers) -> ScoreSource:
        """A rule's votes at the answers alone, since there may be a thousand rules."""
        votes = self.ruled(self.weights * (np.arange(len(self.weights)) == rule))[answers.row]
        return ScoreSource(np.broadcast_to(np.float32(0), self.others.shape), held_out=SHARPNESS * votes)

    def learn(self, answers: Answers) -> ClassLesson:
        vectors = self.sample.vectors
        classes = len(self.bias)
        # Without its only text nothing would describe a class, so that text tests nothing.
        is_alone = (self.describer.is_undescribed & (np.bincount(answers.label, minlength=classes) == 1))[answers.label]
        answers = replace(answers, chosen=np.where(is_alone, AnswerSampling.BY_ERROR, answers.chosen))
        near = likeness(vectors, answers.row)
        kernels = near, (self.bags @ self.bags[answers.row].T).toarray()

        described = self.sample.described
        ruled = self.ruled(self.weights)
        trainer = SelfTrainer(self.sample, self.width)
        linear = trainer.fit(described, ruled, near, answers)
        held_described, held_discriminated = self._cross_fitted(trainer, near, answers)
        of_a_class = answers.known(classes).sum() / classes
        taught = of_a_class / (of_a_class + _FEW_OF_A_CLASS) * len(vectors) / (len(vectors) + _FEW_TEXTS * classes)
        # `other` has no centre, so beside it the discriminant must earn all its trust.
        replaced = 0 if self.sample.is_rest.any() else taught
        tested = self._tested_rules(answers)
        sources = [
            ScoreSource(SHARPNESS * described, 1 - replaced / 2, held_out=SHARPNESS * held_described),
            ScoreSource(SHARPNESS * self.others, 1 - replaced, TRUST_DEVIATION * (1 - replaced)),
            ScoreSource(
                SPREAD * (vectors @ linear.dense + linear.bias),
                replaced,
                TRUST_DEVIATION * taught,
                SPREAD * held_discriminated,
            ),
            *(self._rule(rule, answers) for rule in tested),
        ]
        lesson = fit_evidence_model(sources, kernels, answers)
        of_described, of_others, of_discriminant, *of_tested = lesson.trust.tolist()
        rules = np.ones(len(self.weights))
        rules[tested] = of_tested
        linear = linear.scaled(of_discriminant * SPREAD / SHARPNESS)
        return ClassLesson(
            of_described, of_others, rules, linear, lesson.missed / SHARPNESS, float(taught * lesson.informed[0])
        )
