"""Build the inventory that `--words` and `--inventory` ask for.

A user's senses are completed on the way: the catch-all sense `other` is described by the WordNet senses that the user
left out, and a definition is linked to the WordNet sense of the same meaning, which lends it examples, related synsets
and a count.
"""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..analysis.lexicon import SECOND, Lexicon
from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.matrices import unit_sparse_rows
from ..core.parts_of_speech import POS, POS_NAMES
from ..core.reporter import UnusedInput
from ..evidence.gloss_model import fit_gloss_model
from ..evidence.model_parts import LEXICON, WORD_STATISTICS, WORDNET
from ..inventory.inventory import ANY_POS, OTHER, Inventory, ambiguous_entries, from_wordnet
from ..inventory.table import SenseRow, by_word, from_senses, read_senses, report_clashes
from ..knowledge.database import KnowledgeBase, as_lemma
from ..text.prepared import prepare_texts
from .model import Model

# A WordNet sense with this cosine to a user's description is taken for the same sense. Model-written
# definitions of sixteen words had 0.64 or more with their own WordNet sense, and 0.26 or less with unrelated ones.
_COVERED_COSINE = 0.5
# For a link, of the sum of two cosines: between the senses' vectors, and between the words of their definitions.
# A wrong link costs much, so the best WordNet sense must also be clearly nearer to this definition than to the word's
# others. Chosen on four-words, senseval2 and the coarse corpus.
_LINK_SIMILARITY = 0.9
_LINK_MARGIN = 0.3


def parse_word(word: str) -> tuple[str, int | None]:
    """Split `bank.n` into a lemma and an index into POS. A plain `bank` has the part of speech None."""
    lemma, dot, pos = as_lemma(word).rpartition(".")
    if lemma and len(pos) == 1 and pos in POS:
        return lemma, POS.index(pos)
    return lemma + dot + pos, None


def _spelling_hint(lemma: str, lemmas: Sequence[str]) -> str:
    similar = sorted({other for other in lemmas if abs(len(other) - len(lemma)) <= 2})
    matches = difflib.get_close_matches(lemma, similar, 4, cutoff=0.5)
    return f" (near spellings: {', '.join(matches)})" if matches else ""


def word_groups(inventory: Inventory, words: Sequence[str]) -> list[int]:
    """Return the sorted (lemma, POS) indices of words like `bank` or `bank.n`; raise `InputError` for a missing one."""
    groups_of = {word: inventory.groups(*parse_word(word)) for word in words}
    missing = [word for word, groups in groups_of.items() if not groups]
    if missing:
        hint = _spelling_hint(parse_word(missing[0])[0], inventory.lemma.to_pylist())
        raise InputError(f'"{missing[0]}" is not a word of this run{hint}')
    return sorted({group for groups in groups_of.values() for group in groups})


def _wordnet_entries(wordnet: KnowledgeBase, word: str) -> list[int]:
    lemma, pos = parse_word(word)
    entries = wordnet.entries(lemma)
    if not entries:
        hint = _spelling_hint(lemma, wordnet.lemma.to_pylist())
        raise InputError(
            f'"{word}" is not in the inventory, WordNet {wordnet.version}{hint}; '
            "define its senses with --inventory, or find them with induce"
        )
    if pos is not None and pos not in wordnet.pos[list(entries)]:
        known = " or ".join(f"{lemma}.{POS[wordnet.pos[entry]]}" for entry in entries)
        raise InputError(f'WordNet {wordnet.version} has no {POS_NAMES[pos]} "{lemma}"; write {known}')
    return [entry for entry in entries if pos in (None, wordnet.pos[entry])]


def entries_of_forms(lexicon: Lexicon, lemmas: list[str]) -> list[list[int]]:
    """Return the WordNet entries that each of these spellings can be an occurrence of in a text."""
    is_person = lexicon.entries.is_person  # "banks" is not meant for the botanist
    rows: Iterable[list[int]] = (
        lexicon.entry[form].tolist() if form >= 0 else [] for form in lexicon.forms.numbers(lemmas)
    )
    return [
        [entry for column, entry in enumerate(row) if entry >= 0 and not (column >= SECOND and is_person[entry])]
        for row in rows
    ]


