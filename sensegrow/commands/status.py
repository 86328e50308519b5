from typing import Annotated

from typer import Argument

from sensegrow import terminal
from sensegrow.commands import options

_LOSSES_SHOWN = 10


def status(
    run: Annotated[str, Argument(metavar="RUN")],
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Show what a run read, how it was set, and what each round did."""
    from bootstrap.storage.run import open_run
    from sensegrow.summary import show_rounds

    opened = open_run(run)
    if json:
        terminal.show_json(opened.to_json())
        return
    settings, intake = opened.settings, opened.intake
    origins = opened.rounds[opened.labelled].figures.origins if opened.rounds else {}
    lines = {
        "corpus": f"files {len(opened.inputs):,}, documents {intake.documents:,}, characters {intake.characters:,}",
        "not read": f"places {intake.lost:,}" if intake.lost else "",
        "senses": f"WordNet {opened.wordnet_version}" if settings.inventory is None else settings.inventory,
        "words": "every ambiguous word" if settings.all_words else ", ".join(settings.words) or "the inventory's",
        "method": f"{settings.chosen_model}, prior {settings.chosen_prior}, top {settings.top_k} a round, "
        f"confidence from {settings.min_confidence}" + ("" if settings.discourse else ", no discourse"),
        "seeds": settings.seeds,
        "rules": ", ".join(settings.rules),
        "aligned": " and ".join(settings.aligned),
        "encoder": settings.encoder,
        "decided by": ", ".join(f"{origin} {count:,}" for origin, count in origins.items()),
    }
    for name, value in lines.items():
        if value:
            terminal.show(terminal.safe(f"{name:<11} {value}"))
    for loss in intake.losses[:_LOSSES_SHOWN]:
        terminal.show(terminal.safe(f"{'lost':<11} {loss}"))
    terminal.show()
    show_rounds(opened, run)
