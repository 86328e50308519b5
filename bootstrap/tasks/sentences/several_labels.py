"""Cells that hold several labels, where a text takes one: a list, or names joined as in "billing|delivery"."""

import dataclasses
import json
import re
from collections.abc import Collection

from ...corpus.records import as_text
from ...corpus.tables import Row

_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
# As Python, NumPy or PostgreSQL print a list, a tuple or a set.
_PRINTED_LIST = re.compile(rf"[\[({{]\s*(?:{_QUOTED}[\s,]*)+[\])}}]")
_SEPARATORS = ("|", "#", ";", ",", "/", "+", "&", " and ", "\n", "\t", " ")


def _listed(row: Row) -> list[str] | None:
    """The labels in the cell, if it is a list, or an object round one such as Label Studio's `{"choices": [...]}`."""
    written = row.text("label")
    if not written.startswith(("[", "(", "{")):
        return None
    try:
        value = json.loads(written)
    except (ValueError, RecursionError):
        return [item[1:-1] for item in re.findall(_QUOTED, written)] if _PRINTED_LIST.fullmatch(written) else None
    if isinstance(value, dict):
        if len(value) != 1 or not isinstance(inner := next(iter(value.values())), list):
            raise row.error("the label is a JSON object, and a text takes one label; write only its name")
        value = inner
    return [as_text(item) or "" for item in value]


def with_one_label(row: Row) -> Row:
    """The row, with a list of one label replaced by that label. Any other list is refused."""
    listed = _listed(row)
    if listed is None:
        return row
    if len(listed) != 1:
        problem = f"the label is a list of {len(listed)}, and a text takes one"
        raise row.error(f"{problem}; keep one, or train a model for each")
    return with_one_label(dataclasses.replace(row, cells=row.cells | {"label": listed[0]}))


def _parts(label: str, separator: str) -> list[str]:
    """The names between the separators; or none, if one is empty, as in "C#"."""
    is_bracketed = label.startswith(("[", "{")) and label.endswith(("]", "}"))
    parts = [part.strip() for part in (label[1:-1] if is_bracketed else label).split(separator)]
    if separator in "|;," and not parts[-1]:  # "billing;delivery;"
        parts.pop()
    return parts if len(set(parts)) > 1 and all(parts) else []


def _names_needed(label: str, separator: str, parts: list[str]) -> int:
    """How many parts must be labels themselves. Names seldom have a bar, but "yes, partly" and "C# 12" are names."""
    is_sharp = separator == "#" and (len(parts[0]) == 1 or "# " in label)
    if separator in "|#;" and not is_sharp:
        return 1
    return 2 if separator == "," else len(parts)


def joined_labels(labels: Collection[str]) -> set[str]:
    """The labels that seem to be others joined by a separator.

    A part counts as a label if it is one alone, or stands first in one cell and later in another. So the levels of
    "food#price", "food#taste" and "drink#price" do not.
    """
    joined = set()
    for separator in _SEPARATORS:
        split = {label: parts for label in labels if (parts := _parts(label, separator))}
        names = set(labels)
        if separator in "|#;,":
            first = {parts[0] for parts in split.values()}
            names |= {part for parts in split.values() for part in parts[1:] if part in first}
        for label, parts in split.items():
            if sum(part in names for part in parts) >= _names_needed(label, separator, parts):
                joined.add(label)
    return joined
