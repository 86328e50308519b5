"""The four terminologies of the benchmarks, with their corpora and gold."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TermSet:
    name: str
    file: str
    under: tuple[str, ...]
    must: float  # F1 with no answers
    must_taught: float  # and after 200
    marks_nested: bool = False

    def folder(self, data: Path) -> Path:
        return data / "terms" / self.name

    def tuning_files(self, data: Path) -> list[Path]:
        """The gold that may be tuned on, and that the simulated teacher reads."""
        paths = (self.folder(data) / name for name in ("dev.jsonl", "train.jsonl"))
        return [path for path in paths if path.exists()]

    def options(self, data: Path) -> list[object]:
        return ["--terms", self.folder(data) / self.file, *(["--under", ",".join(self.under)] if self.under else [])]


TERM_SETS = [
    TermSet("phenotypes", "hp.obo.gz", ("HP:0000118",), 72, 72, marks_nested=True),
    TermSet("diseases", "medic.csv.gz", (), 64, 67),
    TermSet("anatomy", "UBERON.obo.gz", (), 63, 69),
    TermSet("places", "geonames.csv.gz", (), 52, 54),
]
