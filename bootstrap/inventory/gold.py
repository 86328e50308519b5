"""Read sense-annotated data: an examples table, all-words XML (Raganato et al. 2017) or Senseval lexical-sample XML."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..core.errors import InputError
from ..core.parts_of_speech import POS
from ..core.reporter import UnusedInput
from ..corpus.tables import Columns, Row, read_table, read_text
from ..knowledge.database import as_lemma
from ..storage import files
from .instances import Gold, Instance

XML_POS = ("NOUN", "VERB", "ADJ", "ADV")
_BETWEEN_SENTENCES = "\n\n"
_MARKED = re.compile(r"\[\[(.+?)\]\]", re.DOTALL)
_COLUMNS = Columns(
    read=("text", "sense", "start", "end", "id", "lemma", "pos", "doc_id"),
    passed_over=("source", "doc_start", "doc_end", "confidence", "round", "origin"),
)
_NO_SENSE = {"U", "P"}  # Senseval's tags for an unassignable use and for a proper name
_STRAY_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_LEXELT_ITEM = re.compile(r"(.+?)(?:[.-]([nvarj]))?")
_SENTINEL = "\U0010fffd"  # a private-use character, which no text has


def read_gold(path: str, keys: str | None = None, unused: UnusedInput | None = None) -> Gold:
    """Read an examples table, or an XML file with its optional key file `keys`."""
    unused = unused or UnusedInput()
    if path.lower().endswith(".xml"):
        return _read_xml(path, keys, unused)
    if keys is not None:
        raise InputError(f"--keys goes with XML; {path} is a table, and holds its own senses")
    return _read_examples_table(path, unused)


def read_instances(path: str, unused: UnusedInput | None = None) -> Gold:
    """Read an examples table as unlabelled instances, ignoring any senses. Their ids must be unique."""
    gold = _read_examples_table(path, unused or UnusedInput(), labelled=False)
    places: dict[str, str] = {}
    for instance in gold.instances:
        first = places.setdefault(instance.id, instance.place)
        if first != instance.place:
            raise InputError(f'{instance.place}: {first} has the id "{instance.id}" too; give each row its own')
    gold.tokens()  # raises if a target holds no word
    return gold


def _read_examples_table(path: str, unused: UnusedInput, labelled: bool = True) -> Gold:
    """Read a table with one instance in each row. The distinct texts of rows that share a `doc_id` are one document."""
    document_numbers: dict[object, int] = {}
    text_offsets: dict[int, dict[str, int]] = defaultdict(dict)  # for each document, where each of its texts starts
    lengths: dict[int, int] = defaultdict(int)
    instances: list[Instance] = []
    doc_ids: dict[int, str | None] = {}
    for row in read_table(path, _COLUMNS, unused):
        text, (start, end) = _target_of_row(row)
        document_key = (row.text("source"), row.text("doc_id")) if row.text("doc_id") else len(instances)
        document = document_numbers.setdefault(document_key, len(document_numbers))
        doc_ids[document] = row.text("doc_id") or row.text("id") or None
        if text not in text_offsets[document]:
            text_offsets[document][text] = lengths[document]
            lengths[document] += len(text) + len(_BETWEEN_SENTENCES)
        base = text_offsets[document][text]
        lemma = as_lemma(row.text("lemma")) or None
        written = row.required("sense") if labelled else ""
        senses = row.items("sense") if written and isinstance(row.cells["sense"], list) else (written,)
        name = row.text("id") or str(len(instances) + 1)
        is_label_row = re.fullmatch("[0-9a-f]{16}", name) and row.text("doc_start").isdecimal()
        label = (row.text("source"), int(row.text("doc_start"))) if is_label_row else None
        instances.append(Instance(name, document, base + start, base + end, lemma, row.pos(), senses, row.place, label))
    return Gold([_BETWEEN_SENTENCES.join(texts) for texts in text_offsets.values()], list(doc_ids.values()), instances)


def _target_of_row(row: Row) -> tuple[str, tuple[int, int]]:
    """Return a row's text and the character span of its target, from `start` and `end` or from [[marks]]."""
    row.required("text")
    text = row.raw("text")
    if row.text("start") or row.text("end"):
        try:
            start = int(row.required("start").removesuffix(".0"))
            end = int(row.required("end").removesuffix(".0"))
        except ValueError:
            raise row.error('"start" and "end" must be whole numbers') from None
        start, end = _in_code_points(text, start, end, row.text("lemma"))
        if not 0 <= start < end <= len(text) or not text[start:end].strip():
            raise row.error(
                f"{start} to {end} is no word of a text of {len(text)} characters; count code points from 0"
            )
        return text, (start, end)
    marks = list(_MARKED.finditer(text))
    if len(marks) != 1:
        raise row.error('mark one target, as in "the [[bank]] closed", or give "start" and "end"')
    return _MARKED.sub(r"\1", text), (marks[0].start(), marks[0].end() - len("[[]]"))


