"""Hugging Face's `ClassLabel`: a Parquet column holds numbers, and the file's metadata holds their names."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa


def _names_of(feature: Any) -> list[str] | None:
    """The names of a `ClassLabel` feature, or of a list of such labels."""
    if isinstance(feature, list) and feature:
        return _names_of(feature[0])
    if not isinstance(feature, dict):
        return None
    if feature.get("_type") == "ClassLabel" and isinstance(feature.get("names"), list):
        return list(map(str, feature["names"]))
    return _names_of(feature.get("feature"))


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """For each column of class labels, the names of its classes."""
    try:
        features = dict(json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}
    return {column: names for column, feature in features.items() if (names := _names_of(feature))}


@dataclass(frozen=True)
class ClassNaming:
    """How the numbers in a column of class labels are written."""

    no_class: str | None = None  # for -1
    known: Collection[str] = ()  # a model's labels. If it learned the numbers, they stay

    def names(self, schema: pa.Schema) -> dict[str, Sequence[Any]]:
        """For each column of class labels, what each number is written as."""
        knows_numbers = bool(self.known) and all(label.lstrip("-").isdigit() for label in self.known)
        return {
            column: range(len(names)) if knows_numbers and set(names).isdisjoint(self.known) else names
            for column, names in _class_names(schema).items()
        }

    def written(self, value: Any, names: Sequence[Any]) -> Any:
        """A cell with each class's name for its number. Any other value stays as it is."""
        if isinstance(value, list):
            return [self.written(item, names) for item in value]
        if type(value) is not int or value >= len(names):
            return value
        return self.no_class if value < 0 else names[value]