def entries_of_form(lexicon: Lexicon, lemma: str) -> list[int]:
    """Return the WordNet entries that a spelling can be an occurrence of in a text."""
    return entries_of_forms(lexicon, [lemma])[0]


def lemma_entries(wordnet: KnowledgeBase, lexicon: Lexicon, word: str) -> list[int]:
    """Return the WordNet entries of a word and of the lemmas that it inflects. Raise `InputError` if there are none."""
    lemma, pos = parse_word(word)
    entries = dict.fromkeys([*wordnet.entries(lemma), *entries_of_form(lexicon, lemma)])
    return [entry for entry in entries if pos in (None, wordnet.pos[entry])] or _wordnet_entries(wordnet, word)


def choose_inventory(
    model: Model, words: Sequence[str], table: str | None, unused: UnusedInput | None = None, link: bool = True
) -> Inventory:
    """Build the sense inventory of `words`, from the user's inventory file `table`, or from WordNet if it is None.

    If `words` is empty, take every word in `table`, or with no table every ambiguous word of WordNet. `model` is
    WordNet's gloss model. `link` lets a user's definitions be linked to the WordNet senses of the same meaning.
    `unused` is told of the table's input that is left out.
    """
    wordnet = model.load(WORDNET)
    orthography = wordnet.language.orthography
    # Messages quote a word as it was typed, unless only its language can lower-case it, as with a Turkish I.
    words = [word if word.isascii() and not orthography.capitals else orthography.lemma(word) for word in words]
    if table is not None:
        senses = _with_other(_read_word_senses(table, words, wordnet, unused or UnusedInput()), model)
        return from_senses(_with_links(senses, model) if link else senses, wordnet)
    if not words:
        return from_wordnet(wordnet, ambiguous_entries(wordnet))
    entries = []
    lexicon = model.load(LEXICON)
    for word in words:
        lemma, _ = parse_word(word)
        taken_for = entries_of_form(lexicon, lemma)
        if taken_for and not set(taken_for) & set(wordnet.entries(lemma)):
            raise InputError(f'in text, "{word}" is read as "{wordnet.lemma[taken_for[0]]}"; give --words that lemma')
        word_entries = _wordnet_entries(wordnet, word)
        entries += [entry for entry in word_entries if len(wordnet.senses(entry)) > 1] or word_entries
    return from_wordnet(wordnet, np.unique(entries))


def _read_word_senses(table: str, words: Sequence[str], wordnet: KnowledgeBase, unused: UnusedInput) -> list[SenseRow]:
    senses = read_senses(table, wordnet, unused)
    chosen = set()
    for word in words:
        lemma, pos = parse_word(word)
        matching = {sense for sense in senses if sense.lemma == lemma and (pos is None or sense.pos in (pos, ANY_POS))}
        if not matching:
            hint = _spelling_hint(lemma, [sense.lemma for sense in senses])
            raise InputError(f'"{word}" is not in the inventory {table}{hint}; add its senses, or drop it from --words')
        chosen |= matching
    senses = [sense for sense in senses if not words or sense in chosen]
    report_clashes(table, senses, wordnet, unused)
    return senses


def _unclaimed(senses: list[SenseRow], wordnet: KnowledgeBase) -> list[int]:
    """Return one word's WordNet senses whose synsets none of the user's senses includes."""
    claimed = {wordnet.synset[member] for sense in senses for member in sense.members}
    entries = [entry for entry in wordnet.entries(senses[0].lemma) if senses[0].pos in (ANY_POS, wordnet.pos[entry])]
    return [sense for entry in entries for sense in wordnet.senses(entry) if wordnet.synset[sense] not in claimed]


def _with_candidates(senses: list[SenseRow], candidates: list[int]) -> list[SenseRow]:
    """Return one word's senses, followed by an unnamed sense for each of the WordNet senses `candidates`."""
    return [*senses, *(SenseRow(senses[0].lemma, senses[0].pos, "", members=(member,)) for member in candidates)]


