"""The synsets of a listed wordnet: English WordNet's where it shares them, and its own."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.parts_of_speech import ADJECTIVE, ADVERB, NOUN, VERB
from ..database import KnowledgeBase
from ..keys import LEXNAMES
from ..offsets import in_file_order, synsets_at
from .listing import ListedSense, Listing

_ILI = re.compile(r"i\d{1,6}")
_DEFAULT_FILES = {NOUN: "noun.Tops", VERB: "verb.stative", ADJECTIVE: "adj.all", ADVERB: "adv.all"}


@dataclass(frozen=True)
class Synsets:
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


def _links(listing: Listing, number: dict[str, int], english: KnowledgeBase) -> Array:
    synset = number | {sense.name: number[sense.synset] for sense in listing.senses}
    own = [
        (synset[one], synset[other], kind) for one, other, kind in listing.links if one in synset and other in synset
    ]
    borrowed = np.column_stack([english.link_source, english.link_target, english.link_relation])
    return np.unique(np.vstack([borrowed, np.array(own, np.int32).reshape(-1, 3)]).astype(np.int32), axis=0)


def join_synsets(listing: Listing, english: KnowledgeBase) -> Synsets:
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
    return Synsets(
        number,
        pa.concat_arrays([english.name, pa.array(extra, pa.string())]),
        np.append(english.offset, np.full(len(extra), -1, np.int32)),
        pa.array([own or [""] for own in words], lists),
        pa.array(definition, pa.string()),
        pa.array(examples, lists),
        files,
        is_english,
        _links(listing, number, english),
    )
