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
    """The output folder of `tag`, in which a new result replaces the last one and nothing else."""

    folder: str

    def path(self, *names: str) -> str:
        return files.join(self.folder, *names)

    @property
    def _journal(self) -> str:
        """The path of the file that lists what `tag` wrote in `labels/`, for as long as there is no `_SUCCESS`."""
        return ownership.scratch_file(self.path(WORK), "placed", "json")

    def check(self) -> None:
        """Refuse a folder in which `tag` would replace what it did not write."""
        if has_manifest(self.folder):
            raise InputError(f"--out {self.folder} is a run, and tag would replace its labels; choose another folder")
        if files.exists(self.folder) and not files.is_folder(self.folder):
            raise InputError(f"--out {self.folder} is a file; give a folder")
        existing = files.names(self.folder)
        if SUCCESS in existing:
            foreign = "" if is_signed_by_tag(self.folder) else SUCCESS
        else:
            foreign = LABELS if LABELS in existing and WORK not in existing else ""
        if foreign:
            raise InputError(
                f"{self.path(foreign)} was not written by tag, and would be replaced; choose another --out"
            )

    def recorded(self) -> list[str]:
        """List the files in `labels/` that `tag` wrote."""
        existing = files.names(self.path(LABELS))
        for record in (self.path(SUCCESS), self._journal):
            if files.exists(record):
                with files.reporting_damage(record):
                    listed = json.loads(files.read(record).to_pybytes()).get("files")
                    if listed is not None:
                        return sorted(set(existing) & set(listed))
        return list(filter(_UNLISTED.fullmatch, existing))

    def foreign(self) -> list[str]:
        """List the paths in `labels/` that `tag` did not write, and that a dataset loader would read as labels."""
        others = sorted(set(files.names(self.path(LABELS))) - set(self.recorded()))
        return [self.path(LABELS, name) for name in others if not name.startswith((".", "_"))]

    def _write_journal(self, names: Collection[str]) -> None:
        files.write(self._journal, json.dumps({"files": sorted(names)}).encode())

    def clear_work(self, models: Collection[str] = ()) -> None:
        """Empty the work folder. `models` are the files that were copied there for the workers."""
        is_cut_off = not files.exists(self.path(SUCCESS)) and files.exists(self.path(LABELS))
        if is_cut_off:
            self._write_journal(self.recorded())
        ownership.sweep_models(self.path(WORK, "model"), (), models)
        ownership.clear(self.path(WORK, LABELS), lambda path: TAG_PART.fullmatch(files.name_of(path)))
        ownership.clear(
            self.path(WORK), lambda path: ownership.is_scratch(path) and not (is_cut_off and path == self._journal)
        )

    def _safe_name(self, name: str, existing: Collection[str], earlier: Collection[str]) -> str:
        """Choose a new file's name in `labels/`: one not in `existing`, or that of an identical `earlier` result."""
        others = (f"{name.removesuffix('.parquet')}.{number}.parquet" for number in itertools.count(2))
        return next(
            candidate
            for candidate in itertools.chain([name], others)
            if candidate not in existing
            or (
                candidate in earlier and files.same_content(self.path(WORK, LABELS, name), self.path(LABELS, candidate))
            )
        )

    def publish(self, summary: dict[str, Any]) -> None:
        """Move the staged files into `labels/`, then remove the earlier result, and then write `_SUCCESS`."""
        existing = set(files.names(self.path(LABELS)))
        earlier = set(self.recorded())
        staged = [
            self.path(WORK, LABELS, name) for name in files.names(self.path(WORK, LABELS)) if TAG_PART.fullmatch(name)
        ]
        safe_names = files.map_paths(lambda path: self._safe_name(files.name_of(path), existing, earlier), staged)
        final_names = dict(zip(map(files.name_of, staged), safe_names, strict=True))
        lock.confirm_lease(self.folder)
        self._write_journal({*earlier, *final_names.values()})
        files.remove(self.path(SUCCESS))
        moves = {
            self.path(LABELS, to): self.path(WORK, LABELS, name)
            for name, to in final_names.items()
            if to not in existing
        }
        files.link_or_copy_all(moves)
        outdated = earlier - set(final_names.values())
        ownership.remove_ours(self.path(LABELS), outdated.__contains__)
        content = {"written_by": TAG_SIGNATURE, **summary, "files": sorted(final_names.values())}
        files.write(self.path(SUCCESS), json.dumps(content, indent=1).encode())
