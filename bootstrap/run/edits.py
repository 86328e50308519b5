"""The files that a run's settings name: where they are now, and which of them were edited."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..corpus.paths import list_corpus
from ..inventory.verdicts import Verdict, read_verdicts
from ..storage import bundles, files
from .folder import RunFolder
from .manifest import Given
from .options import OPTIONS, deciding_options
from .sheet_decisions import find_sheet_news

_PARALLEL = ("aligned", "lexicon")


@dataclass(frozen=True)
class Edits:
    paths: dict[str, list[str]] = field(default_factory=dict)  # of every setting that names files
    given: dict[str, list[Given]] = field(default_factory=dict)  # what the run is to remember of them
    changed: set[str] = field(default_factory=set)  # the settings whose files are new to the run
    gone: list[str] = field(default_factory=list)  # paths, for which what the run read from them serves
    verdicts: list[Verdict] = field(default_factory=list)  # of `review`; "review" is among `changed` if they are new

    @property
    def can_align(self) -> bool:
        return not any(path in self.gone for name in _PARALLEL for path in self.paths.get(name, ()))


def _digest(path: str) -> str:
    return "+".join(file.digest() for file in list_corpus([path]).files) if files.exists(path) else ""


def find_edits(run: RunFolder, named: Mapping[str, Sequence[str]]) -> Edits:
    """Find the edits. A file not `named` is sought beside the run, as both may have moved, then where it was."""
    edits = Edits()
    for name in {**run.given, **named}:
        before = run.given.get(name, [])
        paths = edits.paths[name] = list(
            named.get(name) or (next(filter(files.exists, run.places(each)), each.path) for each in before)
        )
        now = edits.given[name] = [Given(files.absolute(path), run.beside(path), _digest(path)) for path in paths]
        for at, path in enumerate(paths):
            if not now[at].sha256 and name not in named and run.kept is not None:
                edits.gone.append(path)
                now[at] = before[at]
        if run.kept is None or [each.sha256 for each in now] != [each.sha256 for each in before]:
            edits.changed.add(name)
    if run.kept is not None and run.kept.closed != run.settings.closed:
        edits.changed.add("closed")
        if "inventory" in edits.paths and edits.paths["inventory"][0] not in edits.gone:
            edits.changed.add("inventory")  # whose lone senses gain or lose their `other`
    edits.verdicts.extend(read_verdicts(run.folder))
    if set(edits.verdicts) != set(run.learned_verdicts()):
        edits.changed.add("review")
    if run.traits.labels_texts:
        if find_sheet_news(run, edits.verdicts):
            edits.changed.add("sheet")
        if run.stored.get(OPTIONS) != bundles.name_of(deciding_options(run), OPTIONS, "json"):
            edits.changed.add(OPTIONS)
    if not edits.can_align:  # the edit waits until all three files are there
        edits.changed.difference_update(_PARALLEL)
        edits.given.update({name: run.given[name] for name in _PARALLEL if name in run.given})
    return edits
