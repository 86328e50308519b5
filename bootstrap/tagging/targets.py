"""The inventory that `--words` and `--inventory` ask for."""

import difflib
from collections.abc import Sequence

import numpy as np

from ..analysis.lexicon import SECOND, Lexicon
from ..core.errors import InputError
from ..core.parts_of_speech import POS, POS_NAMES
from ..core.reporter import UnusedInput
from ..evidence.model_parts import LEXICON, WORDNET
from ..inventory.inventory import ANY_POS, Inventory, ambiguous_entries, from_wordnet
from ..inventory.table import from_senses, read_senses, report_clashes
from ..knowledge.database import KnowledgeBase, as_lemma
from .links import with_links
from .model import Model
from .other import with_other


def parse_word(word: str) -> tuple[str, int | None]:
    """`bank.n` or `bank`, as a lemma and a part of speech."""
    lemma, dot, pos = as_lemma(word).rpartition(".")
    return (lemma, POS.index(pos)) if lemma and len(pos) == 1 and pos in POS else (lemma + dot + pos, None)


def _near(lemma: str, lemmas: Sequence[str]) -> str:
    similar = sorted({other for other in lemmas if abs(len(other) - len(lemma)) <= 2})
    matches = difflib.get_close_matches(lemma, similar, 4, cutoff=0.5)
    return f" (near spellings: {', '.join(matches)})" if matches else ""


def word_groups(inventory: Inventory, words: Sequence[str]) -> list[int]:
    found = {word: inventory.groups(*parse_word(word)) for word in words}
    missing = [word for word, groups in found.items() if not groups]
    if missing:
        near = _near(parse_word(missing[0])[0], inventory.lemma.to_pylist())
        raise InputError(f'"{missing[0]}" is not a word of this run{near}')
    return sorted({group for groups in found.values() for group in groups})


def wordnet_entries(wordnet: KnowledgeBase, word: str) -> list[int]:
    lemma, pos = parse_word(word)
    entries = wordnet.entries(lemma)
    if not entries:
        raise InputError(
            f'"{word}" is not in the inventory, WordNet {wordnet.version}{_near(lemma, wordnet.lemma.to_pylist())}; '
            "define its senses with --inventory, or find them with induce"
        )
    if pos is not None and pos not in wordnet.pos[list(entries)]:
        known = " or ".join(f"{lemma}.{POS[wordnet.pos[entry]]}" for entry in entries)
        raise InputError(f'WordNet {wordnet.version} has no {POS_NAMES[pos]} "{lemma}"; write {known}')
    return [entry for entry in entries if pos in (None, wordnet.pos[entry])]


def read_all_as(lexicon: Lexicon, lemmas: list[str]) -> list[list[int]]:
    """The entries that each of these spellings is taken for in a text."""
    is_person = lexicon.entries.is_person  # "banks" is not meant for the botanist
    readings = (enumerate(lexicon.entry[form].tolist() if form >= 0 else []) for form in lexicon.forms.numbers(lemmas))
    return [[entry for at, entry in own if entry >= 0 and not (at >= SECOND and is_person[entry])] for own in readings]


def read_as(lexicon: Lexicon, lemma: str) -> list[int]:
    return read_all_as(lexicon, [lemma])[0]


def lemma_entries(wordnet: KnowledgeBase, lexicon: Lexicon, word: str) -> list[int]:
    """The entries of a word, and of the lemmas that it is an inflection of."""
    lemma, pos = parse_word(word)
    entries = dict.fromkeys([*wordnet.entries(lemma), *read_as(lexicon, lemma)])
    return [entry for entry in entries if pos in (None, wordnet.pos[entry])] or wordnet_entries(wordnet, word)


def choose_inventory(
    model: Model, words: Sequence[str], table: str | None, unused: UnusedInput | None = None, link: bool = True
) -> Inventory:
    """The inventory of these words, from `table` or else from WordNet. `model` is WordNet's gloss model."""
    wordnet = model.load(WORDNET)
    unused = unused or UnusedInput()
    orthography = wordnet.language.orthography
    # Messages quote a word as it was typed, unless only its language can lower-case it, as with a Turkish I.
    words = [word if word.isascii() and not orthography.capitals else orthography.lemma(word) for word in words]
    if table is not None:
        senses = read_senses(table, wordnet, unused)
        chosen = set()
        for word in words:
            lemma, pos = parse_word(word)
            matching = {
                sense for sense in senses if sense.lemma == lemma and (pos is None or sense.pos in (pos, ANY_POS))
            }
            if not matching:
                near = _near(lemma, [sense.lemma for sense in senses])
                raise InputError(
                    f'"{word}" is not in the inventory {table}{near}; add its senses, or drop it from --words'
                )
            chosen |= matching
        senses = [sense for sense in senses if not words or sense in chosen]
        report_clashes(table, senses, wordnet, unused)
        senses = with_other(senses, model)
        return from_senses(with_links(senses, model) if link else senses, wordnet)
    if not words:
        return from_wordnet(wordnet, ambiguous_entries(wordnet))
    entries = []
    lexicon = model.load(LEXICON)
    for word in words:
        lemma, _ = parse_word(word)
        taken_for = read_as(lexicon, lemma)
        if taken_for and not set(taken_for) & set(wordnet.entries(lemma)):
            raise InputError(f'in text, "{word}" is read as "{wordnet.lemma[taken_for[0]]}"; give --words that lemma')
        found = wordnet_entries(wordnet, word)
        entries += [entry for entry in found if len(wordnet.senses(entry)) > 1] or found
    return from_wordnet(wordnet, np.unique(entries))
