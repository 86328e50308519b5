"""The commands `sentences index` and `sentences search`."""

from typing import Annotated, Any

from typer import Argument, Context, Option

from sensegrow import terminal
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.commands import options
from sensegrow.config import split

Queries = Annotated[str | None, Option(metavar="FILE", help="A table of queries, with text and _id or id.")]
_CHARACTERS_SHOWN = 110  # of a text that is found


def index(
    context: Context,
    corpus: options.Corpus,
    out: Annotated[str, Option(metavar="INDEX", help="The index's folder. An earlier index there is replaced.")],
    encoder: options.Encoder = None,
    run: options.Run = None,
    network: options.Network = None,
    representation: options.Representation = None,
    unit: Annotated[str, Option(metavar="document|sentence", help="What a search finds.")] = "document",
    queries: Queries = None,
    qrels: Annotated[
        str | None, Option(metavar="FILE", help="Train on --queries and these judgements, by the margin loss.")
    ] = None,
    random_seed: options.TrainingSeed = 0,
    json: options.Json = False,
    documents: options.Documents = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    encoding: options.Encoding = None,
    strict: options.Strict = False,
    workers: options.Workers = None,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Index a corpus for BM25, dense and hybrid search.

    Beam's own options, such as --runner, are accepted too.
    """
    from sensegrow.api.indexing import Indexing
    from sensegrow.api.training import Representing
    from sensegrow.transforms.runners.runner import Runner

    representing = Representing(encoder, run, network, split(representation), wordnet, offline)
    reading = Settings().updated(options.reading(documents, text_field, id_field, None, encoding, strict)).corpus
    runner = Runner(context.obj, workers, terminal.TerminalReporter(verbose))
    indexing = Indexing(representing, unit, reading, queries, qrels, random_seed)
    texts, trained_queries = indexing.write(corpus, out, runner)
    if json:
        terminal.show_json({"texts": texts, "trained_queries": trained_queries})
    else:
        trained = f", and trained on {amount(trained_queries, 'query')}" if queries else ""
        terminal.show_line(f"Indexed {amount(texts, 'text')} in {out}{trained}")


def _show_scores(scores: dict[str, float], queries: int, method: str) -> None:
    terminal.show(f"{amount(queries, 'query')}, {method}: MAP {scores['map']:.3f}")
    terminal.show()
    names = ("precision", "recall", "hit", "nDCG")
    cuts = [name[4:] for name in scores if name.startswith("hit@")]
    cells = ([cut, *(f"{scores[f'{name.lower()}@{cut}']:.3f}" for name in names)] for cut in cuts)
    terminal.show_table(["k", *(f"{name}@k" for name in names)], cells)


def search(
    folder: Annotated[str, Argument(metavar="INDEX", help="A folder that index wrote.")],
    query: Annotated[str | None, Argument(metavar="[QUERY]", help="What to look for.")] = None,
    queries: Queries = None,
    qrels: Annotated[
        str | None, Option(metavar="FILE", help="Score the results of --queries against these judgements.")
    ] = None,
    method: Annotated[str, Option(metavar="bm25|dense|hybrid", help="How to score the texts.")] = "hybrid",
    top_k: Annotated[int, Option(metavar="K", min=1, help="Results for each query.")] = 10,
    out: Annotated[str | None, Option(metavar="FILE", help=f"Write the results. {options.FORMATS}")] = None,
    json: options.Json = False,
    wordnet: options.WordNetPath = None,
    offline: options.Offline = False,
    verbose: options.Verbose = False,
) -> None:
    """Find the texts that answer a query; or score the answers to many."""
    from sensegrow.bootstrap.corpus.documents import encodable
    from sensegrow.bootstrap.tasks.sentences.retrieval.index import METHODS, Retriever
    from sensegrow.bootstrap.tasks.sentences.retrieval.judgements import DEPTH, Query, read_queries, score_rankings
    from sensegrow.commands.table_files import TableFile

    has_query = bool(query and query.strip())
    if has_query == (queries is not None) or (qrels is not None and queries is None):
        raise InputError('give either a "query", or --queries FILE and perhaps --qrels FILE')
    if method not in METHODS:
        raise InputError(f"--method {method}: must be one of {', '.join(METHODS)}")
    options.check_not_input("--out", out, folder, queries, qrels)
    out_file = None if out is None else TableFile("--out", out)
    retriever = Retriever.open(folder)
    reporter = terminal.TerminalReporter(verbose=True)
    asked = [Query("1", encodable(query or ""), {})] if queries is None else read_queries(queries, qrels)
    texts = retriever.collection
    depth = top_k if qrels is None else max(top_k, DEPTH)
    rankings = list(retriever.search([question.text for question in asked], method, depth))
    rows = [
        {"query_id": question.id, "rank": rank, "score": round(score, 4)}
        | {name: getattr(texts, name)[row].as_py() for name in ("id", "source", "text")}
        for question, ranking in zip(asked, rankings, strict=True)
        for rank, (row, score) in enumerate(
            zip(ranking.rows[:top_k].tolist(), ranking.scores.tolist(), strict=False), 1
        )
    ]
    if out_file is not None:
        out_file.write_rows(rows, ["query_id", "rank", "score", "id", "source", "text"])
    if qrels is not None:
        absent = {name for question in asked for name in question.grades} - set(texts.id.to_pylist())
        if absent:
            more = " and more" if len(absent) > 1 else ""
            reporter.warn(
                f"{amount_is(len(absent), 'judged document')} not in the index, and counted as missed: "
                f'"{min(absent)}"{more}'
            )
        ranked = [
            texts.ids_besides(ranking.rows, question.id, question.text)
            for question, ranking in zip(asked, rankings, strict=True)
        ]
        scores = score_rankings(ranked, asked, top_k)
        if json:
            terminal.show_json({"queries": len(asked), "method": method, **scores})
        else:
            _show_scores(scores, len(asked), method)
    elif out is not None and json:
        terminal.show_json({"rows": len(rows)})
    elif out is not None:
        terminal.show(f"{amount_is(len(rows), 'result')} in {out}")
    elif json:
        for row in rows:
            terminal.show_json(row)
    elif rows:
        _show_results(rows, with_query_ids=queries is not None)
    else:
        reporter.say("No text matches.")


def _show_results(rows: list[dict[str, Any]], with_query_ids: bool) -> None:
    cells = []
    for row in rows:
        text = row["text"] if len(row["text"]) <= _CHARACTERS_SHOWN else row["text"][:_CHARACTERS_SHOWN] + "…"
        cells.append([row["query_id"], str(row["rank"]), f"{row['score']:.2f}", row["id"], text])
    first = 0 if with_query_ids else 1
    terminal.show_table(["query", "rank", "score", "id", "text"][first:], (row[first:] for row in cells))
