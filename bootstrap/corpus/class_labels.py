"""Hugging Face's `ClassLabel`: a Parquet column holds numbers, and the file's metadata holds their names."""

import json
from typing import Any

import pyarrow as pa


def _names_of(feature: Any) -> list[str] | None:
    """The names of a `ClassLabel` feature, or of a list of such labels."""
    if isinstance(feature, list) and feature:
        return _names_of(feature[0])
    if not isinstance(feature, dict):
        return None
    if feature.get("_type") == "ClassLabel" and isinstance(feature.get("names"), list):
        return feature["names"]
    return _names_of(feature.get("feature"))


def class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """For each column of class labels, the names of its classes."""
    try:
        features = dict(json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}
    return {column: names for column, feature in features.items() if (names := _names_of(feature))}


def named_class(value: Any, names: list[str], no_class: str | None) -> Any:
    """A cell with each class's name for its number, and `no_class` for -1. Any other value stays as it is."""
    if isinstance(value, list):
        return [named_class(item, names, no_class) for item in value]
    if type(value) is not int or value >= len(names):
        return value
    return no_class if value < 0 else names[value]
