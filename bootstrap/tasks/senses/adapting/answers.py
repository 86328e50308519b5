"""Give a word's sample to the model of evidence: its seeds, its reviewed occurrences and a teacher's answers."""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Array
from ....evidence.trust import TrustOfWord
from ....learners.calibration import ADAPTED
from ....learners.evidence_model import Answers, ScoreSource, fit_evidence_model

_SHARPNESS = ADAPTED.trained * ADAPTED.with_neighbours  # which makes log odds of a sample's scores
# Chosen on the corpora of four-words, coarse and names.
_OTHER_DEVIATION = 2.0  # of the log odds of `other`: nothing is known less than how common unlisted uses are
_ATTESTING = 3  # answers of a teacher, and this share of the word's, show that a sense is in use: one may be a slip
_LEAST_SHARE = 0.04


@dataclass(frozen=True)
class WordScores:
    """The (occurrences, senses) scores of a word's sample, by their sources."""

    described: Array  # the prior and the gloss model
    neighbours: Array
    evidence: dict[str, Array]  # each rule, and each other kind of evidence, by its name

    @property
    def total(self) -> Array:
        return np.sum([self.described, self.neighbours, *self.evidence.values()], axis=0)


@dataclass(frozen=True)
class WordLesson:
    """The factor of each of the `WordScores`, and what to add to them."""

    described: float
    neighbours: float
    evidence: TrustOfWord
    everywhere: Array  # (senses,)
    missed: Array  # (occurrences, senses)

    def applied(self, scores: WordScores) -> WordScores:
        return WordScores(
            self.described * scores.described + self.everywhere + self.missed,
            self.neighbours * scores.neighbours,
            {name: self.evidence[name][0] * own for name, own in scores.evidence.items()},
        )


def learn_word(scores: WordScores, kernels: list[Array], answers: Answers, is_other: Array) -> WordLesson:
    """Only `other` gets a bias of its own, since a weak teacher's favourite sense would take the others' rows."""
    sources = [
        ScoreSource(_SHARPNESS * own) for own in (scores.described, scores.neighbours, *scores.evidence.values())
    ]
    other = ScoreSource(np.broadcast_to(is_other * 1.0, scores.described.shape), 0, _OTHER_DEVIATION, least=None)
    lesson = fit_evidence_model([*sources, other], kernels, answers)
    described, neighbours, *factors, other_bias = lesson.trust.tolist()
    trusted = zip(factors, lesson.informed[2:-1].round(3).tolist(), strict=True)
    return WordLesson(
        described,
        neighbours,
        dict(zip(scores.evidence, trusted, strict=True)),
        np.float32(other_bias / _SHARPNESS) * is_other,
        lesson.missed / _SHARPNESS,
    )


def often_answered(answers: Answers, senses: int) -> Array:
    """Flags of the senses that the answers show to be in use."""
    counts = np.bincount(answers.label, answers.known(senses), senses)
    return counts.round() >= max(_ATTESTING, _LEAST_SHARE * len(answers))
