"""`induce`: begin an intake that clusters, in a new run or in one that `induce` made."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import CorpusOptions, Settings, check_language, option_name
from sensegrow.bootstrap.corpus.languages import guess_language
from sensegrow.bootstrap.corpus.paths import Listing, list_corpus, require_files
from sensegrow.bootstrap.inventory.gold import read_instances
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.knowledge.database import NO_VERSION
from sensegrow.bootstrap.knowledge.placeholder import NoDictionary
from sensegrow.bootstrap.run.folder import RunFolder, open_run, require_empty
from sensegrow.bootstrap.run.manifest import Induction
from sensegrow.bootstrap.run.manifest_file import has_manifest
from sensegrow.bootstrap.run.new_files import find_new_files
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.tagging.cache import bare_model, dictionary_model
from sensegrow.bootstrap.tagging.dictionaries import is_listed
from sensegrow.bootstrap.tagging.encoder_setup import with_network
from sensegrow.bootstrap.tagging.labels import schema
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.induction import stored
from sensegrow.bootstrap.tasks.induction.excerpts import corpus_excerpts
from sensegrow.bootstrap.tasks.induction.targets import choose_targets
from sensegrow.bootstrap.text.foreign import libraries
from sensegrow.bootstrap.text.languages import ENGLISH, PLAIN, language_of_code, plainness, require_readable

from ..runners.runner import Runner
from .driver import finish_intake
from .knowledge import check_marked
from .preparing import digest_corpus, take_in_files
from .warnings import no_text, warn_of, warn_of_ids

# Besides the codes of languages.
_AUTO = "auto"
_OTHER = "other"
_MOST_SENSES = 50
_NO_TARGETS = "give a CORPUS and --words, such as --words java,spark; or --examples FILE"


@dataclass(frozen=True)
class InduceRequest:
    corpus: Sequence[str]
    out: str
    words: tuple[str, ...] = ()
    examples: str | None = None
    senses: int | str | None = None  # "auto" for as many as it finds; None for what the run has
    language: str = "auto"
    settings: dict[str, Any] = field(default_factory=dict)  # those given of `encoder`, `random_seed` and the corpus's
    wordnet: str | None = None
    offline: bool = False

    def __post_init__(self) -> None:
        if not (self.examples or (self.words and self.corpus) or has_manifest(self.out)):
            raise InputError(_NO_TARGETS)
        if self.senses not in (None, _AUTO) and str(self.senses) not in map(str, range(1, _MOST_SENSES + 1)):
            raise InputError(f"--senses {self.senses}: must be from 1 to {_MOST_SENSES}, or {_AUTO}")
        check_language(None if self.language in (_AUTO, _OTHER) else self.language)
        schema(Settings.from_flat(self.settings).corpus.keep)


def _reopen(request: InduceRequest) -> RunFolder | None:
    if not has_manifest(request.out):
        require_empty(request.out)
        return None
    run = open_run(request.out)
    if run.kept is None:
        if run.induction is None:
            run.clear()
        else:  # it begins again, perhaps with other options, and only an encoder's work still holds
            ownership.clear(run.path("work", "read"))
        return None
    run.require_whole()
    if run.induction is None:
        raise InputError(f"--out {request.out} is a run of grow, whose labels would be replaced; choose a new folder")
    kept = run.settings.flat()
    fixed = [each.name for each in dataclasses.fields(CorpusOptions) if each.name != "strict"]
    differing = [option_name(name) for name in fixed if request.settings.get(name, kept[name]) != kept[name]]
    if request.language not in (_AUTO, run.language.code, ENGLISH.code if run.induction.english else _OTHER):
        differing.append("--language")
    if differing:
        raise InputError(f"{request.out} was read with another {differing[0]}; leave it out, or give a new --out")
    run.check(content=True)
    return run


def _language(request: InduceRequest, texts: Callable[[], list[str]]) -> str | None:
    """The code to read the text by; None for the wordnet's, or else English. A guess needs the extra `languages`."""
    if request.language != _AUTO:
        return PLAIN.code if request.language == _OTHER else request.language
    guessed = guess_language(texts())
    if guessed in (ENGLISH.code, None):
        return None
    return guessed if libraries.are_installed() else PLAIN.code


