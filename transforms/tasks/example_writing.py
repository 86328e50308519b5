"""Ask an LLM for examples of the user's senses or classes that have none, and store them as they arrive."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORDNET
from sensegrow.bootstrap.inventory.senses import sense_definition
from sensegrow.bootstrap.rounds.teachers import function_budget
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.written_examples import WrittenExample, covered_senses, save_written_examples
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tagging.targets import entries_of_form
from sensegrow.bootstrap.text.prepared import Prepared, prepare_texts
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules.llm.examples import (
    EXAMPLES_PER_SENSE,
    ExampleRequest,
    examples_prompt,
    quotes_passage,
    read_sentences,
)
from sensegrow.rules.llm.prompts import shortened
from sensegrow.rules.llm.teacher import LlmTeacher
from sensegrow.rules.questions import definitions_of

_MAX_SENSES = 100
_SAMPLED_SHARDS = 8
_PASSAGES = 4  # in a prompt
_PASSAGE_TOKENS = 40
_PASSAGE_CHARACTERS = 400
_MIN_TOKENS = 3  # of an example
_COMMON_WORD = 20  # occurrences in lower case, from which a word of the corpus says nothing of any one document


@dataclass
class _CorpusSample:
    """What a few of the run's shards show of each word of the inventory, by the word's index."""

    sizes: Ints  # (words,) their numbers of senses
    counts: Counter[int] = field(default_factory=Counter)
    passages: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    tokens: Counter[str] = field(default_factory=Counter)  # as they are written

    def add(self, text: Prepared, starts: Ints, groups: Ints) -> None:
        """Add a shard, with the first token and the word of each of its targets."""
        self.counts.update(groups.tolist())
        spellings = text.tokens.spellings.to_pylist()
        self.tokens.update(dict(zip(spellings, np.bincount(text.tokens.type).tolist(), strict=False)))
        for index in np.argsort(text.dedup_keys(starts), kind="stable").tolist():  # by hash, and so at random
            passages = self.passages[int(groups[index])]
            if len(passages) < _PASSAGES * self.sizes[groups[index]]:
                passage = _passage(text, int(starts[index]))
                if passage not in passages:
                    passages.append(passage)


def _passage(text: Prepared, token: int) -> str:
    """Return the part of its document that is near a token."""
    document = text.document[token]
    first = max(text.document_offsets[document], token - _PASSAGE_TOKENS // 2)
    last = min(text.document_offsets[document + 1], first + _PASSAGE_TOKENS) - 1
    passage = text.data[text.tokens.start[first] : text.tokens.end[last]].tobytes().decode(errors="replace")
    return shortened(passage, _PASSAGE_CHARACTERS)


class ExampleWriter:
    """Chooses the senses that most need examples, and has an LLM write them. For classes there is no `finder`."""

    def __init__(self, run: RunState, model: Model, llm: LlmTeacher, finder: Tagger | None = None) -> None:
        self._run = run
        self._model = model
        self._llm = llm
        self._inventory = model.load(INVENTORY)
        self._wordnet = model.load(WORDNET)
        self._finder = finder

    def _targets(self, text: Prepared) -> tuple[Ints, Ints]:
        """Return the first token and the word of each occurrence in a text; for classes, of each document."""
        if self._finder is None:
            starts = text.document_offsets[:-1][np.diff(text.document_offsets) > 0]
            return starts, np.zeros_like(starts)
        occurrences = self._finder.find(self._finder.read(text))
        return occurrences.start, occurrences.group

    def _sample_corpus(self) -> _CorpusSample:
        sample = _CorpusSample(self._inventory.sizes)
        stride = (len(self._run.shards) - 1) // _SAMPLED_SHARDS + 1
        for shard in self._run.shards[::stride]:
            text = read_prepared(self._run.shard_path(shard))
            sample.add(text, *self._targets(text))
        return sample

    def _names(self, sense: int) -> tuple[str, str]:
        return self._inventory.name(self._inventory.sense_group[sense]), str(self._inventory.sense[sense])

    def _senses_without_examples(self) -> list[int]:
        """Return the described senses for which the user gave no example, and whose word has another sense."""
        inventory = self._inventory
        lacks = inventory.examples.value_lengths().to_numpy() == inventory.model_written_counts
        lacks &= ~inventory.is_other & (inventory.sizes[inventory.sense_group] > 1)
        return [sense for sense in np.flatnonzero(lacks).tolist() if sense_definition(inventory, self._wordnet, sense)]

    def _need(self, sense: int, sample: _CorpusSample) -> float:
        """Score how much examples would help a sense: more if its word is frequent, less if much describes it."""
        inventory = self._inventory
        described = sum(len(part.split()) for part in inventory.definitions(sense))
        has_wordnet_sense = sense in inventory.wordnet_pairs[0]
        return sample.counts[inventory.sense_group[sense]] / (1 + described) / (2 if has_wordnet_sense else 1)

    def _request(self, sense: int, sample: _CorpusSample) -> ExampleRequest:
        inventory = self._inventory
        group = int(inventory.sense_group[sense])
        listed_forms = [form for form, of_group in inventory.exact.with_groups() if of_group == group]
        word = listed_forms[0] if listed_forms else str((inventory.written or inventory.lemma)[group])
        definitions = definitions_of(self._model, group)
        # A passage is in one request only, so that one which gives orders can spoil no other.
        passages = sample.passages[group][sense - inventory.sense_offsets[group] :: inventory.sizes[group]]
        return ExampleRequest(word.replace("_", " "), str(inventory.sense[sense]), definitions, passages)

    def _is_common(self, word: str, sample: _CorpusSample) -> bool:
        """Tell whether a word in lower case is ordinary vocabulary, and so no name or number of one document."""
        wordnet = self._wordnet
        if not word.isalpha():
            return False
        if sample.tokens[word] >= _COMMON_WORD or wordnet.language.words.is_grammatical(word):
            return True
        entries = entries_of_form(self._model.load(LEXICON), word)
        return any(not wordnet.capitalised[sense] for entry in entries for sense in wordnet.senses(entry))

    def _usable(self, sentences: list[str], sense: int, request: ExampleRequest, sample: _CorpusSample) -> list[str]:
        """Keep the sentences that use the sense's word, and that quote neither the corpus nor a secret."""
        if not sentences:
            return []
        text = prepare_texts(sentences, self._run.language)
        starts, groups = self._targets(text)
        uses = starts[groups == self._inventory.sense_group[sense]]
        lengths = np.diff(text.document_offsets)
        kept = [sentences[index] for index in np.unique(text.document[uses]) if lengths[index] >= _MIN_TOKENS]
        is_common = partial(self._is_common, sample=sample)
        kept = [sentence for sentence in kept if not quotes_passage(sentence, request, is_common)]
        return [sentence for sentence in kept if self._llm.endpoint.redacted(sentence) == sentence]

    def write(self, seeded: Collection[int], reporter: Reporter) -> bool:
        """Ask for the examples that are lacking and not yet paid for, except of `seeded` senses. Tell if it asked."""
        covered = covered_senses(self._run.folder)
        lacking = sorted(set(self._senses_without_examples()) - set(seeded))
        if not self._run.shards or covered.issuperset(map(self._names, lacking)):
            return False
        sample = self._sample_corpus()
        needs = {sense: self._need(sense, sample) for sense in lacking}
        neediest = sorted(lacking, key=lambda sense: -needs[sense])[:_MAX_SENSES]
        senses = [sense for sense in neediest if needs[sense] and self._names(sense) not in covered]
        if not senses:
            return False

        requests = [self._request(sense, sample) for sense in senses]
        prompts = list(map(examples_prompt, requests))
        self._llm.preview(function_budget(self._run.settings), len(senses))
        self._llm.show_prompt("The first request for examples:", prompts[0])
        unanswered = []
        with reporter.stage("Asking for examples", len(senses)) as advance:
            for done, (index, completion) in enumerate(self._llm.complete_each(prompts), 1):
                if completion.arrived:
                    sentences = self._usable(read_sentences(completion), senses[index], requests[index], sample)
                    self._store(senses[index], sentences[:EXAMPLES_PER_SENSE])
                else:
                    unanswered.append(completion.detail)
                advance(done)
        if len(unanswered) == len(senses) > 1:
            raise self._llm.outage(unanswered[-1])
        if unanswered:
            reporter.warn(f"no reply came to {amount(len(unanswered), 'request')} for examples: {unanswered[-1]}")
        return True

    def _store(self, sense: int, sentences: list[str]) -> None:
        word, name = self._names(sense)
        rows = [WrittenExample(word, name, sentence, self._llm.name) for sentence in sentences]
        save_written_examples(self._run.folder, word, name, rows)
