"""The synsets of a listed wordnet: English WordNet's where it shares them, and its own.

A knowledge base from a listing, and from English WordNet for whatever the listing lacks.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, offsets_of
from ...core.errors import InputError
from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ...text.foreign.variants import plene
from ...text.language import Language
from ...text.languages import language_of_code
from ..database import LEXNAMES, Borrowed, KnowledgeBase, Relation
from ..offsets import in_file_order, synsets_at
from .listing import ListedSense, Listing
from .prior import borrowed_prior, synset_counts

_ILI = re.compile(r"i\d{1,6}")
_DEFAULT_FILES = {NOUN: "noun.Tops", VERB: "verb.stative", ADJECTIVE: "adj.all", ADVERB: "adv.all"}


@dataclass(frozen=True)
class MergedSynsets:
    """English WordNet's synsets keep their numbers, and the others follow."""

    number: dict[str, int]  # by the listing's names
    name: pa.Array
    offset: Array
    words: pa.Array
    definition: pa.Array
    examples: pa.Array
    lexicographer_file: Array
    is_english: Array  # whether the words, the definition and the examples are English WordNet's
    links: Array  # (links, 3) source, target and relation


def _shared(listing: Listing, english: KnowledgeBase) -> dict[str, int]:
    """English WordNet's synset for each of the listing's that has one."""
    given = {name: synset.shared for name, synset in listing.synsets.items()}
    found = synsets_at(english, [each for each in given.values() if "-" in each and each[:-2].isdecimal()])
    if found is None:
        raise InputError(f"--wordnet {listing.path}: its offsets are not those of WordNet 3.0; give one whose are")
    # The interlingual index began by numbering WordNet 3.0's synsets in this order.
    by_ili = np.concatenate([in_file_order(english, pos) for pos in (ADJECTIVE, ADVERB, VERB, NOUN)]).tolist()
    found |= {
        each: by_ili[int(each[1:]) - 1]
        for each in given.values()
        if _ILI.fullmatch(each) and 0 < int(each[1:]) <= len(by_ili)
    }
    return {name: found[each] for name, each in given.items() if each in found}


def _merge_links(listing: Listing, number: dict[str, int], english: KnowledgeBase) -> Array:
    synset = number | {sense.name: number[sense.synset] for sense in listing.senses}
    own = [
        (synset[one], synset[other], kind) for one, other, kind in listing.links if one in synset and other in synset
    ]
    borrowed = np.column_stack([english.link_source, english.link_target, english.link_relation])
    return np.unique(np.vstack([borrowed, np.array(own, np.int32).reshape(-1, 3)]).astype(np.int32), axis=0)


def join_synsets(listing: Listing, english: KnowledgeBase) -> MergedSynsets:
    members: dict[str, list[ListedSense]] = defaultdict(list)
    for sense in listing.senses:
        members[sense.synset].append(sense)
    if missing := members.keys() - listing.synsets.keys():
        raise InputError(f'--wordnet {listing.path} lacks the synset "{min(missing)}" of its senses; fetch it again')
    number = _shared(listing, english)
    extra = [name for name in listing.synsets if name not in number]
    number |= {name: place for place, name in enumerate(extra, len(english.name))}

    size = len(english.name) + len(extra)
    is_foreign = listing.language != english.language.code
    words = english.words.to_pylist() + [[]] * len(extra)
    definition = english.definition.to_pylist() + [""] * len(extra)
    examples = english.examples.to_pylist() + [[]] * len(extra)
    files = np.zeros(size, np.int8)
    is_english = np.arange(size) < len(english.name)
    files[english.synset] = english.supersense
    for name, synset in listing.synsets.items():
        at = number[name]
        is_extra = number[name] >= len(english.name)
        if synset.definition or is_extra:
            words[at] = [each.written.replace(" ", "_") for each in members[name]] or words[at]
            definition[at] = synset.definition
            is_english[at] = False
            examples[at] = synset.examples or ([] if is_foreign else examples[at])
        if is_extra and members[name]:
            is_known = synset.lexicographer_file in LEXNAMES
            files[at] = LEXNAMES.index(synset.lexicographer_file if is_known else _DEFAULT_FILES[members[name][0].pos])
    lists = pa.list_(pa.string())
    return MergedSynsets(
        number,
        pa.concat_arrays([english.name, pa.array(extra, pa.string())]),
        np.append(english.offset, np.full(len(extra), -1, np.int32)),
        pa.array([own or [""] for own in words], lists),
        pa.array(definition, pa.string()),
        pa.array(examples, lists),
        files,
        is_english,
        _merge_links(listing, number, english),
    )


Place = tuple[str, int, int]  # a lemma, a part of speech and a synset


def _distinct(listing: Listing, synsets: MergedSynsets, language: Language) -> dict[Place, ListedSense]:
    """The senses by entry, and within one in the file's order. Of "Paz" and "paz" in one synset, the second stands."""
    senses: dict[Place, ListedSense] = {}
    for sense in listing.senses:
        place = language.orthography.lemma(sense.written), sense.pos, synsets.number[sense.synset]
        if place[0] and (place not in senses or sense.written.islower()):
            senses[place] = sense
    return dict(sorted(senses.items(), key=lambda item: item[0][:2]))