def _begin(request: InduceRequest, listing: Listing, gold: Gold | None, runner: Runner) -> tuple[RunFolder, Model]:
    settings = Settings.from_flat(request.settings | {"rounds": 1, "min_confidence": 0.0, "discourse": False})
    code = _language(
        request, lambda: [*corpus_excerpts(listing.files, settings.corpus), *(gold.documents if gold else ())]
    )
    # English WordNet is passed over for another language: a user may name it for every command.
    if code in (None, ENGLISH.code) or (code != PLAIN.code and is_listed(request.wordnet)):
        dictionary = dictionary_model(request.wordnet, request.offline, runner.reporter.say, code)
        language = dictionary.load_wordnet().language
        version = dictionary.load_wordnet().version
    else:
        dictionary = None
        language = language_of_code(code)
        version = NO_VERSION
        require_readable(language)
    if note := plainness(language):
        runner.reporter.warn(note)
    induction = Induction(english=language is ENGLISH)
    folder = files.absolute(request.out)
    run = RunFolder(settings, version, induction=induction, language_name=language.name, folder=folder)
    run.commit()
    if dictionary is None:
        runner.reporter.say("The text is not English, so WordNet is not used")
        return run, bare_model(NoDictionary(language.name), run.path("models"))
    return run, dataclasses.replace(dictionary, inventory="", seeds="", prior="").copied_to(run.path("models"))


def _take_in(
    run: RunFolder, model: Model, request: InduceRequest, listing: Listing, gold: Gold | None, runner: Runner
) -> None:
    assert run.induction is not None
    before = run.induction, dict(run.stored), run.settings.random_seed
    replaced_by_id = run.settings.replace_by_id
    own = run.induction
    senses = own.senses if request.senses is None else None if request.senses == _AUTO else int(request.senses)
    run.induction = Induction(request.words or own.words, request.examples or own.examples, senses, own.english)
    gold = gold or stored.load_examples(run)
    if not (gold or run.induction.words):
        raise InputError(_NO_TARGETS)
    targets = choose_targets(run.induction.words, gold, model)
    words = tuple(dict.fromkeys(target.lemma for target in targets))
    run.settings = Settings.from_flat(run.settings.flat() | {"strict": False, "words": words} | request.settings)
    if gold is not None:
        run.stored[stored.EXAMPLES] = bundles.store_file(msgspec.json.encode(gold), model.folder, "examples", "json")
    if "encoder" in request.settings:
        run.stored[stored.NETWORK] = with_network(
            dataclasses.replace(model, device=runner.device), request.settings["encoder"], request.offline
        ).network
    news = find_new_files(listing, run, lambda corpus: digest_corpus(corpus, run, runner))
    news.counts.stop_if(run.settings.corpus.strict)
    if run.kept and not news.new and before == (run.induction, run.stored, run.settings.random_seed):
        for warning in news.counts.warnings:
            runner.reporter.warn(warning)
        if run.settings.replace_by_id != replaced_by_id:
            run.commit()
        return run.sweep()
    intake = run.new_intake()
    of_examples = check_marked(run, request.examples, model, runner.reporter)
    intake.read, new = take_in_files(run, news, runner)
    warn_of(intake.read, run.settings.corpus, runner.reporter)
    warn_of_ids(run, runner.reporter)
    if not (run.shards or gold):
        raise no_text(intake.read)
    intake.read = of_examples + intake.read
    run.set_pending(model, new, list(range(len(targets))), intake.read.replaced_documents > 0, 0)
    finish_intake(run, runner)


def induce_run(request: InduceRequest, runner: Runner) -> RunFolder:
    runner.check_job([request.out, *request.corpus])
    gold = read_instances(request.examples) if request.examples else None
    listing = list_corpus(request.corpus, [request.out, *filter(None, [request.examples])])
    if request.corpus:
        require_files(listing, request.corpus)
    with sole_writer(request.out):
        if run := _reopen(request):
            run.publish()
            finish_intake(run, runner)
        run, model = (run, run.model()) if run else _begin(request, listing, gold, runner)
        try:
            _take_in(run, model, request, listing, gold, runner)
        except InputError:
            run.clear() if run.kept is None else open_run(run.folder).sweep()
            raise
    return run
