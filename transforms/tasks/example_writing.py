"""Ask an LLM for example sentences of the user's senses that have none, and store them as they arrive."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, SEED_INDEX, WORDNET
from sensegrow.bootstrap.inventory.examples import ExampleOrigin
from sensegrow.bootstrap.inventory.occurrences import Occurrences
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
from sensegrow.rules.llm.teacher import LlmTeacher
from sensegrow.rules.questions import definitions_of

_MAX_SENSES = 100
_SAMPLED_SHARDS = 8
_PASSAGES = 4  # in a prompt
_CONTEXT = 15  # tokens on each side of a passage's target word
_MIN_TOKENS = 3  # of an example
_COMMON_WORD = 20  # occurrences in lower case, from which a word of the corpus says nothing of any one document


@dataclass
class _CorpusSample:
    """What a few of the run's shards show of each word of the inventory, by the word's index."""

    counts: Counter[int] = field(default_factory=Counter)
    passages: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    tokens: Counter[str] = field(default_factory=Counter)  # as they are written

    def add(self, text: Prepared, occurrences: Occurrences) -> None:
        self.counts.update(occurrences.group.tolist())
        spellings = text.tokens.spellings.to_pylist()
        self.tokens.update(dict(zip(spellings, np.bincount(text.tokens.type).tolist(), strict=False)))
        for index in np.argsort(text.dedup_keys(occurrences.start), kind="stable").tolist():
            passages = self.passages[int(occurrences.group[index])]
            if len(passages) < _PASSAGES:
                passages.append(_passage(text, int(occurrences.start[index])))


def _passage(text: Prepared, token: int) -> str:
    """Return the part of its sentence that is near a token."""
    sentence = text.sentence[token]
    first = max(text.sentence_offsets[sentence], token - _CONTEXT)
    last = min(text.sentence_offsets[sentence + 1] - 1, token + _CONTEXT)
    return text.data[text.tokens.start[first] : text.tokens.end[last]].tobytes().decode(errors="replace")


def _sample_corpus(run: RunState, finder: Tagger) -> _CorpusSample:
    sample = _CorpusSample()
    stride = (len(run.shards) - 1) // _SAMPLED_SHARDS + 1
    for shard in run.shards[::stride]:
        text = read_prepared(run.shard_path(shard))
        sample.add(text, finder.find(finder.read(text)))
    return sample


class ExampleWriter:
    """Chooses the senses that most need examples, and has an LLM write them."""

    def __init__(self, run: RunState, model: Model, llm: LlmTeacher) -> None:
        self._run = run
        self._model = model
        self._llm = llm
        self._inventory = model.load(INVENTORY)
        self._wordnet = model.load(WORDNET)
        self._finder = model.without_encoder().without(SEED_INDEX).load_tagger()

    def _names(self, sense: int) -> tuple[str, str]:
        return self._inventory.name(self._inventory.sense_group[sense]), str(self._inventory.sense[sense])

    def _senses_without_examples(self) -> list[int]:
        """Return the senses for which the user gave no example and no seed, and whose word has another sense."""
        inventory = self._inventory
        lacks = inventory.examples.value_lengths().to_numpy() == inventory.model_written_counts
        lacks &= ~inventory.is_other & (inventory.sizes[inventory.sense_group] > 1)
        if seeds := self._model.get(SEED_INDEX):
            lacks[seeds.sense[seeds.origins == ExampleOrigin.SEED]] = False
        return np.flatnonzero(lacks).tolist()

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
        return ExampleRequest(word.replace("_", " "), str(inventory.sense[sense]), definitions, sample.passages[group])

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
        text = prepare_texts(sentences, self._finder.language)
        occurrences = self._finder.find(self._finder.read(text))
        uses = occurrences.start[occurrences.group == self._inventory.sense_group[sense]]
        lengths = np.diff(text.document_offsets)
        kept = [sentences[index] for index in np.unique(text.document[uses]) if lengths[index] >= _MIN_TOKENS]
        is_common = partial(self._is_common, sample=sample)
        kept = [sentence for sentence in kept if not quotes_passage(sentence, request, is_common)]
        return [sentence for sentence in kept if self._llm.endpoint.redacted(sentence) == sentence]

    def write(self, reporter: Reporter) -> bool:
        """Ask for the examples that are lacking and not yet paid for. Tell whether any call was made."""
        covered = covered_senses(self._run.folder)
        lacking = self._senses_without_examples()
        if not self._run.shards or covered.issuperset(map(self._names, lacking)):
            return False
        sample = _sample_corpus(self._run, self._finder)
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
            reporter.warn(f"no reply came for the examples of {amount(len(unanswered), 'sense')}: {unanswered[-1]}")
        return True

    def _store(self, sense: int, sentences: list[str]) -> None:
        word, name = self._names(sense)
        rows = [WrittenExample(word, name, sentence, self._llm.name) for sentence in sentences]
        save_written_examples(self._run.folder, word, name, rows)
