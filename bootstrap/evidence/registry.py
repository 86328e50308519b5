"""The kinds of evidence that a model may have besides rules. Their log odds are added in this order."""

from .adaptation import load_substitutes
from .encoder.encoder import load_encoder
from .proper import load_proper_names
from .seam import LoadEvidence

KINDS: list[LoadEvidence] = [
    load_encoder,
    load_proper_names,
    load_substitutes,
]
