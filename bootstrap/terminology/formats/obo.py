"""Read the OBO flat file format, versions 1.0 to 1.4.

Only the tags that are kept are parsed. A parser of the whole grammar, such as fastobo, refuses published ontologies
for faults in their cross-references.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...core.errors import InputError
from ...corpus.decoding import text_blocks
from ...corpus.lines import bare_lines
from ...corpus.tables import strict_report
from ..records import ConceptDefinition, ConceptName, ConceptRecord, ReadingNotes, short_id
from ..terminology import NameScope

_STANZA_START = re.compile(r"\[(\w+)\]\s*(?:!.*)?")
_CLAUSE = re.compile(r"([^\s:]+)\s*:\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*(\w*)')  # the text, and the word after it
_COMMENT = re.compile(r"(?:^|\s)!.*")
_QUALIFIERS = re.compile(r"\s\{[^\s={}]+\s*=.*\}\s*$")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED_SPACES = ("n", "t", "W")
_SCOPES = {"EXACT": NameScope.EXACT, "NARROW": NameScope.NARROW, "BROAD": NameScope.BROAD}
# The scope of a synonym that states none. All but the first tag are from version 1.0.
_SYNONYM_TAGS = {
    "synonym": NameScope.RELATED,
    "exact_synonym": NameScope.EXACT,
    "narrow_synonym": NameScope.NARROW,
    "broad_synonym": NameScope.BROAD,
    "related_synonym": NameScope.RELATED,
}
_ALTERNATIVE_LABEL = re.compile(r'(?:IAO:0000118|skos:altLabel)\s+(".*)')  # in a `property_value`


@dataclass
class _Stanza:
    """The header of an OBO file, or one of its sections such as `[Term]`."""

    path: str
    kind: str  # "" for the header
    line: int
    clauses: dict[str, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # lines and values

    def plain(self, tag: str) -> list[str]:
        """Return the values of a tag, without their trailing qualifiers and comments."""
        values = [_COMMENT.sub("", value) for _, value in self.clauses.get(tag, ())]
        return [_unescape(_QUALIFIERS.sub("", value)).strip() for value in values]

    def ids(self, tag: str) -> list[str]:
        """Return the ids that a tag has as its values."""
        return [short_id(value) for value in self.plain(tag) if value]

    def quoted(self, tag: str) -> Iterator[tuple[str, str]]:
        """Yield the quoted text that starts each value of a tag, with the word that follows it."""
        for line, value in self.clauses.get(tag, ()):
            match = _QUOTED.match(value)
            if not match:
                raise InputError(f'{self.path}, line {line}: the text of "{tag}" needs a double quote at each end')
            yield _unescape(match[1]), match[2]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in _ESCAPED_SPACES else match[1], text)


def _stanzas(path: str) -> Iterator[_Stanza]:
    """Yield the header of a file, and then each stanza."""
    stanza = _Stanza(path, "", 1)
    with strict_report(path, "line") as report:
        lines = map(str.strip, bare_lines(text_blocks(path, None, report)))
        for number, line in enumerate(lines, 1):
            if not line or line.startswith("!"):
                continue
            start = _STANZA_START.fullmatch(line)
            if start:
                yield stanza
                stanza = _Stanza(path, start[1], number)
                continue
            clause = _CLAUSE.match(line)
            if not clause:
                raise InputError(f'{path}, line {number}: this is not OBO; write "tag: value" or "[Term]"')
            stanza.clauses[clause[1]].append((number, clause[2]))
    yield stanza


def _names(term: _Stanza) -> list[ConceptName]:
    """Return a term's name and synonyms."""
    names = [ConceptName(text, NameScope.PREFERRED) for text in term.plain("name")]
    for tag, default_scope in _SYNONYM_TAGS.items():
        names += [ConceptName(text, _SCOPES.get(scope, default_scope)) for text, scope in term.quoted(tag)]
    for _, value in term.clauses.get("property_value", ()):
        label = _ALTERNATIVE_LABEL.match(value)
        quoted = label and _QUOTED.match(label[1])
        if quoted:
            names.append(ConceptName(_unescape(quoted[1]), NameScope.EXACT))
    return names


def _record(term: _Stanza) -> ConceptRecord:
    ids = term.ids("id")
    if not ids:
        raise InputError(f'{term.path}, line {term.line}: this [Term] has no id; add a line "id: ..."')
    if len(ids) > 1:
        line, _ = term.clauses["id"][1]
        raise InputError(f'{term.path}, line {line}: a second id in one term; put "[Term]" above it, or use alt_id')
    return ConceptRecord(
        id=ids[0],
        line=term.line,
        names=_names(term),
        definitions=[ConceptDefinition(text) for text, _ in term.quoted("def")],
        parents=term.ids("is_a"),
        alternative_ids=term.ids("alt_id"),
        obsolete="true" in term.plain("is_obsolete"),
        replaced_by=term.ids("replaced_by"),
    )


def read(path: str, notes: ReadingNotes) -> list[ConceptRecord]:
    """Return a record for each `[Term]` of an OBO file."""
    records = []
    others = []
    for stanza in _stanzas(path):
        if stanza.kind == "Term":
            records.append(_record(stanza))
        elif stanza.kind:
            others.append(f"[{stanza.kind}] at line {stanza.line}")
        elif "id" in stanza.clauses:
            line, _ = stanza.clauses["id"][0]
            raise InputError(f'{path}, line {line}: an id outside any term; put "[Term]" above it')
        else:
            notes.add('imports are not followed; "robot merge" adds their terms to a file', stanza.plain("import"))
    notes.add("stanzas that are not terms are left out", others)
    return records
