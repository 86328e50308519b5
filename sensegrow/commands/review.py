import contextlib
import signal
import sys
import webbrowser
from functools import partial
from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.commands import options
from sensegrow.config import split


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
    from sensegrow.pages.server import ReviewServer
    from sensegrow.pages.workbench import Sitting, Workbench

    options.require_words(open_run(run).traits, "--words", words)
    usable = partial(options.usable, trust_rules=trust_rules, no_encoder=True)
    with terminal.TerminalReporter(verbose).stage("Choosing occurrences", None):
        for_grow = ["--trust-rules"] * trust_rules + ["--offline"] * offline
        bench = Workbench(lambda: Sitting(run, usable, split(words) or (), audit), for_grow)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ReviewServer(bench, port) as server, contextlib.closing(bench), contextlib.suppress(KeyboardInterrupt):
        print(f"Open {server.url} to review. Each decision is saved at once; Ctrl-C stops.", flush=True)
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(server.url)
        server.serve_forever()
    view = bench.sitting.session.view()
    if view.audit and view.audit.judged:
        terminal.show(f"Audit: {view.audit}")
    if view.decided:
        terminal.show(
            terminal.safe(f"Saved: {amount(view.decided, 'decision')}. To learn from them: sensegrow grow --out {run}")
        )
