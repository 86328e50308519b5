import contextlib
import signal
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.commands import options
from sensegrow.config import split


@contextlib.contextmanager
def _redirecting(url: str) -> Iterator[str]:
    """The address of a private file that leads to `url`. Any user can read the arguments that a browser is given."""
    with tempfile.NamedTemporaryFile("w", prefix="sensegrow-review-", suffix=".html") as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Review</a>')
        file.flush()
        yield Path(file.name).as_uri()


def review(
    run: Annotated[str, Argument(metavar="RUN")],
    words: options.SomeWords = None,
    audit: Annotated[bool, Option("--audit", help="Judge random rows, for the precision of labels/.")] = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="On 127.0.0.1; 0 is any free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    trust_rules: options.TrustRules = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Correct the most instructive occurrences, or any line of the report, in your browser.

    The next grow takes them as seeds."""
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.run.task import task_of
    from sensegrow.pages.server import ReviewServer
    from sensegrow.pages.workbench import ReviewOptions, Workbench

    options.require_words(task_of(open_run(run)), "--words", words)
    usable = partial(options.usable, trust_rules=trust_rules, no_encoder=True)
    with terminal.TerminalReporter(verbose).stage("Choosing occurrences", None):
        for_grow = ["--trust-rules"] * trust_rules + ["--offline"] * offline
        bench = Workbench(run, ReviewOptions(usable, split(words) or (), audit, for_grow))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        server = stack.enter_context(ReviewServer(bench, port))
        stack.callback(bench.stop_growing)
        print(f"Open {server.url} to review. Each decision is saved at once; Ctrl-C stops.", flush=True)
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(stack.enter_context(_redirecting(server.url)))
        server.serve_forever()
    view = bench.last_view()
    if view.audit and view.audit.judged:
        terminal.show(f"Audit: {view.audit}")
    if view.decided:
        terminal.show(
            terminal.safe(f"Saved: {amount(view.decided, 'decision')}. To learn from them: sensegrow grow --out {run}")
        )
