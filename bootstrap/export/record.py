"""What earlier exports wrote. Their data card lists each file with its digest, and only such a file is replaced."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote, unquote

from ..core.errors import InputError
from ..inventory.gold import key_file
from ..run.card import is_card, write_card
from ..storage import files
from .all_words import SIGNATURE

_LINE = re.compile(r"^<!-- sha256 ([0-9a-f]{64}) (\S+) -->$", re.MULTILINE)
_SPLIT = re.compile(r'^    path: (".*")$', re.MULTILINE)


def _undigested(folder: str, card: str, names: Collection[str]) -> dict[str, str]:
    """The digests of the files of a card that lists none: its splits, and the XML files that bear our signature."""
    own = [json.loads(name) for name in _SPLIT.findall(card)]
    for name in names:
        path = files.join(folder, name)
        if (
            name.endswith(".xml")
            and files.entry(path).is_file
            and SIGNATURE.encode() in b"".join(files.blocks(path, 200))
        ):
            own += [name, key_file(name)]
    return {name: files.digest(path) for name in own if files.entry(path := files.join(folder, name)).is_file}


@dataclass(frozen=True)
class Record:
    folder: str
    card: str  # its path
    digests: dict[str, str]  # by name

    @staticmethod
    def read(card: str, names: Collection[str]) -> "Record":
        """The record, for writing the files `names`. If somebody's own file is at `card`, ours goes beside it."""
        folder = card.rpartition("/")[0] or "/"
        digests: dict[str, str] = {}
        beside = f"{card.removesuffix('.md')}.sensegrow.md"
        for path in (card, beside):
            text = files.read(path).to_pybytes().decode(errors="replace") if files.entry(path).is_file else ""
            listed = {unquote(name): digest for digest, name in _LINE.findall(text)}
            digests |= listed or (_undigested(folder, text, names) if is_card(path) else {})
        is_taken = files.exists(beside) or (files.exists(card) and not is_card(card))
        return Record(folder, beside if is_taken else card, digests)

    def check(self, name: str, new_digest: str) -> None:
        """Refuse to replace a file that holds anything but an export's own work."""
        path = files.join(self.folder, name)
        found = files.entry(path)
        if not found.exists or (
            found.is_file and (not found.size or files.digest(path) in (self.digests.get(name), new_digest))
        ):
            return
        why = "was changed after export wrote it" if name in self.digests else "is no file that export has recorded"
        raise InputError(f"{path} {why}, and would be replaced; move it, or choose another --out")

    def others(self, names: Collection[str]) -> dict[str, str]:
        """The recorded files besides these that are still there."""
        rest = {name: digest for name, digest in self.digests.items() if name not in names}
        return {name: digest for name, digest in rest.items() if files.exists(files.join(self.folder, name))}

    def write(self, card: str, digests: dict[str, str]) -> None:
        listed = sorted((self.others(digests) | digests).items())
        write_card(
            self.card, "\n".join([card, *(f"<!-- sha256 {digest} {quote(name)} -->" for name, digest in listed), ""])
        )
