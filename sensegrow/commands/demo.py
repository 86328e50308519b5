import contextlib
import tempfile
from collections import defaultdict
from importlib import resources
from typing import Annotated

from typer import Option

from sensegrow import terminal
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.commands import options

# So small a corpus would be used up in one round by the usual 200.
_TOP_K = 4


def _show_labels(folder: str) -> None:
    """Show the row of middling confidence of each sense."""
    from sensegrow.bootstrap.corpus.tables import read_table

    by_sense = defaultdict(list)
    for row in sorted((row.cells for row in read_table(folder)), key=lambda row: (row["confidence"], row["id"])):
        by_sense[row["lemma"], row["sense"]].append(row)
    typical = (rows[len(rows) // 2] for _, rows in sorted(by_sense.items()))
    cells = (
        [row["sense"], f"{row['confidence']:.2f}", terminal.in_context(row["text"], row["start"], row["end"], 24)]
        for row in typical
    )
    terminal.show_table(["sense", "confidence", "occurrence"], cells)


def demo(
    out: Annotated[str | None, Option(metavar="RUN", help="Keep the run here. [default: a temporary folder]")] = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Grow labels on a small built-in corpus, and show them."""
    from sensegrow import summary
    from sensegrow.bootstrap.storage import files
    from sensegrow.pages.report import word_report
    from sensegrow.transforms.jobs.grow import grow
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.senses import SenseWorkflow

    with contextlib.ExitStack() as stack:
        data = stack.enter_context(resources.as_file(resources.files("sensegrow") / "demo_data"))
        folder = out or stack.enter_context(tempfile.TemporaryDirectory(prefix="sensegrow-demo-"))
        settings = Overrides(inventory=str(data / "inventory.csv"), top_k=_TOP_K)
        terminal.show("Growing labels for five ambiguous words, from definitions and unlabelled, model-written text.\n")
        request = Request([str(data / "corpus.jsonl")], folder, settings, wordnet, offline)
        outcome = grow(request, SenseWorkflow(), Runner(reporter=terminal.TerminalReporter(verbose)))
        summary.show_growth(outcome.run, outcome.intakes, folder)
        terminal.show("\nA typical row of each sense:\n")
        _show_labels(files.join(folder, "labels"))
        # The run may be temporary, and the report is to outlast it.
        report = files.join(out or tempfile.mkdtemp(prefix="sensegrow-report-"), "report.html")
        word_report(outcome.run, outcome.run.model(), (), None, terminal.TerminalReporter(verbose)).write(report)
    terminal.show()
    terminal.show(terminal.safe(f"Open the report in a browser: {report}"))
    if out is None:
        terminal.show("The run's folder was temporary. To keep it: sensegrow demo --out demo-run")
    else:
        terminal.show(f'Try: sensegrow tag --run {out} --text "A crane lifted the steel beams."')
    terminal.show("On your own text: sensegrow grow CORPUS --out run")
