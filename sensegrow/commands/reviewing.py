"""The commands that ask about a run's labels: `review` and `audit`."""

import contextlib
import dataclasses
import signal
import sys
import tempfile
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.commands import options
from sensegrow.config import split

if TYPE_CHECKING:
    from sensegrow.api.auditing import TeacherAudit
    from sensegrow.bootstrap.audit.audit import Audit, AuditOptions
    from sensegrow.bootstrap.audit.results import AuditResult
    from sensegrow.bootstrap.run.state import RunState
    from sensegrow.bootstrap.tagging.model import Model
    from sensegrow.pages.review import Workbench

_ANSWERS_IN_REVIEW = 2000  # that `review --audit` offers; a person stops long before

Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="On 127.0.0.1; 0 is any free one.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the address.")]


@contextlib.contextmanager
def _redirecting(url: str) -> Iterator[str]:
    """Yield the address of a private file that redirects to `url`.

    The URL holds a token, and any user of the machine can read the arguments that a browser is given.
    """
    with tempfile.NamedTemporaryFile("w", prefix="sensegrow-review-", suffix=".html") as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Review</a>')
        file.flush()
        yield Path(file.name).as_uri()


def _given_flags(**flags: bool) -> list[str]:
    return [f"--{name.replace('_', '-')}" for name, is_given in flags.items() if is_given]


def _workbench(
    run: str, words: Sequence[str], start_audit: "Callable[[RunState], Audit] | None", trust_rules: bool, offline: bool
) -> "Workbench":
    """Choose the page's questions: those of an audit, or else the most instructive ones."""
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.pages.review import ReviewOptions, Workbench
    from sensegrow.views.tasks import views_of

    views = views_of(open_run(run))
    views.check_word_option("--words", words)
    review_options = ReviewOptions(
        kind=views.review_kind(),
        tagging_model=partial(views.review_model, trust_rules=trust_rules),
        load_tagger=views.review_tagger,
        build_report=views.report,
        words=words,
        start_audit=start_audit,
        grow_flags=_given_flags(trust_rules=trust_rules, offline=offline),
    )
    return Workbench(run, review_options)


def _serve(bench: "Workbench", port: int, no_browser: bool, output: TextIO) -> None:
    """Serve the page until Ctrl-C or SIGTERM. Its address is printed to `output`."""
    from sensegrow.pages.review_server import ReviewServer

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        server = stack.enter_context(ReviewServer(bench, port))
        stack.callback(bench.stop_growing)
        print(f"Open {server.url} to review. Each decision is saved at once; Ctrl-C stops.", file=output, flush=True)
        if output.isatty() and not no_browser:
            webbrowser.open(stack.enter_context(_redirecting(server.url)))
        server.serve_forever()


def _show_saved(bench: "Workbench", run: str) -> None:
    decided = bench.last_view().decided
    if decided:
        terminal.show_line(f"Saved: {amount(decided, 'decision')}. To learn from them: sensegrow grow --out {run}")


def review(
    run: Annotated[str, Argument(metavar="RUN")],
    words: options.SomeWords = None,
    is_audit: Annotated[bool, Option("--audit", help='Judge random rows of labels/: "audit --labels".')] = False,
    port: Port = 0,
    no_browser: NoBrowser = False,
    trust_rules: options.TrustRules = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Correct the most instructive occurrences, or any line of the report, in your browser.

    The next grow takes them as seeds."""
    if is_audit:
        return audit(
            run,
            answers=_ANSWERS_IN_REVIEW,
            labels=True,
            words=words,
            port=port,
            no_browser=no_browser,
            trust_rules=trust_rules,
            offline=offline,
            verbose=verbose,
        )
    with terminal.TerminalReporter(verbose).stage("Choosing occurrences", None):
        bench = _workbench(run, split(words) or (), None, trust_rules, offline)
    _serve(bench, port, no_browser, sys.stdout)
    return _show_saved(bench, run)


def _audited_model(
    run: "RunState", wanted: "AuditOptions", trust_rules: bool, no_encoder: bool, device: str
) -> "Model":
    """Return a run's model as `tag` would use it. Refuse an audit that its task does not allow."""
    from sensegrow.views.tasks import views_of

    views_of(run).check_word_option("--words", wanted.words)
    if wanted.labels:
        return run.model()
    model = options.tagging_model(run.model(), trust_rules, no_encoder, device)
    views_of(run).check_labels_corpus(model)
    return model


def audit(
    run: Annotated[str, Argument(metavar="RUN")],
    teacher: options.TeacherFile = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_concurrency: options.LlmConcurrency = None,
    answers: Annotated[int, Option(metavar="N", help="The size of the sample.")] = 200,
    labels: Annotated[bool, Option("--labels", help="Audit the rows of labels/, as for an export.")] = False,
    words: options.SomeWords = None,
    precision: Annotated[
        float | None, Option(metavar="P", help="Find the lowest confidence at which this precision is certified.")
    ] = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="Also count for each value of this field.")] = None,
    random_seed: Annotated[int, Option(metavar="N", help="Another gives another sample.")] = 0,
    port: Port = 0,
    no_browser: NoBrowser = False,
    trust_rules: options.TrustRules = False,
    no_encoder: options.NoEncoder = False,
    device: options.Device = "auto",
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Measure each sense's precision, recall and true count on a random sample of what tag gives.

    A teacher or an LLM answers, or else you, in your browser."""
    from sensegrow.api.auditing import prepare_teacher_audit, start_audit
    from sensegrow.bootstrap.audit.audit import AuditOptions, Judge
    from sensegrow.bootstrap.run.folder import despite_commits, open_run
    from sensegrow.bootstrap.run.task import task_of
    from sensegrow.rules.llm.teacher import TWO_TEACHERS
    from sensegrow.rules.teachers import Oracle, load_teacher
    from sensegrow.views.audits import show_audit

    if teacher is not None and llm is not None:
        raise InputError(TWO_TEACHERS)
    wanted = AuditOptions(answers, labels, split(words) or (), precision, by, random_seed)
    task = task_of(open_run(run))
    reporter = terminal.TerminalReporter(verbose)
    model_of = partial(_audited_model, wanted=wanted, trust_rules=trust_rules, no_encoder=no_encoder, device=device)

    def show(result: "AuditResult") -> None:
        if json:
            terminal.show_json(dataclasses.asdict(result))
        elif result.answers:
            show_audit(result, run, task, _given_flags(trust_rules=trust_rules, no_encoder=no_encoder))

    def ask(oracle: Oracle) -> "AuditResult":
        def prepare() -> "TeacherAudit":
            state = open_run(run)
            return prepare_teacher_audit(state, model_of(state), wanted, oracle, reporter)

        return despite_commits(run, prepare).result()

    with options.opened_llm(llm, llm_url, llm_concurrency, json) as llm_teacher:
        if llm_teacher:
            llm_teacher.check_server()
            return show(ask(llm_teacher))
    if teacher is not None:
        return show(ask(load_teacher(teacher)))

    def start_for_person(state: "RunState") -> "Audit":
        return start_audit(state, model_of(state), wanted, Judge(), reporter)

    bench = _workbench(run, wanted.words, start_for_person, trust_rules, offline)
    if bench.last_view().left:
        _serve(bench, port, no_browser, sys.stderr if json else sys.stdout)
    show(bench.audit_result())
    return None if json else _show_saved(bench, run)
