"""The command line, and the names that a rules file imports."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rules import Context, rule

__all__ = ["Context", "rule"]


def __getattr__(name: str) -> Any:
    """Import the engine only when it is asked for, so that `--help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import rules

    return getattr(rules, name)
