from typing import Annotated

from typer import Argument, Option

from sensegrow import terminal
from sensegrow.commands import options
from sensegrow.config import split
from sensegrow.sentences import options as shared


def train(
    table: Annotated[str, Argument(metavar="TRAIN", help="A table of text, or text_a and text_b; and label or score.")],
    task: Annotated[str, Option("--task", metavar="TASK", help="classify, paraphrase, entailment or similarity.")],
    out: Annotated[str, Option(metavar="MODEL", help="The model's folder. An earlier model there is replaced.")],
    model: Annotated[
        str, Option(metavar="M", help="auto, kernel, nb, loglinear or svm; or the networks cnn, malstm, skip-thought.")
    ] = "auto",
    encoder: shared.Encoder = None,
    run: shared.Run = None,
    network: shared.Network = None,
    representation: shared.Representation = None,
    positive: shared.Positive = None,
    dev: Annotated[
        str | None, Option(metavar="GOLD", help="Says when cnn and malstm stop. [default: a twelfth of TRAIN]")
    ] = None,
    corpus: Annotated[
        list[str] | None, Option(metavar="PATH", help="Running text for skip-thought. May be repeated.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(metavar="N", min=0, help="A network trains at most so long. [default: 20 for skip-thought]"),
    ] = None,
    random_seed: shared.RandomSeed = 0,
    json: options.Json = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Train a model on labelled sentences or pairs."""
    from sensegrow.sentences.representing import Representing
    from sensegrow.sentences.training import Training

    representing = Representing(encoder, run, network, split(representation), wordnet, offline)
    reading = options.reading(documents, text_field, None, None, encoding, strict)
    training = Training(task, model, representing, positive, dev, corpus or (), reading, minutes, random_seed)
    trained = training.write(table, out, terminal.TerminalReporter(verbose))
    if json:
        summary = {"task": task, "model": trained.model, "rows": trained.rows, "labels": trained.task.labels}
        terminal.show_json(summary | {"representations": trained.sources.used, "stopped": trained.stopped or None})
        return
    over = ", ".join(trained.sources.used)
    terminal.show(terminal.safe(f"Trained {trained.model} for {task} on {trained.rows:,} rows ({over}), in {out}"))
    if trained.stopped:
        terminal.show(f"The network stopped because {trained.stopped}")
