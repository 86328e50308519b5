"""The options that choose what represents texts, which `train` and `index` share."""

from dataclasses import dataclass

from sensegrow.bootstrap.tasks.sentences.gathering import Wanted
from sensegrow.bootstrap.tasks.sentences.sources import Sources
from sensegrow.commands.options import open_model


@dataclass(frozen=True)
class Representing:
    encoder: str | None
    run: str | None
    network: str | None
    used: tuple[str, ...] | None  # as `--representation` names them
    wordnet: str | None
    offline: bool

    def gather(self, folder: str) -> Sources:
        """Copy the files of the representations into a folder."""
        words = open_model(self.run, self.wordnet, self.offline)
        return Wanted(words, self.encoder, self.network, self.offline).gather(folder)
