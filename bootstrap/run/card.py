"""The data card: where labels came from, in the form that the Hugging Face Hub reads."""

import json
import re
from collections.abc import Mapping

from ..core.reporter import amount
from ..storage import files
from .manifest import Manifest

_MARK = "<!-- Written by sensegrow. Delete this line, and it leaves the file alone. -->"
_SOURCES = 100
_MACHINE_MADE = """\
**These labels are machine-made**, by sensegrow, and some are wrong. Only rows whose `origin` is `seed` or `review` were
given to it."""
_SELECTED = """ It keeps the best rows of each label, so they show neither how common a label is
nor how hard the text is."""
_COLUMNS = """\
`text[start:end]` is an occurrence of `lemma`, and `sense` its sense. `confidence` is the model's probability that the
sense is right. `source`, `doc_id` and `doc_start` place it in the corpus. `origin` says what decided."""
_OF_TEXTS = """\
`label` is the class of the row's text or pair. `confidence` is the estimated probability that it is right. `source`,
`doc_id` and `doc_start` place it in the corpus. `origin` says what decided."""


def _code(value: object) -> str:
    return "`" + re.sub(r"[`|<>\x00-\x1f]", " ", value if isinstance(value, str) else json.dumps(value)) + "`"


def data_card(run: Manifest, splits: Mapping[str, str], rows: int, selection: str = "") -> str:
    """The card as Markdown. `splits` has the files of each split that `datasets` can load."""
    sources = {each.sha256: each for each in run.inputs if each.sha256 and not each.forgotten}
    listed = [f"| {_code(each.source)} | {each.size:,} | {digest[:16]} |" for digest, each in sources.items()]
    if len(listed) > _SOURCES:
        listed[_SOURCES:] = [f"| and {len(listed) - _SOURCES:,} more | | |"]
    settings = {name: value for name, value in run.settings.flat().items() if value not in (None, ())}
    if run.induction is not None:  # the other settings are those of rounds
        settings = vars(run.induction) | {"encoder": run.settings.encoder}
    title = "Sense labels"
    kinds = "senses"
    tag = "word-sense-disambiguation"
    columns = _COLUMNS
    if run.classifying is not None:
        title = "Class labels"
        kinds = "classes"
        tag = "text-classification"
        columns = _OF_TEXTS
        shared = {name: getattr(run.settings, name) for name in ("encoder", "rules", "teacher", "rounds", "top_k")}
        settings = {name: value for name, value in (vars(run.classifying) | shared).items() if value not in (None, ())}
    places = [line for name, path in splits.items() for line in (f"  - split: {name}", f"    path: {json.dumps(path)}")]
    return "\n".join(
        [
            *("---", "annotations_creators:", "- machine-generated", "tags:", f"- {tag}"),
            *(["configs:", "- config_name: default", "  data_files:", *places] if places else []),
            *("---", _MARK, "", f"# {title}", ""),
            f"{amount(rows, 'row')}, with {kinds} from {_code(run.senses_source)}. {selection}".strip(),
            "",
            _MACHINE_MADE + (_SELECTED if run.traits.has_rounds else ""),
            *("", columns, "", "## Sources", ""),
            *("The sentences are quoted from these files, whose licences apply.", ""),
            *("| file | bytes | SHA-256 begins |", "|---|---|---|", *listed, "", "## Settings", ""),
            *(
                "| setting | value |",
                "|---|---|",
                *(f"| {name} | {_code(value)} |" for name, value in settings.items()),
            ),
            "",
        ]
    )


def is_card(path: str) -> bool:
    """Whether the file is a data card that sensegrow wrote, and may write again."""
    return files.entry(path).is_file and _MARK.encode() in files.read(path).to_pybytes()


def write_card(path: str, card: str) -> None:
    if not files.exists(path) or (is_card(path) and files.read(path).to_pybytes() != card.encode()):
        files.write(path, card.encode())
