"""The commands that apply a model or look into it: `tag`, `stream` and `senses`."""

import contextlib
import dataclasses
import signal
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.core.settings import Overrides, Settings, parse_seconds, parse_size
from sensegrow.commands import options

if TYPE_CHECKING:
    from sensegrow.bootstrap.tagging.model import Model


def tag(
    context: Context,
    corpus: Annotated[list[str] | None, Argument(metavar="[CORPUS]...", help="Files, folders or globs.")] = None,
    text: Annotated[str | None, Option("--text", metavar="TEXT", help="Label this text, and print the result.")] = None,
    out: Annotated[
        str | None,
        Option(metavar="PATH", help="A folder for a corpus's rows, or a file such as tags.csv. A rerun replaces them."),
    ] = None,
    run: options.RunFolder = None,
    min_confidence: options.Floor = 0.0,
    explain: Annotated[
        bool, Option("--explain", help="With --text: show the words, rules and prior behind each decision.")
    ] = False,
    trust_rules: options.TrustRules = False,
    no_encoder: options.NoEncoder = False,
    device: options.Device = "auto",
    json: options.Json = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Label every occurrence in a text or a corpus.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.run.folder import despite_commits, open_run
    from sensegrow.bootstrap.run.task import task_named, task_of
    from sensegrow.views.tasks import views_of

    if (text is None) == (not corpus) or (text is None) == (out is None):
        raise InputError('give either --text "...", or a corpus and --out DIR')
    if explain and text is None:
        raise InputError('--explain goes with --text "..."; give it the passage that you wonder about')
    reading = options.reading(documents, text_field, id_field, keep, encoding, strict)
    settings = Settings(min_confidence=min_confidence).updated(reading)

    def load_model() -> "Model":
        model = options.tagging_model(options.open_model(run, wordnet, offline), trust_rules, no_encoder, device)
        views_of(model).check_word_option("--explain", explain)
        views_of(model).check_labels_corpus(model)
        return dataclasses.replace(model, corpus_documents=settings.corpus.documents)

    if text is not None:

        def show_text() -> None:
            model = load_model()
            views = views_of(model)
            rows = views.tag_text(model, text, min_confidence, explain)
            if json:
                for row in rows:
                    terminal.show_json(row)
            else:
                views.show_tags(model, rows)

        despite_commits(run, show_text)
    elif corpus and out:
        from sensegrow.commands.table_files import gathered_into, names_a_file
        from sensegrow.transforms.jobs import tag as job
        from sensegrow.transforms.runners.runner import Runner
        from sensegrow.views.summary import show_left_out

        runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose))
        if runner.is_dry:
            return options.show_dry_run("tag", corpus, out, settings, runner)
        runner.check_paths([out, *corpus])

        def tag_corpus(folder: str) -> job.Tagged:
            model = load_model()
            views_of(model).announce_tagging(model, runner.reporter)
            return job.tag(corpus, folder, model, settings, runner, exclude=[run] if run else [])

        is_file = names_a_file(out)
        with gathered_into(out, corpus, run) if is_file else contextlib.nullcontext(out) as folder:
            result = despite_commits(run, lambda: tag_corpus(folder))
        if json:
            terminal.show_json(
                {
                    "rows": result.rows,
                    "documents": result.read.documents,
                    "lost": result.read.lost,
                    "rule_errors": result.rule_errors,
                }
            )
        else:
            task = task_of(open_run(run)) if run else task_named("senses")
            noun = "row" if task.multi_label else task.item_noun
            place = out if is_file else f"{out.rstrip('/')}/labels"
            terminal.show(f"{place} has {amount(result.rows, noun)} from {amount(result.read.documents, 'document')}")
            show_left_out(result.read)


