"""Compile Princeton's WordNet database files. NLTK reads them just once, as it is slow and not thread-safe."""

import io
import warnings
from pathlib import Path
from typing import Any

import nltk
import numpy as np
import pyarrow as pa
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError
from nltk.data import FileSystemPathPointer, SeekableUnicodeStreamReader

from ..core.arrays import offsets_of
from ..core.errors import InputError, SensegrowError
from ..core.parts_of_speech import POS
from .database import LEXNAMES, KnowledgeBase, Relation

# WordNet's pointer symbols; any other is Relation.OTHER. Usage and region links join unrelated meanings.
_SYMBOLS = {
    Relation.HYPERNYM: "@",
    Relation.HYPONYM: "~",
    Relation.INSTANCE_OF: "@i",
    Relation.INSTANCE: "~i",
    Relation.WHOLE: "#m #s #p",
    Relation.PART: "%m %s %p",
    Relation.SIMILAR: "& $ ^",
    Relation.DERIVED: "+ \\ < =",
    Relation.DOMAIN: ";c",
    Relation.DOMAIN_TERM: "-c",
    Relation.ANTONYM: "!",
}
_RELATIONS = {symbol: relation for relation, symbols in _SYMBOLS.items() for symbol in symbols.split()}
_IGNORED_SYMBOLS = {";u", "-u", ";r", "-r"}
_LEXICOGRAPHER_FILES = 100  # their numbers have two digits, and another release may use more than 3.0's 45


class _FolderReader(WordNetCorpusReader):
    """NLTK's reader, for a folder that need not be NLTK's own copy."""

    def open(self, file: str) -> Any:
        if file == "lexnames":  # Debian ships none
            names = dict(enumerate(LEXNAMES))
            return io.StringIO("".join(f"{at} {names.get(at, at)} 0\n" for at in range(_LEXICOGRAPHER_FILES)))
        # NLTK's own `open` refuses a file that is a link or that others may write, since its data may be pickles.
        # These files are only parsed as text, and conda, Nix and a umask of 002 all leave them so.
        data = Path(self.root.join(file)).read_bytes()
        if file.startswith("data."):  # NLTK cuts a line at every bar, and Open English WordNet has some in glosses
            lines = (line.partition(b"|") for line in data.split(b"\n"))
            data = b"\n".join(fields + bar + gloss.replace(b"|", b"/") for fields, bar, gloss in lines)
        return SeekableUnicodeStreamReader(io.BytesIO(data), self.encoding(file))

    def map_wn(self, version: str = "wordnet") -> None:
        """Do nothing. NLTK would map synsets from its own copy of WordNet, which may not be installed."""


def open_reader(source: Path) -> WordNetCorpusReader:
    """Return NLTK's WordNet reader for any folder of database files."""
    if str(source) not in nltk.data.path:  # NLTK makes no reader outside its data path
        nltk.data.path.append(str(source))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that there is no multilingual data
        return _FolderReader(FileSystemPathPointer(str(source)), None)  # a string with ".zip" in it would be unzipped


def _read_sense_counts(source: Path) -> dict[str, int]:
    """Map each sense key to its count. `index.sense` is preferred: `cntlist.rev` misspells some adjectives' keys."""
    for name in ("index.sense", "cntlist.rev"):
        if (source / name).exists():
            lines = (source / name).read_text().splitlines()
            return {fields[0]: int(fields[-1]) for fields in map(str.split, lines)}
    return {}


def _synset_id(pos: str, offset: int) -> tuple[str, int]:
    """Return a synset's (part of speech, offset), counting an adjective satellite as an adjective."""
    return "a" if pos == "s" else pos, offset


