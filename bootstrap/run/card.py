"""The data card: where labels came from, in the form that the Hugging Face Hub reads."""

import json
import re
from collections.abc import Mapping

from ..core.reporter import amount
from ..storage import files
from .state import RunState
from .task import task_of

_MARK = "<!-- Written by sensegrow. Delete this line, and it leaves the file alone. -->"
_SOURCES = 100
_MACHINE_MADE = """\
**These labels are machine-made**, by sensegrow, and some are wrong. Only rows whose `origin` is `seed` or `review` were
given to it."""
_SELECTED = """ It keeps the best rows of each label, so they show neither how common a label is
nor how hard the text is."""


def _code(value: object) -> str:
    """Format a value as inline code that cannot break out of a Markdown table."""
    return "`" + re.sub(r"[`|<>\x00-\x1f]", " ", value if isinstance(value, str) else json.dumps(value)) + "`"


def _front_matter(hub_tag: str, splits: Mapping[str, str]) -> list[str]:
    lines = ["---", "annotations_creators:", "- machine-generated", "tags:", f"- {hub_tag}"]
    if splits:
        lines += ["configs:", "- config_name: default", "  data_files:"]
    for name, path in splits.items():
        lines += [f"  - split: {name}", f"    path: {json.dumps(path)}"]
    return [*lines, "---"]


def _table_of_sources(run: RunState) -> list[str]:
    sources = {file.sha256: file for file in run.inputs if file.sha256 and not file.forgotten}
    rows = [f"| {_code(file.source)} | {file.size:,} | {digest[:16]} |" for digest, file in sources.items()]
    if len(rows) > _SOURCES:
        rows[_SOURCES:] = [f"| and {len(rows) - _SOURCES:,} more | | |"]
    return ["| file | bytes | SHA-256 begins |", "|---|---|---|", *rows]


def data_card(run: RunState, splits: Mapping[str, str], rows: int, selection: str = "") -> str:
    """Return the Markdown data card for `rows` labels of a run.

    `splits` maps each split to the files that `datasets` can load. `selection` says in prose how the rows were chosen.
    """
    task = task_of(run)
    summary = task.describe(run)
    settings = [f"| {name} | {_code(value)} |" for name, value in summary.settings.items()]
    paragraphs = [
        "\n".join([*_front_matter(summary.hub_tag, splits), _MARK]),
        f"# {summary.title}",
        f"{amount(rows, 'row')}, with {task.label_plural} from {_code(summary.source)}. {selection}".strip(),
        _MACHINE_MADE + (_SELECTED if summary.is_selection else ""),
        summary.columns,
        "## Sources",
        "The sentences are quoted from these files, whose licences apply.",
        "\n".join(_table_of_sources(run)),
        "## Settings",
        "\n".join(["| setting | value |", "|---|---|", *settings]),
    ]
    return "\n\n".join(paragraphs) + "\n"


def is_card(path: str) -> bool:
    """Tell whether a file is a data card that sensegrow wrote, and may write again."""
    return files.entry(path).is_file and _MARK.encode() in files.read(path).to_pybytes()


def write_card(path: str, card: str) -> None:
    """Write a data card, unless the file is up to date or is somebody else's."""
    if not files.exists(path) or (is_card(path) and files.read(path).to_pybytes() != card.encode()):
        files.write(path, card.encode())
