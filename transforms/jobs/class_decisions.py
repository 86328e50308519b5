"""Bring the decisions of a run of whole texts up to date: store what its sheet says, and find each text's document."""

from sensegrow.bootstrap.core.reporter import amount_is
from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.corpus.tables import Row
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.rounds.asking.pool import items_of
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.sheet_decisions import SheetNews, format_2_news, labelled_items, store_sheet_news
from sensegrow.bootstrap.tasks.sentences.growing.plan import published_doubts
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme
from sensegrow.bootstrap.tasks.sentences.tables import Items, LabelScheme, folded

from ..runners.runner import Runner
from .locating import quotations_of


def _checked_labels(news: SheetNews, task: LabelScheme) -> list[str]:
    """The class that each newly labelled row names. A row with no text, or with no such class, is refused."""
    labels = []
    for labelled in news.labelled:
        row = Row(news.sheet.path, labelled.number, dict(labelled.own))
        if not labelled.number and folded(labelled.label) not in map(folded, task.labels):
            labels.append(labelled.label)  # the sheet no longer has the row, so nobody could mend it
            continue
        Items.of([row], task.name)
        labels.append(task.labels[task.targets([row])[0]])
    return labels


def take_decisions(run: RunFolder, news: SheetNews, task: LabelScheme, unused: Unused, runner: Runner) -> None:
    """Store the sheet's news as decisions, and make all the decisions those that the run learns from."""
    quotations = quotations_of(run, runner)
    labels = _checked_labels(news, task)
    doubts = published_doubts(run) if news.labelled else None
    items = quotations.placed(labelled_items(run, news, items_of(doubts) if doubts else ()))
    overruled = store_sheet_news(run, news, items, labels)
    advice = "review has decided this text otherwise, and that stands; correct it there"
    unused.note_some([f"{news.sheet.path}, row {row.number}: {advice}" for row in overruled])
    if news.emptied:
        unused.note(f"{news.sheet.path}: {amount_is(len(news.emptied), 'decision')} taken back, for an emptied label")
    quotations.anchor()
    run.keep_verdicts(read_verdicts(run.folder))


def anchor_decisions(run: RunFolder, runner: Runner) -> None:
    """`take_decisions` for `forget`, which leaves the labels that are new in the sheet to the next `grow`."""
    news = format_2_news(run, read_verdicts(run.folder))
    take_decisions(run, news, Scheme.of(run.model()).task, Unused(), runner)
