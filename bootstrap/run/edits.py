"""Detect the user's edits since the run's last update: to the files that its settings name, and to review decisions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..corpus.paths import list_corpus
from ..inventory.verdicts import Verdict, read_verdicts
from ..storage import files
from ..tagging.model import Model, RuleFile
from .manifest import NamedFile
from .state import RunState

_PARALLEL = ("aligned", "lexicon")  # the settings whose files are read together


@dataclass(frozen=True)
class Edits:
    """The present state of the user's files, and which of them differ from what the run has learned."""

    paths: Mapping[str, Sequence[str]] = field(default_factory=dict)  # where each setting's files are now
    given: Mapping[str, tuple[NamedFile, ...]] = field(default_factory=dict)  # what the run is to remember of them
    changed: frozenset[str] = frozenset()  # settings, and other sources of knowledge such as "review"
    gone: Sequence[str] = ()  # paths of deleted files, for which the run's own copies serve
    verdicts: Sequence[Verdict] = ()  # all the decisions in `review/`

    @property
    def can_align(self) -> bool:
        """Whether the files of the parallel text and of its translation lexicon all still exist."""
        return not any(path in self.gone for name in _PARALLEL for path in self.paths.get(name, ()))

    def present(self, setting: str) -> list[str]:
        """Return the paths of the files that a setting names, without those that the user has deleted."""
        return [path for path in self.paths.get(setting, ()) if path not in self.gone]

    def rules_that_are_gone(self, model: Model) -> list[RuleFile]:
        """Return the model's rules whose source files the user has deleted. The model runs its own copies of them."""
        names = {os.path.basename(path) for path in self.gone}
        return [rule for rule in model.rules if os.path.basename(rule.source) in names]

    def with_changed(self, *names: str) -> "Edits":
        """Return a copy in which these settings, or other sources such as "review", are also marked as changed."""
        return replace(self, changed=self.changed.union(names))


def _digest(path: str) -> str:
    return "+".join(file.digest() for file in list_corpus([path]).files) if files.exists(path) else ""


def digests_of(given: Mapping[str, Sequence[NamedFile]]) -> dict[str, list[str]]:
    """Return the content hashes of each setting's files, to compare them wherever they lie."""
    return {setting: [file.sha256 for file in named] for setting, named in given.items()}


def _edited_files(run: RunState, named: Mapping[str, Sequence[str]]) -> Edits:
    paths = {}
    given = {}
    gone = []
    for setting in {**run.given, **named}:
        before = run.given.get(setting, ())
        remembered = (next(filter(files.exists, run.places(file)), file.path) for file in before)
        paths[setting] = list(named.get(setting) or remembered)
        now = [NamedFile(files.absolute(path), run.relative_path(path), _digest(path)) for path in paths[setting]]
        for index, path in enumerate(paths[setting]):
            if not now[index].sha256 and setting not in named and run.kept is not None:
                gone.append(path)
                now[index] = before[index]
        given[setting] = tuple(now)
    learned = {} if run.kept is None else digests_of(run.given)
    changed = {setting for setting, digests in digests_of(given).items() if digests != learned.get(setting)}
    return Edits(paths, given, frozenset(changed), gone)


def find_edits(run: RunState, named: Mapping[str, Sequence[str]]) -> Edits:
    """Compare the user's files and review decisions with the versions that the run has learned from.

    `named` has the paths on this command line, by setting. Any other file is sought first relative to the run's folder,
    since both may have moved, and then at its old path.
    """
    edits = replace(_edited_files(run, named), verdicts=read_verdicts(run.folder))
    if run.kept is not None and run.kept.closed != run.settings.closed:
        edits = edits.with_changed("closed")
        if edits.present("inventory"):
            edits = edits.with_changed("inventory")  # a word with one sense gains or loses its `other`
    if set(edits.verdicts) != set(run.learned_verdicts()):
        edits = edits.with_changed("review")
    if edits.can_align:
        return edits
    # An edit of the parallel text waits until all three files are there.
    unread = {setting: run.given[setting] for setting in _PARALLEL if setting in run.given}
    return replace(edits, changed=edits.changed.difference(_PARALLEL), given={**edits.given, **unread})
