"""Gold as XML: all-words (Raganato et al. 2017), or Senseval's lexical sample. Either may have a key file."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

from ..core.errors import InputError
from ..core.parts_of_speech import POS
from ..core.unused import Unused
from ..corpus.tables import read_text
from ..knowledge.database import as_lemma
from ..storage import files
from .instances import BETWEEN_SENTENCES, Gold, Instance

XML_POS = ("NOUN", "VERB", "ADJ", "ADV")
_NO_SENSE = {"U", "P"}  # Senseval's marks for a use that no sense fits, and for a name
_STRAY_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_ITEM = re.compile(r"(.+?)(?:[.-]([nvarj]))?")
_MARK = "\U0010fffd"  # a private character, which no text has
Keys = dict[str, tuple[str, ...]]


def read_keys(path: str) -> Keys:
    """A key file: on each line an id and one or more senses. In Senseval's, the word comes before the id."""
    lines = [(number, line.partition("!!")[0].split()) for number, line in enumerate(read_text(path).splitlines(), 1)]
    lines = [(number, fields) for number, fields in lines if fields]
    has_word = all(len(fields) > 2 and _is_instance_of(fields[0], fields[1]) for _, fields in lines)
    keys: Keys = {}
    for number, fields in lines:
        name, *senses = fields[has_word:]
        if name in keys:
            raise InputError(f'{path}, line {number}: "{name}" is there twice; put all its senses on one line')
        keys[name] = tuple(re.sub(r"/[\d.]+$", "", sense) for sense in senses) if has_word else tuple(senses)
    return keys


def _is_instance_of(item: str, name: str) -> bool:
    """Whether a name such as "bank.n.bnc.1" or "7" is an instance's, and so no sense, of the word `item`."""
    return "%" not in name and not re.search(r"\d", item) and (name.startswith(_word(item)[0]) or name.isdigit())


def _word(item: str) -> tuple[str, int | None]:
    match = _ITEM.fullmatch(item)
    lemma, pos = match.groups() if match else ("", None)
    return as_lemma(lemma), POS.index(pos.replace("j", "a")) if pos else None


def key_file(xml: str) -> str:
    return xml[: -len(".xml")].removesuffix(".data") + ".gold.key.txt"


def _root(path: str) -> Any:
    from lxml import etree  # slow to import

    text = read_text(path)
    if "<lexelt" in text:  # Senseval's own files have entities that they never declare
        text = _STRAY_AMPERSAND.sub("&amp;", text)
    try:
        return etree.fromstring(text.lstrip().encode(), etree.XMLParser(encoding="utf-8", remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: broken XML ({error.msg})") from error


def _all_words(root: Any, gold: Gold, path: str) -> Iterator[Instance]:
    for document in root.iter("text"):
        text = ""
        for sentence in document.iter("sentence"):
            for word in sentence:
                written = word.text or ""
                name = word.get("id", "")
                pos = word.get("pos")
                if word.tag == "instance":
                    lemma = as_lemma(word.get("lemma", "")) or None
                    part = XML_POS.index(pos) if pos in XML_POS else None
                    span = len(gold.documents), len(text), len(text) + len(written)
                    yield Instance(name, *span, lemma, part, (), f"{path}, {name}")
                text += written + " "
            text += BETWEEN_SENTENCES
        gold.documents.append(text)
        gold.doc_ids.append(document.get("id"))


def _lexical_sample(root: Any, gold: Gold, path: str) -> Iterator[Instance]:
    for lexelt in root.iter("lexelt"):
        lemma, pos = _word(lexelt.get("item", ""))
        for instance in lexelt.iter("instance"):
            name = instance.get("id", "")
            head = instance.find("context//head")
            if head is None or not (word := "".join(head.itertext())).strip():
                raise InputError(f"{path}, {name}: the <context> has no target; put it in <head>")
            head.text = f"{_MARK}{head.text or ''}"
            before, _, rest = "".join(instance.find("context").itertext()).partition(_MARK)
            senses = tuple(each.get("senseid", "") for each in instance.iter("answer"))
            span = len(gold.documents), len(before), len(before) + len(word)
            yield Instance(name, *span, lemma or None, pos, senses, f"{path}, {name}")
            gold.documents.append(before + rest)
            gold.doc_ids.append(name)


def _keys_beside(path: str) -> str | None:
    return next(filter(files.exists, [key_file(path), f"{path}.gold.key.txt"]), None)


def read_xml(path: str, key_path: str | None, unused: Unused) -> Gold:
    root = _root(path)
    gold = Gold([], [], [])
    is_sample = next(root.iter("lexelt"), None) is not None
    found = list((_lexical_sample if is_sample else _all_words)(root, gold, path))
    if not found:
        raise InputError(
            f"{path} has no <instance> inside <text> and <sentence>, or inside <lexelt>; "
            "it must be all-words or lexical-sample XML"
        )
    if key_path is None and not all(each.senses for each in found) and not (key_path := _keys_beside(path)):
        raise InputError(f"{path} holds no senses; give its key file with --keys")
    keys = read_keys(key_path) if key_path else {}
    senseless = []
    for each in found:
        senses = keys.get(each.id) or each.senses
        if not senses:
            raise InputError(f'{key_path} has no sense for "{each.id}" of {path}; give the key file of this set')
        senses = tuple(sense for sense in senses if not (is_sample and sense in _NO_SENSE))
        if senses:
            gold.instances.append(dataclasses.replace(each, senses=senses))
        else:
            senseless.append(each.id)
    if not gold.instances:
        raise InputError(f"{path}: every instance is marked as a name or as having no sense; give some that have one")
    if senseless:
        unused.note(f"{path}: instances that are left out for having no sense (U or P): {len(senseless):,}")
    names = {each.id for each in found}
    advice = "delete its line, or give the key file of this set"
    unused.lose([f'{key_path}: "{name}" is no instance of {path}; {advice}' for name in keys if name not in names])
    return gold
