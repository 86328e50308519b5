import contextlib
import tempfile
from importlib import resources
from typing import Annotated

from typer import Option

from sensegrow import terminal
from sensegrow.commands import options

# So small a corpus would be used up in one round by the usual 200.
_TOP_K = 4


def _show_labels(folder: str) -> None:
    """The hardest row of each sense: the least confident of its last round."""
    from bootstrap.storage.tables import read_table

    rows = sorted(
        (row.cells for row in read_table(folder)),
        key=lambda row: (row["lemma"], row["sense"], row["round"], -row["confidence"]),
    )
    last = {(row["lemma"], row["sense"]): row for row in rows}
    cells = (
        [
            row["sense"],
            f"{row['confidence']:.2f}",
            terminal.in_context(row["text"], row["start"], row["end"], 24),
        ]
        for row in last.values()
    )
    terminal.show_table(["sense", "confidence", "occurrence"], cells)


def demo(
    out: Annotated[str | None, Option(metavar="RUN", help="Keep the run here. [default: a temporary folder]")] = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Grow labels on a small built-in corpus, and show them."""
    from bootstrap.storage import files
    from sensegrow.growing import Request, grow_run
    from transforms.runner import Runner

    with contextlib.ExitStack() as stack:
        data = stack.enter_context(resources.as_file(resources.files("sensegrow") / "demo_data"))
        folder = out or stack.enter_context(tempfile.TemporaryDirectory(prefix="sensegrow-demo-"))
        settings = {"inventory": str(data / "inventory.csv"), "top_k": _TOP_K}
        terminal.show("Growing labels for five ambiguous words, from definitions and unlabelled, model-written text.\n")
        request = Request([str(data / "corpus.jsonl")], folder, settings, wordnet, offline)
        grow_run(request, Runner(reporter=terminal.TerminalReporter()))
        terminal.show("\nThe last row admitted for each sense:\n")
        _show_labels(files.join(folder, "labels"))
    terminal.show()
    if out is None:
        terminal.show("That folder was temporary. To keep it: sensegrow demo --out demo-run")
    else:
        terminal.show(f'Try: sensegrow tag --run {out} --text "A crane lifted the steel beams."')
    terminal.show("On your own text: sensegrow grow CORPUS --out run")
