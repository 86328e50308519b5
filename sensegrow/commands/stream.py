import contextlib
import dataclasses
import signal
import threading
from collections.abc import Iterator
from typing import Annotated

from typer import Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.commands import options


@contextlib.contextmanager
def _stop_signal() -> Iterator[threading.Event]:
    """An event that the first SIGTERM or Ctrl-C sets; a second interrupts at once."""
    stop = threading.Event()

    def ask(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {each: signal.signal(each, ask) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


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
        from sensegrow.bootstrap.core.settings import Settings, parse_seconds, parse_size
        from sensegrow.bootstrap.run.folder import open_run
        from sensegrow.bootstrap.streaming.tickets import Orders
        from sensegrow.transforms.jobs import stream as job
        from sensegrow.transforms.jobs.stream_intakes import IntakeSchedule
        from sensegrow.transforms.runners.runner import Runner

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
        options.for_a_corpus(options.usable(opened.model(), trust_rules or not no_learn, no_encoder), "auto")
        corpus = Settings(corpus=opened.settings.corpus).updated(given).corpus
        orders = Orders(opened.folder, corpus, min_confidence, trust_rules, not no_encoder)
        done = job.stream(watch, orders, interval, quiet_time, None if no_learn else schedule, runner, stop)
    if json:
        terminal.show_json(dataclasses.asdict(done))
    else:
        files = amount(done.files, "file")
        rows = amount(done.rows, "row")
        intakes = amount(done.intakes, "intake")
        terminal.show(f"Stopped, after {files}, {rows} and {intakes}.")
