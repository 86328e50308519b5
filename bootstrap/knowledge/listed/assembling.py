"""Build a knowledge base from a wordnet file, filling in missing glosses, links and counts from English WordNet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, Mask, offsets_of
from ...core.errors import InputError
from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ...text.foreign.word_forms import plene
from ...text.language import Language
from ...text.languages import language_of_code
from ..database import LEXNAMES, Borrowed, KnowledgeBase, Relation
from ..offsets import in_file_order, synsets_at
from .listing import ListedSense, Listing
from .prior import borrowed_prior, synset_counts

_ILI = re.compile(r"i\d{1,6}")
_DEFAULT_FILES = {NOUN: "noun.Tops", VERB: "verb.stative", ADJECTIVE: "adj.all", ADVERB: "adv.all"}


class _SenseId(NamedTuple):
    lemma: str
    pos: int
    synset: int


@dataclass(frozen=True)
class _MergedSynsets:
    """English WordNet's synsets at their usual indices, followed by those that only another wordnet has."""

    number: dict[str, int]  # the index of each synset id in the other wordnet's file
    name: pa.Array  # (synsets,)
    offset: Ints  # (synsets,) -1 where English WordNet lacks the synset
    words: pa.Array  # (synsets,)
    definition: pa.Array  # (synsets,)
    examples: pa.Array  # (synsets,)
    lexicographer_file: Ints  # (synsets,)
    is_english: Mask  # (synsets,) whether the words, the definition and the examples are English WordNet's
    links: Ints  # (links, 3) source, target and relation


def _match_english(listing: Listing, english: KnowledgeBase) -> dict[str, int]:
    """Map a wordnet file's synset ids to English WordNet's synset indices, by offset or interlingual index (ILI)."""
    shared_ids = {name: synset.shared for name, synset in listing.synsets.items()}
    offset_ids = [shared for shared in shared_ids.values() if "-" in shared and shared[:-2].isdecimal()]
    english_index = synsets_at(english, offset_ids)
    if english_index is None:
        raise InputError(f"--wordnet {listing.path}: its offsets are not those of WordNet 3.0; give one whose are")
    # The interlingual index (ILI) began by numbering WordNet 3.0's synsets in this order.
    by_ili = np.concatenate([in_file_order(english, pos) for pos in (ADJECTIVE, ADVERB, VERB, NOUN)]).tolist()
    for shared in shared_ids.values():
        if _ILI.fullmatch(shared) and 0 < int(shared[1:]) <= len(by_ili):
            english_index[shared] = by_ili[int(shared[1:]) - 1]
    return {name: english_index[shared] for name, shared in shared_ids.items() if shared in english_index}


def _merge_links(listing: Listing, number: dict[str, int], english: KnowledgeBase) -> Ints:
    """Return the distinct (source, target, relation) links of a wordnet file and of English WordNet together.

    `number` maps the file's synset ids to their indices among the merged synsets.
    """
    synset = number | {sense.name: number[sense.synset] for sense in listing.senses}
    listed = [
        (synset[source], synset[target], kind)
        for source, target, kind in listing.links
        if source in synset and target in synset
    ]
    borrowed = np.column_stack([english.link_source, english.link_target, english.link_relation])
    return np.unique(np.vstack([borrowed, np.array(listed, np.int32).reshape(-1, 3)]).astype(np.int32), axis=0)


