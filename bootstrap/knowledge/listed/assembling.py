"""A knowledge base from a listing, and from English WordNet for whatever the listing lacks."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, offsets_of
from ...core.parts_of_speech import NOUN
from ...text.foreign.variants import plene
from ...text.language import Language
from ...text.languages import language_of_code
from ..database import Borrowed, KnowledgeBase, Relation
from .listing import ListedSense, Listing
from .prior import borrowed_prior, synset_counts
from .synsets import Synsets, join_synsets

Place = tuple[str, int, int]  # a lemma, a part of speech and a synset


def _distinct(listing: Listing, synsets: Synsets, language: Language) -> dict[Place, ListedSense]:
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
    senses: Sequence[ListedSense], synset: Array, synsets: Synsets, language: Language, english: KnowledgeBase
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
