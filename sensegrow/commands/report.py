from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.commands import options
from sensegrow.config import split


def report(
    run: Annotated[str, Argument(metavar="RUN")],
    out: Annotated[str | None, Option(metavar="FILE.html", help="[default: RUN/report.html]")] = None,
    gold: Annotated[
        str | None, Option("--gold", metavar="GOLD", help="Labelled examples to score on. [default: the run's --dev]")
    ] = None,
    keys: options.Keys = None,
    words: options.SomeWords = None,
    trust_rules: options.TrustRules = False,
    no_encoder: options.NoEncoder = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Write one HTML file that shows a run's labels, and where they are weak."""
    from sensegrow.bootstrap.core.reporter import UnusedInput
    from sensegrow.bootstrap.inventory.gold import read_gold
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.run.task import task_of
    from sensegrow.bootstrap.storage import files
    from sensegrow.bootstrap.storage.ownership import is_report
    from sensegrow.pages.report import class_report, word_report

    if out is not None and not out.lower().endswith((".html", ".htm")):
        raise InputError(f"--out {out}: give a name that ends in .html")
    if keys is not None and gold is None:
        raise InputError("--keys goes with --gold")
    opened = open_run(run)
    reporter = terminal.TerminalReporter(verbose)
    path = out or files.join(run, "report.html")
    if files.entry(path).size and not is_report(path):
        raise InputError(f"{path} is not sensegrow's report, and would be replaced; move it, or give another --out")
    options.require_words(task_of(opened), "--words" if words else "--keys", words or keys)
    model = options.usable(opened.model(), trust_rules, no_encoder)
    with reporter.stage("Writing the report", None):
        if task_of(opened).labels_texts:
            class_report(opened, model, gold, reporter).write(path)
        else:
            labelled = read_gold(gold, keys, UnusedInput(reporter.warn)) if gold else None
            word_report(opened, model, split(words) or (), labelled, reporter).write(path)
    terminal.show(terminal.safe(f"The report is {path} ({max(files.entry(path).size / 1e6, 0.1):.1f} MB)"))