def _merge_synsets(listing: Listing, english: KnowledgeBase) -> _MergedSynsets:
    """Merge a wordnet file's synsets with English WordNet's. A definition in the file replaces the English gloss."""
    members: dict[str, list[ListedSense]] = defaultdict(list)
    for sense in listing.senses:
        members[sense.synset].append(sense)
    missing = members.keys() - listing.synsets.keys()
    if missing:
        raise InputError(f'--wordnet {listing.path} lacks the synset "{min(missing)}" of its senses; fetch it again')
    number = _match_english(listing, english)
    extra = [name for name in listing.synsets if name not in number]
    number |= {name: index for index, name in enumerate(extra, len(english.name))}

    size = len(english.name) + len(extra)
    is_foreign = listing.language != english.language.code
    words = english.words.to_pylist() + [[]] * len(extra)
    definition = english.definition.to_pylist() + [""] * len(extra)
    examples = english.examples.to_pylist() + [[]] * len(extra)
    files = np.zeros(size, np.int8)
    is_english = np.arange(size) < len(english.name)
    files[english.synset] = english.supersense
    for name, synset in listing.synsets.items():
        merged = number[name]
        is_extra = merged >= len(english.name)
        if synset.definition or is_extra:
            words[merged] = [sense.written.replace(" ", "_") for sense in members[name]] or words[merged]
            definition[merged] = synset.definition
            is_english[merged] = False
            examples[merged] = synset.examples or ([] if is_foreign else examples[merged])
        if is_extra and members[name]:
            is_known = synset.lexicographer_file in LEXNAMES
            lexname = synset.lexicographer_file if is_known else _DEFAULT_FILES[members[name][0].pos]
            files[merged] = LEXNAMES.index(lexname)
    lists = pa.list_(pa.string())
    return _MergedSynsets(
        number,
        pa.concat_arrays([english.name, pa.array(extra, pa.string())]),
        np.append(english.offset, np.full(len(extra), -1, np.int32)),
        pa.array([synonyms or [""] for synonyms in words], lists),
        pa.array(definition, pa.string()),
        pa.array(examples, lists),
        files,
        is_english,
        _merge_links(listing, number, english),
    )


def _deduplicate_senses(listing: Listing, synsets: _MergedSynsets, language: Language) -> dict[_SenseId, ListedSense]:
    """Return the distinct senses, sorted by lemma and part of speech and otherwise in the file's order.

    Of two spellings in one synset, such as "Paz" and "paz", the lower-case one is kept.
    """
    senses: dict[_SenseId, ListedSense] = {}
    for sense in listing.senses:
        sense_id = _SenseId(language.orthography.lemma(sense.written), sense.pos, synsets.number[sense.synset])
        if sense_id.lemma and (sense_id not in senses or sense.written.islower()):
            senses[sense_id] = sense
    return dict(sorted(senses.items(), key=lambda item: (item[0].lemma, item[0].pos)))


def _english_senses(english: KnowledgeBase, sense_ids: Sequence[_SenseId]) -> Ints:
    """Return the index in Princeton WordNet of each sense of another English wordnet, or -1."""
    words = english.lemma.take(english.sense_entry).to_pylist()
    known = {pair: sense for sense, pair in enumerate(zip(words, english.synset.tolist(), strict=True))}
    return np.array([known.get((lemma, synset), -1) for lemma, _, synset in sense_ids])


def _named_in_english(english: KnowledgeBase, senses: Sequence[ListedSense], synset: Ints) -> Mask:
    """Return a mask of the foreign senses that are probably proper names, judging by their English synsets.

    Such a synset has the foreign word with a capital, or an acronym of equal length, as for "onu" and "otan".
    """
    is_named = np.zeros(len(senses), bool)
    words = english.words.take(synset.clip(max=len(english.name) - 1)).to_pylist()
    for index in np.flatnonzero(synset < len(english.name)).tolist():
        written = senses[index].written
        for word in words[index]:
            is_acronym = word.isupper() and 1 < len(word) == len(written)
            is_named[index] |= is_acronym or word == written.capitalize()
    return is_named


def _capitalised(
    senses: Sequence[ListedSense], synset: Ints, synsets: _MergedSynsets, language: Language, english: KnowledgeBase
) -> Mask:
    """Return a mask of the senses that are proper names.

    The file's case is not enough: some wordnets are all in lower case, and German capitalises every noun.
    """
    is_instance = np.isin(synset, synsets.links[synsets.links[:, 2] == Relation.INSTANCE_OF, 0])
    has_capital = np.array([sense.written[0].isupper() for sense in senses])
    has_case = np.array([sense.written.lower() != sense.written.upper() for sense in senses])
    is_noun = np.array([sense.pos == NOUN for sense in senses])
    if not has_capital.any():
        has_capital = _named_in_english(english, senses, synset) & has_case & is_noun
    return has_capital & ~(is_noun & language.capitalises_nouns) | is_instance & has_case


