import dataclasses
from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.commands import options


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
    from sensegrow import rule_reports
    from sensegrow.bootstrap.core.reporter import UnusedInput
    from sensegrow.bootstrap.evaluation.answers import Answerer
    from sensegrow.bootstrap.evidence.model_parts import WORDNET
    from sensegrow.bootstrap.inventory.gold import read_gold
    from sensegrow.bootstrap.run.folder import open_run
    from sensegrow.bootstrap.run.task import task_of
    from sensegrow.evaluating import answer_texts
    from sensegrow.rules import load_tagger
    from sensegrow.rules.analysis import analyse

    opened = open_run(run)
    answers = None
    if (gold is None and keys is not None) or (gold is not None and word is not None):
        raise InputError("give either --gold, with its --keys if it is XML, or --word")
    options.require_words(task_of(opened), "--word" if word else "--keys", word or keys)
    if word is not None:
        for name, entries in rule_reports.decision_lists(opened, word).items():
            if json:
                terminal.show_json({"word": name, "collocations": [dataclasses.asdict(entry) for entry in entries]})
            else:
                rule_reports.show_decision_list(name, entries)
        return
    if task_of(opened).labels_texts and opened.findings.round and not opened.findings.rules:
        raise InputError(f"{run} has no rules; give some to its grow command with --rules, or give its classes cues")
    if not opened.findings.rules:
        raise InputError(
            f"no rule has voted in {run}, which has no round after the seed model; grow with --rounds 1 or more"
        )
    if gold is not None and task_of(opened).labels_texts:
        answers = answer_texts(options.usable(opened.model(), trust_rules, False), gold, terminal.TerminalReporter())
    elif gold is not None:
        model = options.usable(opened.model(), trust_rules, no_encoder=True)
        answerer = Answerer(load_tagger(model), model.load(WORDNET), warn=terminal.TerminalReporter().warn)
        answers = answerer.answer(read_gold(gold, keys, UnusedInput(answerer.warn)))
    reports = analyse(opened.findings, answers)
    if json:
        terminal.show_json(
            {
                "round": opened.findings.round,
                "occurrences": opened.findings.occurrences,
                "rules": [dataclasses.asdict(report) for report in reports],
            }
        )
    else:
        rule_reports.show_rules(reports, opened)
