"""The comparison of Connor, Dearle and Vadicamo (2019) over the number of pivots, with our default added."""

import numpy
from matplotlib.figure import Figure

from benchmarks.harness import RANKSEQ, WORK, Table, made, measure
from benchmarks.string_sets import coined, words
from rankseq import cdist
from rankseq.embed import StringEmbedding, average_relative_error, distortion, mean_squared_error
from rankseq.embed.embedding import METHODS

SIZES = (2, 5, 10, 20, 50, 100, 200, 512)


def main() -> None:
    data, pairs = words()[20:2020], numpy.triu_indices(2000, 1)
    training = words()[:20] + words()[2020:]
    figure = Figure((12, 6.5), layout="constrained")
    for metric, axes in zip(("levenshtein", "jensen-shannon"), figure.subplots(2, 3), strict=True):
        true = cdist(data, metric=metric)[pairs]
        columns = ["method", "relative error, 20", "squared error, 20", "relative error, 512", "squared error, 512"]
        table = Table(f"Estimates of {metric}, by the number of dimensions", columns)
        for method in METHODS:
            errors = {}
            for size in SIZES:
                embedding = StringEmbedding(metric, size, method).fit(
                    training if method == "landmarks" else training[:size]
                )
                estimated = embedding.estimate_distances(embedding.transform(data))[pairs]
                squared = mean_squared_error(true, estimated, rescale=method != "landmarks")
                errors[size] = average_relative_error(true, estimated), squared, distortion(true, estimated)
            table.row([method, *(f"{error:.3g}" for size in (20, 512) for error in errors[size][:2])])
            style = {"color": "black", "linewidth": 2.5} if method == "landmarks" else {}
            for panel, values in zip(axes, zip(*errors.values(), strict=True), strict=True):
                panel.loglog(SIZES, values, label=method, **style)
        for panel, title in zip(axes, ("average relative error", "mean squared error", "distortion"), strict=True):
            panel.set(title=f"{metric}: {title}", xlabel="dimensions")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right")
    figure.savefig(WORK / "embedding.png", dpi=80)

    table = Table("Embedding coined words in 20 dimensions", ["words", "metric", "seconds", "peak MB"])
    for count in (100_000, 1_000_000):
        file = made(f"coined_{count}.txt", lambda path, count=count: path.write_text("\n".join(coined(count))))
        for metric in ("levenshtein", "jensen-shannon"):
            cost = measure(f"{RANKSEQ} embed {file} --metric {metric} -o vectors.npy", runs=1)
            table.row([f"{count:,}", metric, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"])
