import dataclasses
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from sensegrow import terminal
from sensegrow.commands import options

if TYPE_CHECKING:
    from sensegrow.bootstrap.run.state import RunState

_WARNINGS_SHOWN = 10


def _steps_left(run: "RunState") -> list[str]:
    if run.pending is None:
        return []
    from sensegrow.transforms.jobs.driver import steps_left  # imports Beam, which is slow

    return steps_left(run)


def status(
    run: Annotated[str, Argument(metavar="RUN")],
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Show what a run read, skipped and admitted, how it is set, and what its last rounds did."""
    from sensegrow import summary
    from sensegrow.bootstrap.inventory.verdicts import read_verdicts
    from sensegrow.bootstrap.review import audit
    from sensegrow.bootstrap.run.folder import check_files, manifest_values, open_run
    from sensegrow.bootstrap.run.task import task_of
    from sensegrow.bootstrap.streaming.arrivals import Arrivals

    opened = open_run(run)
    check_files(opened)
    learned = {each.sha256 for each in opened.inputs}
    arrived = [each for each in Arrivals(opened.folder).by_digest.values() if not each.replaced]
    streamed = {
        "files": sum(each.rows is not None for each in arrived),
        "rows": sum(each.rows or 0 for each in arrived),
        "unreadable_places": sum(each.lost for each in arrived),
        "files_not_yet_labelled": sum(each.rows is None for each in arrived),
        "files_not_learned_from": sum(each.sha256 not in learned for each in arrived),
    }
    verdicts = read_verdicts(opened.folder)
    precision = audit.precision(verdicts, audit.audit_name(opened))
    audits = audit.audits_of(opened, verdicts)
    if json:
        reviewed = {
            "decisions": len(verdicts),
            "audit": dataclasses.asdict(precision),
            "audits": list(map(dataclasses.asdict, audits)),
        }
        terminal.show_json(
            {
                "rows": summary.rows(opened),
                "streamed": streamed,
                "reviewed": reviewed,
                "steps_left": _steps_left(opened),
            }
            | manifest_values(opened)
        )
        return
    settings = opened.settings
    read = opened.read
    intakes = opened.intakes
    origins = opened.published.figures.origins if opened.published else {}
    seen = dataclasses.replace(read, known_files=len(opened.inputs) - len({each.sha256 for each in opened.inputs}))
    lines = {
        "intakes": f"{len(intakes):,}, the last at {intakes[-1].started}" if intakes else "",
        "steps left": ", ".join(_steps_left(opened)),
        "read": summary.read_line(read),
        "skipped": summary.skipped_line(seen),
        "removed": summary.counted(
            replaced_documents=read.replaced_documents, forgotten_files=sum(len(intake.forgotten) for intake in intakes)
        ),
        "rows": summary.counted(
            admitted=sum(intake.admitted for intake in intakes), dropped=sum(intake.dropped for intake in intakes)
        ),
        "streamed": summary.counted(**streamed),
        "reviewed": summary.counted(decisions=len(verdicts)),
        "decided by": ", ".join(f"{origin} {count:,}" for origin, count in origins.items()),
        "prepared": f"{sum(shard.size for shard in opened.shards) / 1e6:,.1f} MB"
        + (f", of at most {settings.max_prepared}" if settings.max_prepared else ""),
        "senses": task_of(opened).describe(opened).source,
        "words": "every ambiguous word" if settings.all_words else ", ".join(settings.words) or "the inventory's",
        "method": f"{settings.chosen_model}, prior {settings.chosen_prior}, top {settings.top_k} a round, "
        f"confidence from {settings.min_confidence}"
        + (", by rank" if settings.by_rank else "")
        + ("" if settings.discourse else ", no discourse"),
        "ids": "a record replaces the earlier ones with its id" if settings.replace_by_id else "",
        "seeds": settings.seeds,
        "rules": ", ".join(settings.rules),
        "aligned": " and ".join(settings.aligned),
        "encoder": settings.encoder,
        "teacher": settings.teacher,
        "taught": next(filter(None, map(summary.teaching_line, reversed(intakes))), ""),
    }
    if not task_of(opened).growable:
        lines |= {"senses": "induced; see inventory.csv", "method": "clustering"}
    if own := opened.classifying:
        floor = f"confidence from {settings.min_confidence}" + ", by rank" * settings.by_rank
        lines |= {"senses": "", "words": "", "classes": task_of(opened).describe(opened).source}
        lines |= {"method": f"{own.model}, top {settings.top_k} a round, {floor}"}
        lines["decided by"] = ""  # the line of the rows tells it
    if opened.exported:  # it keeps no other setting
        lines = {"words": lines["words"]}
    more = [
        *(("audit", str(each)) for each in audits),
        *(("warning", warning) for warning in read.warnings[:_WARNINGS_SHOWN]),
    ]
    for name, value in [*lines.items(), *more]:
        if value:
            terminal.show(terminal.safe(f"{name:<11} {value}"))
    if opened.exported:
        return terminal.show("\nThis is an exported model: it tags, and has no labels.")
    terminal.show()
    starts = [intake.first_round for intake in intakes if intake.first_round < len(opened.rounds)]
    summary.show_rounds(opened, run, max(starts, default=1))
