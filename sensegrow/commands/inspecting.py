"""The commands that look into a run: `status`, `rules` and `report`."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.commands import options
from sensegrow.config import split

if TYPE_CHECKING:
    from sensegrow.bootstrap.run.state import RunState


def _steps_left(run: "RunState") -> list[str]:
    if run.pending is None:
        return []
    from sensegrow.transforms.jobs.driver import steps_left  # imports Beam, which is slow

    return steps_left(run)


def _streamed_counts(run: "RunState") -> dict[str, int]:
    from sensegrow.bootstrap.streaming.arrivals import Arrivals

    learned = {file.sha256 for file in run.inputs}
    arrivals = [arrival for arrival in Arrivals(run.folder).by_digest.values() if not arrival.replaced]
    return {
        "files": sum(arrival.rows is not None for arrival in arrivals),
        "rows": sum(arrival.rows or 0 for arrival in arrivals),
        "unreadable_places": sum(arrival.lost for arrival in arrivals),
        "files_not_yet_labelled": sum(arrival.rows is None for arrival in arrivals),
        "files_not_learned_from": sum(arrival.sha256 not in learned for arrival in arrivals),
    }


def status(
    run: Annotated[str, Argument(metavar="RUN")],
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Show what a run read, skipped and admitted, how it is set, and what its last rounds did."""
    from sensegrow.bootstrap.audit.results import Precision, audits_of
    from sensegrow.bootstrap.inventory.verdicts import read_verdicts
    from sensegrow.bootstrap.run.folder import check_files, manifest_values, open_run
    from sensegrow.views import summary

    opened = open_run(run)
    check_files(opened)
    streamed = _streamed_counts(opened)
    verdicts = read_verdicts(opened.folder)
    audits = audits_of(opened, verdicts)
    if json:
        of_all_labels = (audit for audit in audits if audit.current and audit.labels and not audit.words)
        precision = next((audit.precision for audit in of_all_labels), Precision.of([], []))
        reviewed = {
            "decisions": len(verdicts),
            "audit": dataclasses.asdict(precision),
            "audits": list(map(dataclasses.asdict, audits)),
        }
        terminal.show_json(
            {
                "rows": opened.published_rows,
                "streamed": streamed,
                "reviewed": reviewed,
                "steps_left": _steps_left(opened),
            }
            | manifest_values(opened)
        )
        return
    activity = {
        "steps left": ", ".join(_steps_left(opened)),
        "streamed": summary.counted(**streamed),
        "reviewed": summary.counted(decisions=len(verdicts)),
    }
    summary.show_status(opened, run, activity, list(map(str, audits)))


def rules(
    run: Annotated[str, Argument(metavar="RUN")],
    gold: Annotated[
        str | None, Option("--gold", metavar="GOLD", help="Labelled examples, for each rule's precision.")
    ] = None,
    keys: options.Keys = None,
    word: Annotated[
        str | None, Option("--word", metavar="WORD", help="Show the decision list learned for this word.")
    ] = None,
    trust_rules: options.TrustRules = False,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Show each rule's weight, reliability, coverage, overlap, conflict and precision, with examples."""
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.rules.reports import analyse_rules
    from sensegrow.views import results
    from sensegrow.views.tasks import views_of

    opened = open_run(run)
    views = views_of(opened)
    if (gold is None and keys is not None) or (gold is not None and word is not None):
        raise InputError("give either --gold, with its --keys if it is XML, or --word")
    views.check_word_option("--word" if word else "--keys", word or keys)
    if word is not None:
        for name, entries in results.decision_lists(opened, word).items():
            if json:
                terminal.show_json({"word": name, "collocations": [dataclasses.asdict(entry) for entry in entries]})
            else:
                results.show_decision_list(name, entries)
        return
    views.check_has_rules(opened, run)
    answers = None if gold is None else views.answer_gold(opened.model(), gold, keys, trust_rules)
    reports = analyse_rules(opened.findings, answers)
    if json:
        terminal.show_json(
            {
                "round": opened.findings.round,
                "occurrences": opened.findings.occurrences,
                "rules": [dataclasses.asdict(report) for report in reports],
            }
        )
    else:
        results.show_rules(reports, opened)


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
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.storage import files
    from sensegrow.bootstrap.storage.ownership import is_report
    from sensegrow.pages.report import ReportOptions
    from sensegrow.views.tasks import views_of

    if out is not None and not out.lower().endswith((".html", ".htm")):
        raise InputError(f"--out {out}: give a name that ends in .html")
    if keys is not None and gold is None:
        raise InputError("--keys goes with --gold")
    opened = open_run(run)
    views = views_of(opened)
    reporter = terminal.TerminalReporter(verbose)
    path = out or files.join(run, "report.html")
    if files.entry(path).size and not is_report(path):
        raise InputError(f"{path} is not sensegrow's report, and would be replaced; move it, or give another --out")
    views.check_word_option("--words" if words else "--keys", words or keys)
    model = options.tagging_model(opened.model(), trust_rules, no_encoder)
    with reporter.stage("Writing the report", None):
        page = views.report(opened, model, ReportOptions(split(words) or (), gold, keys), reporter)
        files.write(path, page.html().encode())
    terminal.show_line(f"The report is {path} ({max(files.entry(path).size / 1e6, 0.1):.1f} MB)")