def _gloss_vectors(senses: list[SenseRow], model: Model) -> Floats:
    wordnet = model.load(WORDNET)
    vectors = model.load(WORD_STATISTICS).vectors
    return fit_gloss_model(wordnet, model.load(LEXICON), vectors, from_senses(senses, wordnet)).vectors


def _unlisted_senses(words: list[list[SenseRow]], model: Model) -> list[tuple[int, ...]]:
    """Return each word's WordNet senses that the user's senses neither include nor describe."""
    wordnet = model.load(WORDNET)
    described = [[sense for sense in senses if sense.name != OTHER and not sense.members] for senses in words]
    unlisted = [_unclaimed(senses, wordnet) for senses in words]
    compared = [index for index, senses in enumerate(described) if senses]
    if compared:
        rows = [row for index in compared for row in _with_candidates(described[index], unlisted[index])]
        vectors = _gloss_vectors(rows, model)
        for index in compared:
            count = len(described[index])
            stop = count + len(unlisted[index])
            cosines = (vectors[count:stop] @ vectors[:count].T).max(axis=1)
            pairs = zip(unlisted[index], cosines, strict=True)
            unlisted[index] = [member for member, cosine in pairs if cosine < _COVERED_COSINE]
            vectors = vectors[stop:]
    return [tuple(members) for members in unlisted]


def _with_other(senses: list[SenseRow], model: Model) -> list[SenseRow]:
    """Return the senses with the catch-all `other` added to each one-sense word, unless `model.closed` forbids it.

    An `other` that names no WordNet senses gets those of its word that the user's senses do not cover.
    """
    words = by_word(senses)
    for rows in words:
        if len(rows) == 1 and rows[0].name != OTHER and not model.closed:
            rows.append(SenseRow(rows[0].lemma, rows[0].pos, OTHER))
    open_words = [rows for rows in words if any(sense.name == OTHER and not sense.members for sense in rows)]
    for rows, members in zip(open_words, _unlisted_senses(open_words, model), strict=True):
        rows[:] = [replace(sense, members=members) if sense.name == OTHER else sense for sense in rows]
    return [sense for rows in words for sense in rows]


def _can_link(sense: SenseRow) -> bool:
    return bool(sense.definition) and not (sense.members or sense.proper or sense.name == OTHER)


def _with_links(senses: list[SenseRow], model: Model) -> list[SenseRow]:
    """Link each sense that has only a definition to the WordNet sense that clearly matches that definition, if any."""
    wordnet = model.load(WORDNET)
    words = by_word(senses)
    linkable = [(rows, _unclaimed(rows, wordnet)) for rows in words if any(map(_can_link, rows))]
    linkable = [(rows, candidates) for rows, candidates in linkable if candidates]
    if not linkable:
        return senses
    compared = [sense for rows, candidates in linkable for sense in _with_candidates(rows, candidates)]
    sense_vectors = _gloss_vectors(compared, model)
    definitions = [
        sense.definition if sense.name else str(wordnet.definition[wordnet.synset[sense.members[0]]])
        for sense in compared
    ]
    lexicon = model.load(LEXICON)
    vectors = model.load(WORD_STATISTICS).vectors
    bags = unit_sparse_rows(vectors.bags(prepare_texts(definitions, lexicon.language), lexicon) * vectors.idf)
    first = 0
    for rows, candidates in linkable:
        users = slice(first, first + len(rows))
        wordnets = slice(users.stop, users.stop + len(candidates))
        first = wordnets.stop
        similarity = sense_vectors[users] @ sense_vectors[wordnets].T + (bags[users] @ bags[wordnets].T).toarray()
        for row, best in enumerate(similarity.argmax(axis=1).tolist()):
            rival = np.delete(similarity[:, best], row).max(initial=0)
            if _can_link(rows[row]) and similarity[row, best] >= max(_LINK_SIMILARITY, rival + _LINK_MARGIN):
                rows[row] = replace(rows[row], link=candidates[best])
    return [sense for rows in words for sense in rows]
