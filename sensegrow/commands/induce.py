from typing import Annotated

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.reporter import amount_is
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.commands import options
from sensegrow.config import split


def induce(
    context: Context,
    out: Annotated[str, Option(metavar="RUN", help="The run folder.")],
    corpus: Annotated[list[str] | None, Argument(metavar="[CORPUS]...", help="Files, folders or globs.")] = None,
    words: Annotated[str | None, Option(metavar="java,spark", help="The words to look for in the corpus.")] = None,
    examples: Annotated[str | None, Option(metavar="FILE", help="Marked instances, to give a row each.")] = None,
    senses: Annotated[str | None, Option(metavar="N|auto", help="For each word. [default: auto]")] = None,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    language: Annotated[str, Option(metavar="auto|CODE|other", help="Of the corpus, such as en or fr.")] = "auto",
    random_seed: options.RandomSeed = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    replace_by_id: options.ReplaceById = False,
    no_replace_by_id: options.NoReplaceById = False,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Find how words are used, by clustering their contexts, and label every occurrence.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.bootstrap.core.settings import Settings
    from sensegrow.bootstrap.tasks.induction.stored import load_words
    from sensegrow.induced import senses_json, show_senses
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks import induction

    given = options.reading(documents, text_field, id_field, keep, encoding, strict) | Overrides(
        encoder=encoder,
        random_seed=random_seed,
        replace_by_id=options.switched("replace-by-id", replace_by_id, no_replace_by_id),
    )
    request = Request(corpus or [], out, given, wordnet, offline)
    arguments = induction.InduceArguments(split(words) or (), examples, senses, language)
    runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose, quiet), device)
    if runner.is_dry:
        arguments.check(request)
        return options.show_dry_run("induce", corpus or [], out, Settings().updated(given), runner)
    run = induction.induce(request, arguments, runner)
    found = load_words(run)
    if json:
        terminal.show_json({"run": run.folder, "rows": sum(each.rows for each in found), "senses": senses_json(found)})
    if json or quiet:
        return
    show_senses(found, run.has_dictionary)
    folder = out.rstrip("/")
    terminal.show(terminal.safe(f"{amount_is(sum(each.rows for each in found), 'row')} in {folder}/labels."))
    terminal.show(
        terminal.safe(
            f"Rename, merge or prune the senses in {folder}/inventory.csv, and give that to grow --inventory."
        )
    )
