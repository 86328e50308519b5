"""The options of a run of whole texts. Any of them may change, and the labels are then grown anew."""

import msgspec

from .manifest import Manifest

OPTIONS = "options"  # among the run's stored files


def deciding_options(run: Manifest) -> bytes:
    """The options that decide the labels, but for the content of the files that they name."""
    settings = run.settings
    own = vars(run.classifying) | {"of_pairs": None}
    rounds = settings.rounds, settings.top_k, settings.min_confidence, settings.by_rank
    return msgspec.json.encode(
        [own, rounds, settings.encoder, bool(settings.rules), vars(settings.corpus) | {"strict": None}]
    )
