"""The folder that `tag` writes to. Its `_SUCCESS` names the files of the result, and only those are ever replaced."""

import itertools
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..storage import files, lock, ownership
from ..storage.ownership import LABELS, SUCCESS, TAG_PART, TAG_SIGNATURE, WORK, is_signed_by_tag
from .formats import has_manifest

_UNLISTED = re.compile(r"part-(\d{6}-\d{6}|empty)\.parquet")  # the result's files, where `_SUCCESS` has no list


@dataclass(frozen=True)
class TagFolder:
    folder: str

    def path(self, *names: str) -> str:
        return files.join(self.folder, *names)

    @property
    def _journal(self) -> str:
        """The file that names our files in `labels/` while there is no `_SUCCESS`."""
        return ownership.scratch_file(self.path(WORK), "placed", "json")

    def check(self) -> None:
        if has_manifest(self.folder):
            raise InputError(f"--out {self.folder} is a run, and tag would replace its labels; choose another folder")
        if files.exists(self.folder) and not files.is_folder(self.folder):
            raise InputError(f"--out {self.folder} is a file; give a folder")
        held = files.names(self.folder)
        if SUCCESS in held:
            foreign = "" if is_signed_by_tag(self.folder) else SUCCESS
        else:
            foreign = LABELS if LABELS in held and WORK not in held else ""
        if foreign:
            raise InputError(
                f"{self.path(foreign)} was not written by tag, and would be replaced; choose another --out"
            )

    def recorded(self) -> list[str]:
        """Our files in `labels/`."""
        held = files.names(self.path(LABELS))
        for record in (self.path(SUCCESS), self._journal):
            if files.exists(record):
                with files.reporting_damage(record):
                    listed = json.loads(files.read(record).to_pybytes()).get("files")
                    if listed is not None:
                        return sorted(set(held) & set(listed))
        return list(filter(_UNLISTED.fullmatch, held))

    def foreign(self) -> list[str]:
        """What somebody put in `labels/`, and a reader of that folder would take for rows."""
        others = sorted(set(files.names(self.path(LABELS))) - set(self.recorded()))
        return [self.path(LABELS, name) for name in others if not name.startswith((".", "_"))]

    def _note(self, names: Collection[str]) -> None:
        files.write(self._journal, json.dumps({"files": sorted(names)}).encode())

    def clear_work(self, models: Collection[str] = ()) -> None:
        """Empty the work folder. `models` are the files that were copied there for the workers."""
        is_cut_off = not files.exists(self.path(SUCCESS)) and files.exists(self.path(LABELS))
        if is_cut_off:
            self._note(self.recorded())
        ownership.sweep_models(self.path(WORK, "model"), (), models)
        ownership.clear(self.path(WORK, LABELS), lambda path: TAG_PART.fullmatch(files.name_of(path)))
        ownership.clear(
            self.path(WORK), lambda path: ownership.is_scratch(path) and not (is_cut_off and path == self._journal)
        )

    def _place_for(self, name: str, held: Collection[str], earlier: Collection[str]) -> str:
        """A name that takes nothing away: a free one, or that of our file with the same content."""
        others = (f"{name.removesuffix('.parquet')}.{number}.parquet" for number in itertools.count(2))
        return next(
            each
            for each in itertools.chain([name], others)
            if each not in held
            or (each in earlier and files.same_content(self.path(WORK, LABELS, name), self.path(LABELS, each)))
        )

    def publish(self, summary: dict[str, Any]) -> None:
        """Put the files that wait in the work folder beside the earlier result, and only then remove that."""
        held = set(files.names(self.path(LABELS)))
        earlier = set(self.recorded())
        staged = [
            self.path(WORK, LABELS, name) for name in files.names(self.path(WORK, LABELS)) if TAG_PART.fullmatch(name)
        ]
        found = files.map_paths(lambda path: self._place_for(files.name_of(path), held, earlier), staged)
        places = dict(zip(map(files.name_of, staged), found, strict=True))
        lock.confirm_lease(self.folder)
        self._note({*earlier, *places.values()})
        files.remove(self.path(SUCCESS))
        moves = {self.path(LABELS, to): self.path(WORK, LABELS, name) for name, to in places.items() if to not in held}
        files.link_or_copy_all(moves)
        outdated = earlier - set(places.values())
        ownership.remove_ours(self.path(LABELS), outdated.__contains__)
        content = {"written_by": TAG_SIGNATURE, **summary, "files": sorted(places.values())}
        files.write(self.path(SUCCESS), json.dumps(content, indent=1).encode())
