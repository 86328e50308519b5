"""Which learner a run uses, and how far it is trusted."""

from ...core.settings import Settings
from ...evidence.training import Pruning, Recipe
from ...learners.classifiers import Blend, LogLinear, NaiveBayes, Svm


def choose_recipe(settings: Settings) -> Recipe:
    """A run's recipe, chosen on semeval2007 and semeval2015 for WordNet's senses and the coarse corpus for a user's.

    Labels for WordNet's fine senses are noisier, and Naive Bayes counts the same evidence many times.
    All words make some 15,000 models, so each gets fewer features and iterations. The trust in a person's rows,
    and in the SVM for WordNet's senses, were not tuned.
    """
    fine = settings.inventory is None
    pruning = Pruning(3, 1000) if settings.all_words else Pruning(2, 30_000)
    if settings.chosen_model == "nb":
        return Recipe(NaiveBayes(), pruning, 0.04 if fine else 0.25, 0.5)
    if settings.chosen_model == "svm":
        return Recipe(Svm(random_seed=settings.random_seed), pruning, 0.25 if fine else 1.6, 1.6)
    iterations = 10 if settings.all_words else 30
    learner = LogLinear(optimiser=settings.optimiser, iterations=iterations, random_seed=settings.random_seed)
    if settings.chosen_model == "blend":
        return Recipe(Blend(learner, NaiveBayes(), naive_bayes_weight=0.35), pruning, 0.5, 1.0)
    return Recipe(learner, pruning, 0.3 if fine else 1.2, 1.5)