def _in_code_points(text: str, start: int, end: int, lemma: str) -> tuple[int, int]:
    """Return a span in code points, converting it if it marks the lemma or whole words only when read as UTF-16.

    Browsers count UTF-16 units, which differ from code points after an emoji or any other character beyond U+FFFF.
    `lemma` may be empty.
    """
    converted = _from_utf16(text, start, end)
    if converted is None:
        return start, end

    def plausibility(start: int, end: int) -> tuple[bool, bool]:
        marks_lemma = bool(lemma) and text[start:end].casefold().startswith(lemma.casefold())
        return marks_lemma, _is_whole_words(text, start, end)

    return converted if plausibility(*converted) > plausibility(start, end) else (start, end)


def _from_utf16(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Convert a span of UTF-16 units to code points. Return None if it is outside the text or splits a character."""
    units = text.encode("utf-16-le")
    if not 0 <= start < end <= len(units) // 2:
        return None
    try:
        return len(units[: 2 * start].decode("utf-16-le")), len(units[: 2 * end].decode("utf-16-le"))
    except UnicodeDecodeError:
        return None


def _is_whole_words(text: str, start: int, end: int) -> bool:
    """Return whether a span starts where a word starts, and ends where a word ends."""
    if not 0 <= start < end <= len(text):
        return False
    starts_word = text[start].isalnum() and not text[start - 1 : start].isalnum()
    ends_word = text[end - 1].isalnum() and not text[end : end + 1].isalnum()
    return starts_word and ends_word


def key_file(xml: str) -> str:
    """Return the usual path of an XML file's key file: `x.gold.key.txt` for `x.data.xml` or `x.xml`."""
    return xml[: -len(".xml")].removesuffix(".data") + ".gold.key.txt"


def read_keys(path: str) -> dict[str, tuple[str, ...]]:
    """Read a key file into the senses of each instance id.

    Each line has an id and one or more senses. In Senseval's format the word comes first, and a sense may have a
    "/weight", which is dropped.
    """
    lines = [(number, line.partition("!!")[0].split()) for number, line in enumerate(read_text(path).splitlines(), 1)]
    lines = [(number, fields) for number, fields in lines if fields]
    is_senseval = all(len(fields) > 2 and _is_instance_id(fields[1], fields[0]) for _, fields in lines)
    keys = {}
    for number, fields in lines:
        name, *senses = fields[1:] if is_senseval else fields
        if name in keys:
            raise InputError(f'{path}, line {number}: "{name}" is there twice; put all its senses on one line')
        keys[name] = tuple(re.sub(r"/[\d.]+$", "", sense) for sense in senses) if is_senseval else tuple(senses)
    return keys


def _is_instance_id(name: str, item: str) -> bool:
    """Return whether `name` looks like an instance id ("bank.n.bnc.1", "7") of the Senseval word `item` ("bank.n")."""
    lemma, _ = _parse_item(item)
    return "%" not in name and not re.search(r"\d", item) and (name.startswith(lemma) or name.isdigit())


def _parse_item(item: str) -> tuple[str, int | None]:
    """Split a Senseval word such as "bank.n" into its lemma and its part of speech, if it has one."""
    match = _LEXELT_ITEM.fullmatch(item)
    lemma, pos = match.groups() if match else ("", None)
    return as_lemma(lemma), POS.index(pos.replace("j", "a")) if pos else None


def _read_xml(path: str, key_path: str | None, unused: UnusedInput) -> Gold:
    """Read all-words or lexical-sample XML. Senses come from `key_path`, the XML itself, or a key file beside it."""
    root = _parse_xml(path)
    gold = Gold([], [], [])
    is_lexical_sample = next(root.iter("lexelt"), None) is not None
    read = _lexical_sample_instances if is_lexical_sample else _all_words_instances
    instances = list(read(root, gold, path))
    if not instances:
        raise InputError(
            f"{path} has no <instance> inside <text> and <sentence>, or inside <lexelt>; "
            "it must be all-words or lexical-sample XML"
        )
    if key_path is None and not all(instance.senses for instance in instances):
        key_path = next(filter(files.exists, [key_file(path), f"{path}.gold.key.txt"]), None)
        if not key_path:
            raise InputError(f"{path} holds no senses; give its key file with --keys")
    keys = read_keys(key_path) if key_path else {}
    unassignable = 0
    for instance in instances:
        senses = keys.get(instance.id) or instance.senses
        if not senses:
            raise InputError(f'{key_path} has no sense for "{instance.id}" of {path}; give the key file of this set')
        senses = tuple(sense for sense in senses if not (is_lexical_sample and sense in _NO_SENSE))
        if senses:
            gold.instances.append(dataclasses.replace(instance, senses=senses))
        else:
            unassignable += 1
    if not gold.instances:
        raise InputError(f"{path}: every instance is marked as a name or as having no sense; give some that have one")
    if unassignable:
        unused.note(f"{path}: instances that are left out for having no sense (U or P): {unassignable:,}")
    names = {instance.id for instance in instances}
    advice = "delete its line, or give the key file of this set"
    unused.lose([f'{key_path}: "{name}" is no instance of {path}; {advice}' for name in keys if name not in names])
    return gold


def _parse_xml(path: str) -> Any:
    """Return the root element of an XML file."""
    from lxml import etree  # slow to import

    text = read_text(path)
    if "<lexelt" in text:  # Senseval's own files have entities that they never declare
        text = _STRAY_AMPERSAND.sub("&amp;", text)
    try:
        return etree.fromstring(text.lstrip().encode(), etree.XMLParser(encoding="utf-8", remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: broken XML ({error.msg})") from error


def _all_words_instances(root: Any, gold: Gold, path: str) -> Iterator[Instance]:
    """Yield the instances of all-words XML, without senses, and append its documents to `gold`."""
    for document in root.iter("text"):
        text = ""
        for sentence in document.iter("sentence"):
            for word in sentence:
                written = word.text or ""
                if word.tag == "instance":
                    name = word.get("id", "")
                    lemma = as_lemma(word.get("lemma", "")) or None
                    pos = XML_POS.index(word.get("pos")) if word.get("pos") in XML_POS else None
                    end = len(text) + len(written)
                    yield Instance(name, len(gold.documents), len(text), end, lemma, pos, (), f"{path}, {name}")
                text += written + " "
            text += _BETWEEN_SENTENCES
        gold.documents.append(text)
        gold.doc_ids.append(document.get("id"))


def _lexical_sample_instances(root: Any, gold: Gold, path: str) -> Iterator[Instance]:
    """Yield the instances of lexical-sample XML, and append the context of each to `gold` as a document."""
    for lexelt in root.iter("lexelt"):
        lemma, pos = _parse_item(lexelt.get("item", ""))
        for instance in lexelt.iter("instance"):
            name = instance.get("id", "")
            head = instance.find("context//head")
            word = "" if head is None else "".join(head.itertext())
            if not word.strip():
                raise InputError(f"{path}, {name}: the <context> has no target; put it in <head>")
            head.text = f"{_SENTINEL}{head.text or ''}"
            before, _, rest = "".join(instance.find("context").itertext()).partition(_SENTINEL)
            senses = tuple(answer.get("senseid", "") for answer in instance.iter("answer"))
            end = len(before) + len(word)
            yield Instance(name, len(gold.documents), len(before), end, lemma or None, pos, senses, f"{path}, {name}")
            gold.documents.append(before + rest)
            gold.doc_ids.append(name)
