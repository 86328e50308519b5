"""Gather the files that represent texts, as a command's options ask."""

from dataclasses import dataclass, replace

from ...core.errors import InputError
from ...tagging.encoder_setup import with_network
from ...tagging.model import Model
from .model import SentenceModel
from .sources import Sources, language_of


@dataclass(frozen=True)
class Wanted:
    words: Model  # whose dictionary and word vectors are to be used
    encoder: str | None
    network: str | None
    offline: bool
    device: str = "auto"

    def gather(self, folder: str) -> Sources:
        """Copy the representations' files into a folder, which then needs nothing outside it."""
        language = replace(language_of(self.words).copied_to(folder), device=self.device)
        sources = Sources(language if self.encoder is None else with_network(language, self.encoder, self.offline))
        if self.network is None:
            return sources
        other = SentenceModel.open(self.network).sources
        if not other.trained:
            raise InputError(
                f"--network {self.network} holds no network; train it with --model cnn, malstm or skip-thought"
            )
        return sources.with_network(other.load_trained(), other.trained_on)
