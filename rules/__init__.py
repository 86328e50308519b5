"""Rules, or labelling functions. A rule votes for a sense or a class, or abstains, and knows nothing of the engine."""

from .api import Context, rule
from .loading import load_tagger

__all__ = ["Context", "load_tagger", "rule"]