@contextlib.contextmanager
def _stop_signal() -> Iterator[threading.Event]:
    """Yield an event that the first SIGTERM or Ctrl-C sets. A second one interrupts at once."""
    stop = threading.Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    previous = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def stream(
    context: Context,
    watch: Annotated[str, Option(metavar="DIR", help="The folder that files arrive in.")],
    run: Annotated[str, Option("--run", metavar="RUN", help="The run that labels them, and learns from them.")],
    poll: Annotated[str, Option(metavar="TIME", help="Between two looks at the folder.")] = "1s",
    settle: Annotated[
        str, Option(metavar="TIME", help="How long a file must stay unchanged; at least one poll.")
    ] = "0s",
    learn_after: Annotated[str, Option(metavar="SIZE", help="Learn once this much new text is waiting,")] = "50MB",
    learn_every: Annotated[str, Option(metavar="TIME", help="or once any has waited this long.")] = "1h",
    no_learn: Annotated[bool, Option("--no-learn", help="Only label.")] = False,
    min_confidence: options.Floor = 0.0,
    trust_rules: options.TrustRules = False,
    no_encoder: options.NoEncoder = False,
    json: options.Json = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Label files as they arrive, into RUN/tagged, and keep learning from them. SIGTERM or Ctrl-C stops it.

    Files are read as the run reads them, unless options say otherwise. Beam's own options are accepted too.
    """
    with _stop_signal() as stop:
        from sensegrow.bootstrap.run.folder import open_run
        from sensegrow.bootstrap.streaming.tickets import StreamSettings
        from sensegrow.transforms.jobs import stream as job
        from sensegrow.transforms.jobs.stream_intake import IntakeSchedule
        from sensegrow.transforms.runners.runner import Runner
        from sensegrow.views.tasks import views_of

        reading = options.reading(documents, text_field, id_field, keep, encoding, strict)
        given = Overrides(strict=False, min_confidence=min_confidence) | reading
        schedule = IntakeSchedule(parse_size("learn_after", learn_after), parse_seconds("learn_every", learn_every))
        interval = parse_seconds("poll", poll)
        quiet_time = parse_seconds("settle", settle)
        if not interval:
            raise InputError(f"--poll {poll}: must be more than 0")
        runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose))
        if runner.is_dry:
            return options.show_dry_run("stream", [run], run, Settings().updated(given), runner)
        runner.check_paths([run])
        opened = open_run(run)
        model = options.tagging_model(opened.model(), trust_rules or not no_learn, no_encoder)
        views_of(model).check_labels_corpus(model)
        corpus = Settings(corpus=opened.settings.corpus).updated(given).corpus
        orders = StreamSettings(opened.folder, corpus, min_confidence, trust_rules, not no_encoder)
        done = job.stream(watch, orders, interval, quiet_time, None if no_learn else schedule, runner, stop)
    if json:
        terminal.show_json(dataclasses.asdict(done))
    else:
        files = amount(done.files, "file")
        rows = amount(done.rows, "row")
        intakes = amount(done.intakes, "intake")
        terminal.show(f"Stopped, after {files}, {rows} and {intakes}.")


if TYPE_CHECKING:
    from sensegrow.bootstrap.knowledge.database import KnowledgeBase


def _sense_row(wordnet: "KnowledgeBase", sense: int) -> dict[str, Any]:
    from sensegrow.bootstrap.core.parts_of_speech import POS

    entry = wordnet.sense_entry[sense]
    synset = wordnet.synset[sense]
    return {
        "lemma": str(wordnet.lemma[entry]),
        "pos": POS[wordnet.pos[entry]],
        "sense": str(wordnet.key[sense]),
        "synset": str(wordnet.name[synset]),
        "count": int(wordnet.count[sense]),
        "definition": str(wordnet.definition[synset]),
        "examples": wordnet.examples[synset].as_py(),
    }


def senses(
    word: Annotated[str, Argument(metavar="WORD", help='Such as bank, bank.n or "take off".')],
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """List a word's WordNet senses and their keys."""
    from sensegrow.bootstrap.evidence.model_parts import LEXICON, WORDNET
    from sensegrow.bootstrap.tagging.targets import lemma_entries

    model = options.open_model(None, wordnet, offline)
    database = model.load(WORDNET)
    rows = [
        _sense_row(database, sense)
        for entry in lemma_entries(database, model.load(LEXICON), word)
        for sense in database.senses(entry)
    ]
    if json:
        for row in rows:
            terminal.show_json(row)
        return
    for row in rows:
        terminal.show(f"{row['sense']}  {row['synset']}  count {row['count']}")
        terminal.show("    " + row["definition"] + "".join(f'; "{example}"' for example in row["examples"][:2]))