def _english_senses(english: KnowledgeBase, places: Sequence[Place]) -> Array:
    """For an English wordnet, each sense's number in Princeton's, or -1."""
    words = english.lemma.take(english.sense_entry).to_pylist()
    known = {pair: sense for sense, pair in enumerate(zip(words, english.synset.tolist(), strict=True))}
    return np.array([known.get((lemma, synset), -1) for lemma, _, synset in places])


def _named_in_english(english: KnowledgeBase, senses: Sequence[ListedSense], synset: Array) -> Array:
    """Which senses English spells alike with a capital, or has as an acronym of the same length: "onu", "otan"."""
    is_named = np.zeros(len(senses), bool)
    words = english.words.take(synset.clip(max=len(english.name) - 1)).to_pylist()
    for number in np.flatnonzero(synset < len(english.name)).tolist():
        written = senses[number].written
        for word in words[number]:
            is_acronym = word.isupper() and 1 < len(word) == len(written)
            is_named[number] |= is_acronym or word == written.capitalize()
    return is_named


def _capitalised(
    senses: Sequence[ListedSense], synset: Array, synsets: MergedSynsets, language: Language, english: KnowledgeBase
) -> Array:
    """Which senses are names. Some wordnets write all words small, and German writes no noun so."""
    is_instance = np.isin(synset, synsets.links[synsets.links[:, 2] == Relation.INSTANCE_OF, 0])
    has_capital = np.array([sense.written[0].isupper() for sense in senses])
    has_case = np.array([sense.written.lower() != sense.written.upper() for sense in senses])
    is_noun = np.array([sense.pos == NOUN for sense in senses])
    if not has_capital.any():
        has_capital = _named_in_english(english, senses, synset) & has_case & is_noun
    return has_capital & ~(is_noun & language.capitalises_nouns) | is_instance & has_case


def _exceptions(
    listing: Listing, language: Language, english: KnowledgeBase, entries: dict[tuple[str, int], int]
) -> list[tuple[str, int]]:
    """The forms that no rule of the language gives, each with its entry."""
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
    """Adjective satellites are written with -s, or as other adjectives."""
    shared = listing.synsets[sense.synset].shared
    twins = [shared[:-1] + letter for letter in "as"] if shared.endswith(("-a", "-s")) else []
    return sorted({sense.synset, sense.key, key, *twins} - {sense.name, ""})


def assemble(listing: Listing, english: KnowledgeBase) -> KnowledgeBase:
    """Another language than English gets a prior, and awaits its vectors. Each word's likeliest sense is first."""
    language = language_of_code(listing.language or "")
    synsets = join_synsets(listing, english)
    by_place = _distinct(listing, synsets, language)
    places = list(by_place)
    senses = list(by_place.values())
    entries = {word: number for number, word in enumerate(dict.fromkeys(place[:2] for place in places))}
    lemmas = [lemma for lemma, _ in entries]
    entry = np.array([entries[place[:2]] for place in places])
    synset = np.array([place[2] for place in places], np.int32)
    count = np.array([each.uses for each in senses])
    if language.code == english.language.code:
        same = _english_senses(english, places)
        log_odds = None
        borrowed_count = english.count[same] * (same >= 0)
        frames = english.frames
        frames = None if frames is None else frames[same] * (same >= 0)
        keys = english.key.take(pa.array(same, mask=same < 0)).fill_null("").to_pylist()
        order = np.lexsort((-(count if count.any() else borrowed_count), entry))
    else:
        log_odds = borrowed_prior(english, synsets, lemmas, entry, synset, count)
        frames = None
        keys = [""] * len(senses)
        borrowed_count = np.rint(synset_counts(english, len(synsets.name))[synset] / np.bincount(synset)[synset])
        order = np.lexsort((-log_odds, entry))
    exceptions = _exceptions(listing, language, english, entries)
    names = [_other_names(sense, listing, key) for sense, key in zip(senses, keys, strict=True)]
    return KnowledgeBase(
        version=f"{language.code} ({listing.label})" if listing.label else language.code,
        lemma=pa.array(lemmas, pa.string()),
        pos=np.array([pos for _, pos in entries], np.int8),
        sense_offsets=offsets_of(np.bincount(entry)),
        key=pa.array([each.name for each in senses], pa.string()).take(order),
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
        exception_entry=np.array([number for _, number in exceptions], np.int32),
        frames=None if frames is None else frames[order],
        language_name=language.name,
        lexicographer_file=synsets.lexicographer_file[synset[order]],
        other_names=pa.array(names, pa.list_(pa.string())).take(order),
        borrowed=Borrowed() if log_odds is None else Borrowed(synsets.is_english, log_odds=log_odds[order]),
    )