def _collect_links(synsets: list[Any], synset_index: dict[tuple[str, int], int]) -> list[tuple[int, int, int]]:
    """Return the sorted, distinct (source, target, relation) links. A link between lemmas joins their synsets."""
    links = set()
    for source, synset in enumerate(synsets):
        pointers = [(symbol, target) for symbol, targets in synset._pointers.items() for target in targets]
        pointers += [(symbol, target) for (_, symbol), targets in synset._lemma_pointers.items() for target in targets]
        for symbol, target in pointers:
            if symbol not in _IGNORED_SYMBOLS:
                links.add((source, synset_index[_synset_id(*target[:2])], int(_RELATIONS.get(symbol, Relation.OTHER))))
    return sorted(links)


def compile_wordnet(source: Path) -> KnowledgeBase:
    """Compile a folder of Princeton's database files into a knowledge base."""
    try:
        return _compile(open_reader(source), _read_sense_counts(source))
    except OSError as error:
        raise SensegrowError(
            f"{source}: could not read WordNet ({error}); try again, or give --wordnet another copy"
        ) from error
    except (WordNetError, ValueError, LookupError, AssertionError, StopIteration) as error:
        raise InputError(
            f"{source}: WordNet's files are damaged ({error}); give --wordnet a whole copy of its dict folder"
        ) from error


def _compile(reader: WordNetCorpusReader, counts: dict[str, int]) -> KnowledgeBase:
    # Names, unlike offsets, are the same in Debian's build and Princeton's.
    synsets = sorted(reader.all_synsets(), key=lambda synset: synset.name())
    synset_index = {_synset_id(synset.pos(), synset.offset()): position for position, synset in enumerate(synsets)}
    lemma_offsets = reader._lemma_pos_offset_map
    entries = [(lemma, pos) for lemma in sorted(lemma_offsets) for pos in POS if pos in lemma_offsets[lemma]]
    entry_index = {entry: position for position, entry in enumerate(entries)}

    keys = []
    sense_synsets = []
    capitalised = []
    frames = []
    for lemma, pos in entries:
        for offset in lemma_offsets[lemma][pos]:
            sense_synsets.append(synset_index[pos, offset])
            spellings = [word for word in synsets[sense_synsets[-1]].lemmas() if word.name().lower() == lemma]
            keys.append(spellings[0].key())
            frames.append(sum({1 << frame for frame in spellings[0].frame_ids() if frame < 40}))
            capitalised.append(all(word.name()[0].isupper() for word in spellings))

    exceptions = [
        (form, entry_index[lemma, pos])
        for pos in POS
        for form, lemmas in sorted(reader._exception_map[pos].items())
        for lemma in lemmas
        if (lemma, pos) in entry_index
    ]
    links = np.array(_collect_links(synsets, synset_index), np.int32).reshape(-1, 3)
    lists = pa.list_(pa.string())
    return KnowledgeBase(
        version=reader.get_version() or "unknown",
        lemma=pa.array([lemma for lemma, _ in entries], pa.string()),
        pos=np.array([POS.index(pos) for _, pos in entries], np.int8),
        sense_offsets=offsets_of(np.array([len(lemma_offsets[lemma][pos]) for lemma, pos in entries])),
        key=pa.array(keys, pa.string()),
        synset=np.array(sense_synsets, np.int32),
        count=np.array([counts.get(key, 0) for key in keys], np.int32),
        capitalised=np.array(capitalised),
        name=pa.array([synset.name() for synset in synsets], pa.string()),
        offset=np.array([synset.offset() for synset in synsets], np.int32),
        words=pa.array([synset.lemma_names() for synset in synsets], lists),
        definition=pa.array([synset.definition().strip("; ") for synset in synsets], pa.string()),
        examples=pa.array([synset.examples() for synset in synsets], lists),
        link_source=links[:, 0],
        link_target=links[:, 1],
        link_relation=links[:, 2].astype(np.int8),
        exception_form=pa.array([form for form, _ in exceptions], pa.string()),
        exception_entry=np.array([entry for _, entry in exceptions], np.int32),
        frames=np.array(frames, np.int64),
    )
