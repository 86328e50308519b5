import contextlib
import signal
import sys
import webbrowser
from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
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
    """Correct the most instructive occurrences in your browser. The next grow takes them as seeds."""
    from sensegrow.bootstrap.review.session import Session
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.pages.server import ReviewServer
    from sensegrow.rules import load_tagger

    opened = open_run(run)
    options.require_words(opened.traits, "--words", words)
    tagger = (
        None
        if opened.traits.labels_texts
        else load_tagger(options.usable(opened.model(), trust_rules, no_encoder=True))
    )
    with terminal.TerminalReporter(verbose).stage("Choosing occurrences", None):
        session = Session(opened, tagger, split(words) or (), audit)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ReviewServer(session, port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"Open {server.url} to review. Each decision is saved at once; Ctrl-C stops.", flush=True)
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(server.url)
        server.serve_forever()
    view = session.view()
    if view.audit and view.audit.judged:
        terminal.show(f"Audit: {view.audit}")
    if view.decided:
        terminal.show(
            terminal.safe(f"{view.decided:,} decisions are saved. To learn from them: sensegrow grow --out {run}")
        )
