import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.commands import options
from sensegrow.config import split
from sensegrow.sentences import options as shared

if TYPE_CHECKING:
    from sensegrow.bootstrap.corpus.tables import Row
    from sensegrow.bootstrap.tagging.model import Model
    from sensegrow.bootstrap.tasks.sentences.tables import LabelScheme
    from sensegrow.transforms.sentences.candidates import Voters
    from sensegrow.transforms.sentences.grow import Grown

# Chosen on SST-2's train and dev files, from 40 seeds. So few seldom give a text the 0.8 that a sense needs.
_TEXT_FLOOR, _PAIR_FLOOR = 0.6, 0.8


def _task_name(asked: str | None, seeds: Sequence["Row"]) -> str:
    from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, ENTAILMENT, PARAPHRASE

    if asked not in (None, CLASSIFY, PARAPHRASE, ENTAILMENT):
        raise InputError(f"--task {asked}: grow gives labels, so it must be {CLASSIFY}, {PARAPHRASE} or {ENTAILMENT}")
    labels = {row.text("label").lower() for row in seeds} - {""}
    entails = len(labels) > 2 or any("entail" in label for label in labels)
    return asked or (CLASSIFY if "text_a" not in seeds[0].cells else ENTAILMENT if entails else PARAPHRASE)


def _voters(task: "LabelScheme", rules: Sequence[str], pair_rules: str | None, model: "Model") -> "Voters":
    from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY
    from sensegrow.rules.scope import Scope
    from sensegrow.rules.sentences.cues import load_cues
    from sensegrow.rules.sentences.pairs import PAIR_RULES, rule_labels
    from sensegrow.transforms.sentences.candidates import Voters

    if task.name == CLASSIFY:
        if pair_rules is not None:
            raise InputError("--pair-rules is for pairs; for single texts, write your own and give --rules FILE")
        scope = Scope(model.load_wordnet(), model.load_lexicon(), model.load_inventory())
        return Voters(task, [rule for path in rules for rule in load_cues(path, task.labels, scope)], {})
    if rules:
        raise InputError("--rules is for single texts; for pairs, choose among the built-in ones with --pair-rules")
    names = [name for name in split(pair_rules) or PAIR_RULES if name != "none"]
    if unknown := [name for name in names if name not in PAIR_RULES]:
        raise InputError(f"--pair-rules {unknown[0]}: must be none, or some of {', '.join(PAIR_RULES)}")
    makers = rule_labels(task, names)
    if idle := [name for name in names if name not in makers]:
        terminal.TerminalReporter().warn(
            f"the rules {', '.join(idle)} are left out: they need the labels entailment, contradiction and neutral"
        )
    return Voters(task, [], makers)


def _show(grown: "Grown", out: str) -> None:
    cells = (
        [f"{count:,}" for count in (each.round, each.added, each.dropped, *each.rows.values())] for each in grown.rounds
    )
    terminal.show_table(["round", "added", "dropped", *grown.rounds[0].rows], cells)
    terminal.show()
    origins = ", ".join(f"{count:,} {origin}" for origin, count in grown.origins.items())
    terminal.show(terminal.safe(f"{sum(grown.origins.values()):,} rows are in {out}/labels: {origins}"))
    if grown.to_review:
        terminal.show(
            f"{grown.to_review:,} doubtful ones are in {out}/review.csv; fill in labels there, and run this again"
        )


def grow(
    context: Context,
    corpus: shared.Corpus,
    seeds: Annotated[str, Option(metavar="FILE", help="A table of text, or text_a and text_b; and label.")],
    out: Annotated[str, Option(metavar="RUN", help="For the labels and the model. A rerun replaces them.")],
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help="classify, paraphrase or entailment. [default: as the seeds suggest]"),
    ] = None,
    model: Annotated[str, Option(metavar="M", help="auto, kernel, nb, loglinear or svm.")] = "auto",
    rounds: Annotated[int, Option(metavar="N", min=0, max=1000, help="At most; 0 gives the seeds' own model.")] = 12,
    top_k: Annotated[int, Option(metavar="K", min=1, help="New rows for each label and round.")] = 200,
    min_confidence: Annotated[
        float | None,
        Option(
            metavar="P", min=0, max=1, help=f"The floor for a row. [default: {_TEXT_FLOOR}; {_PAIR_FLOOR} for pairs]"
        ),
    ] = None,
    rules: Annotated[
        list[str] | None, Option(metavar="FILE", help="For single texts: cues and patterns in TOML. May be repeated.")
    ] = None,
    pair_rules: Annotated[
        str | None,
        Option(
            metavar="NAME,...", help="synonym, hypernym, antonym, negation, passive, scrambled; or none. [default: all]"
        ),
    ] = None,
    unit: Annotated[
        str,
        Option(metavar="auto|sentence|document", help="What gets a label. auto: a record or line, else a sentence."),
    ] = "auto",
    encoder: shared.Encoder = None,
    run: shared.Run = None,
    network: shared.Network = None,
    representation: shared.Representation = None,
    positive: shared.Positive = None,
    json: options.Json = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Grow labelled sentences or pairs, and a model, from seeds and an unlabelled corpus.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.tasks.sentences import folder
    from sensegrow.bootstrap.tasks.sentences.growing.results import SentenceExamples, check_kept
    from sensegrow.bootstrap.tasks.sentences.growing.review import read_review
    from sensegrow.bootstrap.tasks.sentences.heads import HEADS, chosen_head
    from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items, LabelScheme, read_labelled
    from sensegrow.bootstrap.tasks.sentences.units import Units
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.sentences.grow import Growing, Plan
    from sensegrow.transforms.sentences.reading import TextReader

    if model not in HEADS:
        raise InputError(
            f"--model {model}: must be one of {', '.join(HEADS)}; train a network on the labels afterwards"
        )
    units = Units(unit, shared.corpus_options(documents, text_field, id_field, encoding, strict, keep))
    check_kept(units.options.keep)
    Items.of(given := read_labelled(seeds, terminal.TerminalReporter().warn), name := _task_name(task, given))
    asked, senses = LabelScheme.of(name, given, positive), options.open_model(run, wordnet, offline)
    chosen_head(model, len(given) + len(asked.labels) * min(rounds, CAP_IN_KS) * top_k)  # refused now, if at all
    voters = _voters(asked, rules or (), pair_rules, senses)
    floor = min_confidence if min_confidence is not None else _TEXT_FLOOR if name == CLASSIFY else _PAIR_FLOOR
    runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose))
    runner.check_job([out, *corpus])
    with folder.writing(out, folder.RUN) as output:
        examples, tagger = SentenceExamples.of(asked, given, read_review(out)), None
        sources = shared.Wanted(run, encoder, network, wordnet, offline).gather(output.models)
        if voters.makers:
            senses = senses if run and open_run(run).settings.all_words else options.open_model(None, wordnet, offline)
            tagger = senses.for_tagging(run_code=False, encoder=False).copied_to(output.work("tagger"))
        intake = TextReader(
            corpus, units, output, runner, bool(encoder), [seeds, *(rules or ()), *filter(None, [run, network])]
        )
        plan = Plan(model, rounds, top_k, floor)
        grown = Growing(intake, plan, sources.using(split(representation)), examples, voters, tagger).run()
    terminal.show_json(dataclasses.asdict(grown)) if json else _show(grown, out.rstrip("/"))
