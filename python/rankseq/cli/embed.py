import click

from rankseq.cli import options, string_options
from rankseq.cli.console import tell, write_report
from rankseq.distance import Metric
from rankseq.io.strings import read_strings


@click.command(
    "embed",
    epilog=options.example(
        "rankseq embed genes.fa -d 50 --save genes.rse -o genes.npy", "rankseq embed new.fa --model genes.rse"
    ),
)
@click.argument("strings")
@options.output
@click.option("-d", "--dimensions", default=20, show_default=True, help="Numbers in a vector.")
@click.option(
    "--method",
    default="landmarks",
    show_default=True,
    metavar="NAME",
    help="Or pivot-chebyshev, pivot-euclidean, lmds, lower-bound, upper-bound, mean, zenith.",
)
@string_options.metric(default="levenshtein")
@options.stored("--save", help="Keep the embedding, to put later strings in the same space.")
@click.option("--model", metavar="FILE", help="Use a saved embedding.")
@options.report
@options.seed
@options.threads
def command(
    strings: str,
    output: str,
    dimensions: int,
    method: str,
    metric: str | None,
    n: int | None,
    m: int | None,
    save: str | None,
    model: str | None,
    report: str | None,
    seed: int,
    threads: int | None,
) -> None:
    """Turn strings into vectors that keep their distances.

    STRINGS is FASTA, or has one string a line. The output is a table with a row for each, or a NumPy array in the
    same order for -o FILE.npy.
    """
    options.check_paths(inputs=[strings, model], outputs=[output, save, report])
    if model:
        options.refuse_given("is set by the saved embedding", "dimensions", "method", "metric", "n", "m")
    chosen = Metric(metric or "levenshtein", n, m)
    read = read_strings(strings, as_reference=not model)

    from rankseq.embed.embedding import Embedding

    if model:
        embedding = Embedding.load(model, threads=threads)
    else:
        embedding = Embedding(chosen, dimensions, method, seed, threads=threads).fit(read)
    if save:
        embedding.save(save)
    vectors = embedding.embed(read)
    vectors.write(output)
    write_report(vectors, report)
    tell(vectors.describe())
