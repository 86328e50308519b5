"""Rule-based extractors. A rule votes for a sense or abstains, and knows nothing of the engine."""

import dataclasses

from bootstrap.model import Model
from bootstrap.tagger import Tagger
from rules.relatives import MonosemousRelatives


def load_tagger(model: Model) -> Tagger:
    """The model's tagger, with the built-in rules."""
    tagger = model.load_tagger()
    return dataclasses.replace(tagger, rules=[MonosemousRelatives(model.load_wordnet(), tagger.inventory)])