def _irregular_forms(
    listing: Listing, language: Language, english: KnowledgeBase, entries: dict[tuple[str, int], int]
) -> list[tuple[str, int]]:
    """Return the sorted (form, entry index) pairs of the inflected forms that the language's rules may not give."""
    as_lemma = language.orthography.lemma
    forms = [(as_lemma(form), as_lemma(lemma), pos) for form, lemma, pos in listing.forms]
    if language.code == "he":
        forms += [(as_lemma(plene(sense.written)), as_lemma(sense.written), sense.pos) for sense in listing.senses]
    if listing.language == english.language.code:
        lemmas = english.lemma.take(english.exception_entry).to_pylist()
        parts = english.pos[english.exception_entry].tolist()
        forms += zip(english.exception_form.to_pylist(), lemmas, parts, strict=True)
    return sorted({(form, entries[lemma, pos]) for form, lemma, pos in forms if form and (lemma, pos) in entries})


def _other_names(sense: ListedSense, listing: Listing, key: str) -> list[str]:
    """Return the aliases by which a user may name a sense. An adjective's offset id may end in -a or -s."""
    shared = listing.synsets[sense.synset].shared
    twins = [shared[:-1] + letter for letter in "as"] if shared.endswith(("-a", "-s")) else []
    return sorted({sense.synset, sense.key, key, *twins} - {sense.name, ""})


def assemble(listing: Listing, english: KnowledgeBase) -> KnowledgeBase:
    """Build the knowledge base of a wordnet read from a tab file or WN-LMF, with each word's likeliest sense first.

    A language other than English gets a prior from English WordNet's counts. Its vectors are added later.
    """
    language = language_of_code(listing.language or "")
    synsets = _merge_synsets(listing, english)
    by_id = _deduplicate_senses(listing, synsets, language)
    senses = list(by_id.values())
    words = [(sense_id.lemma, sense_id.pos) for sense_id in by_id]
    entries = {word: index for index, word in enumerate(dict.fromkeys(words))}
    lemmas = [lemma for lemma, _ in entries]
    entry = np.array([entries[word] for word in words])
    synset = np.array([sense_id.synset for sense_id in by_id], np.int32)
    count = np.array([sense.uses for sense in senses])
    if language.code == english.language.code:
        princeton = _english_senses(english, list(by_id))
        log_odds = None
        borrowed_count = np.where(princeton >= 0, english.count[princeton], 0)
        frames = None if english.frames is None else np.where(princeton >= 0, english.frames[princeton], 0)
        keys = english.key.take(pa.array(princeton, mask=princeton < 0)).fill_null("").to_pylist()
        order = np.lexsort((-(count if count.any() else borrowed_count), entry))
    else:
        log_odds = borrowed_prior(english, synsets.links, len(synsets.name), lemmas, entry, synset, count)
        frames = None
        keys = [""] * len(senses)
        borrowed_count = np.rint(synset_counts(english, len(synsets.name))[synset] / np.bincount(synset)[synset])
        order = np.lexsort((-log_odds, entry))
    exceptions = _irregular_forms(listing, language, english, entries)
    names = [_other_names(sense, listing, key) for sense, key in zip(senses, keys, strict=True)]
    return KnowledgeBase(
        version=f"{language.code} ({listing.label})" if listing.label else language.code,
        lemma=pa.array(lemmas, pa.string()),
        pos=np.array([pos for _, pos in entries], np.int8),
        sense_offsets=offsets_of(np.bincount(entry)),
        key=pa.array([sense.name for sense in senses], pa.string()).take(order),
        synset=synset[order],
        count=(count if count.any() else borrowed_count).astype(np.int32)[order],
        capitalised=_capitalised(senses, synset, synsets, language, english)[order],
        name=synsets.name,
        offset=synsets.offset,
        words=synsets.words,
        definition=synsets.definition,
        examples=synsets.examples,
        link_source=synsets.links[:, 0],
        link_target=synsets.links[:, 1],
        link_relation=synsets.links[:, 2].astype(np.int8),
        exception_form=pa.array([form for form, _ in exceptions], pa.string()),
        exception_entry=np.array([index for _, index in exceptions], np.int32),
        frames=None if frames is None else frames[order],
        language_name=language.name,
        lexicographer_file=synsets.lexicographer_file[synset[order]],
        other_names=pa.array(names, pa.list_(pa.string())).take(order),
        borrowed=Borrowed() if log_odds is None else Borrowed(synsets.is_english, log_odds=log_odds[order]),
    )
