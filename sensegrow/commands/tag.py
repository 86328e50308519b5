from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.commands import options

if TYPE_CHECKING:
    from sensegrow.bootstrap.tagging.model import Model


def tag(
    context: Context,
    corpus: Annotated[list[str] | None, Argument(metavar="[CORPUS]...", help="Files, folders or globs.")] = None,
    text: Annotated[str | None, Option("--text", metavar="TEXT", help="Label this text, and print the result.")] = None,
    out: Annotated[
        str | None,
        Option(metavar="PATH", help="A folder for a corpus's rows, or a file such as tags.csv. A rerun replaces them."),
    ] = None,
    run: options.RunFolder = None,
    min_confidence: options.Floor = 0.0,
    explain: Annotated[
        bool, Option("--explain", help="With --text: show the words, rules and prior behind each decision.")
    ] = False,
    trust_rules: options.TrustRules = False,
    no_encoder: options.NoEncoder = False,
    device: options.Device = "auto",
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
    """Label every occurrence in a text or a corpus.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.core.settings import Settings
    from sensegrow.bootstrap.evidence.encoder.stored import ENCODER_FILES
    from sensegrow.bootstrap.run.folder import despite_commits, open_run
    from sensegrow.bootstrap.run.task import task_of

    if (text is None) == (not corpus) or (text is None) == (out is None):
        raise InputError('give either --text "...", or a corpus and --out DIR')
    if explain and text is None:
        raise InputError('--explain goes with --text "..."; give it the passage that you wonder about')
    reading = options.reading(documents, text_field, id_field, keep, encoding, strict)
    settings = Settings(min_confidence=min_confidence).updated(reading)

    def usable() -> "Model":
        model = options.usable(options.open_model(run, wordnet, offline), trust_rules, no_encoder, device)
        options.require_words(task_of(model), "--explain", explain)
        return options.for_a_corpus(model, settings.corpus.documents)

    if text is not None:
        from sensegrow.tagging.rows import classify_text, show_classes, show_tags, tag_text

        def show_text() -> None:
            model = usable()
            of_texts = task_of(model).labels_texts
            rows = (
                classify_text(model, text, min_confidence)
                if of_texts
                else tag_text(model, text, min_confidence, explain)
            )
            if json:
                for row in rows:
                    terminal.show_json(row)
            elif of_texts:
                show_classes(rows)
            else:
                show_tags(model, rows)

        despite_commits(run, show_text)
    elif corpus and out:
        from sensegrow.summary import left_out_lines
        from sensegrow.tagging.one_file import gathered_into, names_a_file
        from sensegrow.transforms.jobs import tag as job
        from sensegrow.transforms.runners.runner import Runner

        runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose))
        if runner.is_dry:
            return options.show_dry_run("tag", corpus, out, settings, runner)
        runner.check_paths([out, *corpus])

        def tag_corpus(folder: str) -> job.Tagged:
            model = usable()
            if model.has(ENCODER_FILES) and not task_of(model).labels_texts:
                runner.reporter.say("The encoder reads every sentence with a target; --no-encoder is many times faster")
            return job.tag(corpus, folder, model, settings, runner, exclude=[run] if run else [])

        is_file = names_a_file(out)
        with gathered_into(out, corpus, run) if is_file else nullcontext(out) as folder:
            result = despite_commits(run, lambda: tag_corpus(folder))
        if json:
            terminal.show_json(
                {
                    "rows": result.rows,
                    "documents": result.read.documents,
                    "lost": result.read.lost,
                    "rule_errors": result.rule_errors,
                }
            )
        else:
            what = "text" if run and task_of(open_run(run)).labels_texts else "occurrence"
            place = out if is_file else f"{out.rstrip('/')}/labels"
            terminal.show(f"{place} has {amount(result.rows, what)} from {amount(result.read.documents, 'document')}")
            for line in left_out_lines(result.read):
                terminal.show(line)
