"""Three ways to find a user's nouns and verbs in Spanish and French text: by their forms, by our tagger and by spaCy.

The reference is the lemma and part of speech of every token in XL-WSD's test files. Most of those tags are automatic.
spaCy's rows need its models es_core_news_md and fr_core_news_md, and are left out without them.
"""

import csv
import gzip
import importlib.util
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.harness import Bench, main, sensegrow
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.text.languages import language_of_code
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts

_PARTS = {"NOUN": "n", "VERB": "v"}
_SPACY_PARTS = {"NOUN": "NOUN", "PROPN": "NOUN", "VERB": "VERB", "AUX": "VERB"}
_FEWEST_USES = 2
_TIMED_BYTES = 200_000

Place = tuple[int, int]  # a sentence, and the offset of a token in it


@dataclass(frozen=True)
class Reference:
    sentences: list[str]
    tags: dict[Place, tuple[str, str]]  # the lemma and the part of speech of each token that is one word

    @staticmethod
    def read(xml: Path) -> "Reference":
        sentences, tags = [], {}
        for number, sentence in enumerate(ElementTree.parse(xml).iter("sentence")):
            text = ""
            for token in sentence:
                word = token.text or ""
                if word.isalpha():
                    tags[number, len(text)] = token.get("lemma", word).lower(), token.get("pos", "X")
                text += word.replace("_", " ") + " "
            sentences.append(text)
        return Reference(sentences, tags)

    def lemmas(self, pos: str, grammatical: frozenset[str]) -> set[str]:
        uses = Counter(lemma for lemma, tagged in self.tags.values() if tagged == pos and lemma.isalpha())
        return {lemma for lemma, count in uses.items() if count >= _FEWEST_USES and len(lemma) > 2} - grammatical

    def score(self, bench: Bench, name: str, found: Iterable[Place], pos: str, lemmas: set[str]) -> None:
        """A place is right if the reference has that part of speech there."""
        places = set(found) & self.tags.keys()
        wanted = {place for place, (lemma, tagged) in self.tags.items() if tagged == pos and lemma in lemmas}
        bench.figure(f"    {name}, precision", 100 * sum(self.tags[place][1] == pos for place in places) / len(places))
        bench.figure(f"    {name}, recall", 100 * len(places & wanted) / len(wanted))


def _places(text: Prepared, tokens: Iterable[int]) -> list[Place]:
    starts = text.code_points(text.tokens.start) - text.code_points(text.document_bytes)[text.document]
    return [(int(text.document[token]), int(starts[token])) for token in tokens]


def _grow(bench: Bench, code: str, pos: str, lemmas: set[str]) -> Path:
    """A run with no wordnet, in which each lemma has one sense."""
    inventory = bench.work / f"{code}-{pos}.csv"
    with inventory.open("w", newline="") as file:
        rows = [(lemma, _PARTS[pos], "listed", lemma) for lemma in sorted(lemmas)]
        csv.writer(file).writerows([("lemma", "pos", "sense", "definition"), *rows])
    corpus = bench.data / "languages" / code / "europarl.txt.gz"
    run = bench.work / f"{code}-{pos}"
    sensegrow("grow", corpus, "--language", code, "--inventory", inventory, "--rounds", 1, "--out", run, "--quiet")
    return run


def compare(bench: Bench, code: str) -> None:
    language = language_of_code(code)
    reference = Reference.read(bench.data / "languages" / code / "test.data.xml")
    text = prepare_texts(reference.sentences, language)
    corpus = gzip.decompress((bench.data / "languages" / code / "europarl.txt.gz").read_bytes()).decode()
    spacy_model = None
    if importlib.util.find_spec(f"{code}_core_news_md"):
        import spacy

        spacy_model = spacy.load(f"{code}_core_news_md", exclude=["parser", "ner", "senter"])
        documents = list(spacy_model.pipe(reference.sentences))

    for pos in _PARTS:
        lemmas = reference.lemmas(pos, language.words.not_context)
        bench.figure(f"{code}, {pos.lower()}s listed", len(lemmas))
        tagger = open_run(str(_grow(bench, code, pos, lemmas))).model().load_tagger()
        by_form = tagger.inventory.inflected.phrases.match(text).start
        reference.score(bench, "forms alone", _places(text, by_form), pos, lemmas)
        reference.score(bench, "our tagger", _places(text, tagger.find(tagger.read(text)).start), pos, lemmas)
        if spacy_model is not None:
            found = [
                (number, token.idx)
                for number, document in enumerate(documents)
                for token in document
                if _SPACY_PARTS.get(token.pos_) == pos and token.lemma_.lower() in lemmas
            ]
            reference.score(bench, "spaCy", found, pos, lemmas)

    started = time.process_time()
    tagger.find(tagger.read(prepare_texts(corpus.splitlines(), language)))
    bench.figure(f"{code}, our tagger, MB a second", len(corpus.encode()) / (time.process_time() - started) / 1e6)
    if spacy_model is not None:
        started = time.process_time()
        list(spacy_model.pipe(corpus[:_TIMED_BYTES].splitlines()))
        bench.figure(f"{code}, spaCy, MB a second", _TIMED_BYTES / (time.process_time() - started) / 1e6)


if __name__ == "__main__":
    main({code: partial(compare, code=code) for code in ("es", "fr")}, __doc__)
