"""Check what the user knows (inventory, seeds, rules, aligned text, an encoder) and store it with a model."""

import dataclasses
import json

from bootstrap.encoder.setup import with_meanings, with_network
from bootstrap.evaluation.gold import Gold, read_gold
from bootstrap.inventory.targets import choose_inventory
from bootstrap.machine import cores
from bootstrap.model import Model
from bootstrap.reporter import Reporter
from bootstrap.settings import Settings
from bootstrap.storage import bundles, files
from bootstrap.teaching import resolve_examples
from rules.aligned.align import align
from rules.aligned.lexicon import read_lexicon
from rules.loading import load_tagger, store_rules
from rules.scope import Scope


def store_gold(gold: Gold, folder: str) -> str:
    return bundles.store_file(json.dumps(gold.to_json()).encode(), folder, "gold", "json")


def load_gold(path: str) -> Gold:
    return Gold.from_json(json.loads(files.read(path).to_pybytes()))


def with_knowledge(base: Model, settings: Settings, folder: str, offline: bool, reporter: Reporter) -> Model:
    """WordNet's own model in the folder, with all that the settings name. Its seeds and prior are not refitted."""
    model = dataclasses.replace(base.copied_to(folder), discourse=settings.discourse, run_code=True)
    if not settings.all_words:
        model = model.with_parts(inventory=choose_inventory(base, settings.words, settings.inventory))
    model = dataclasses.replace(model, rules=store_rules(settings.rules, folder))
    finder, wordnet = load_tagger(model, warn=reporter.warn), model.load_wordnet()
    if settings.seeds is not None:
        examples = resolve_examples(
            read_gold(settings.seeds),
            settings.seeds,
            finder.inventory,
            wordnet,
            lambda text: finder.find(finder.read(text)),
            reporter.warn,
        )
        model = model.with_parts(examples=examples, taught=examples.taught(finder.inventory))
    if settings.lexicon is not None:
        scope, (source, target) = Scope(wordnet, finder.inventory), settings.aligned
        alignments = align(
            source, target, read_lexicon(settings.lexicon, scope), finder, scope, settings.corpus.encoding
        )
        model = model.with_parts(alignments=alignments)
    if settings.encoder is not None:
        model = with_meanings(with_network(model, settings.encoder, offline), cores(), reporter.say)
    return model
