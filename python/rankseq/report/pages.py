"""What the report of each kind of result says."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy
import pandas

from rankseq.draw.coverage import paint_coverage
from rankseq.draw.predictions import paint_bars
from rankseq.errors import UsageError, few
from rankseq.io.output import Destination, open_output
from rankseq.report.page import Page

if TYPE_CHECKING:
    from rankseq.align import AlignSummary
    from rankseq.breeding.actuators import Actuators
    from rankseq.breeding.effects import EffectEvaluation
    from rankseq.breeding.ontology import Ontology
    from rankseq.breeding.traits import TraitEvaluation
    from rankseq.phylo import Placements, Tree
    from rankseq.score import GenomeScores
    from rankseq.segment import Segments


def write_report(result: Any, destination: Destination, *, command: str = "", inputs: Iterable[object] = ()) -> None:
    """One HTML page that opens offline, for the result of aligning with `coverage`, scoring, building a tree, placing,
    segmenting, building an ontology, finding actuators, or evaluating a model."""
    # By name, so that a report of one job does not import all the others.
    make = _PAGES.get(type(result).__name__)
    if make is None:
        raise TypeError(f"there is no report of a {type(result).__name__}")
    html = make(result).html(command)
    with open_output(destination, [*inputs, *getattr(result, "files", ())]) as file:
        file.write(html.encode())


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _of_alignment(summary: AlignSummary) -> Page:
    if summary.coverage is None:
        raise UsageError("a report needs the reads to be aligned with coverage=True")
    answer = f"{summary.mapped / max(summary.reads, 1):.1%} of {summary.reads:,} reads align"
    if summary.identity is not None:
        depth = sum(summary.coverage.bases) / sum(summary.coverage.contigs.values())
        answer += f", with {summary.identity:.1%} identity and a mean depth of {depth:,.1f}"
    paint = partial(paint_coverage, **dataclasses.asdict(summary.coverage))
    caption = "How many reads cover each part of the reference, and how closely they match it."
    return Page("Alignment", f"{answer}.", paint, caption, summary.describe().splitlines())


def _of_scores(scores: GenomeScores) -> Page:
    table, best = scores.to_frame().dropna(axis=1, how="all"), scores.rows[0]
    answer = f"The reads fit {best.genome} best, with {best.identity or 0:.1%} identity."
    if len(scores.mixture) > 1:
        answer = (
            f"The reads are a mixture of {few([f'{name} ({share:.0%})' for name, share in scores.mixture.items()])}."
        )
    paint = partial(
        paint_bars, values=table.set_index("genome").score_per_base, title="distance to the reads (LRD a base)"
    )
    answer = answer if scores.winner else "No genome fits these reads better than chance."
    return Page(
        "Which genome",
        answer,
        paint,
        "The shorter the bar, the better the fit.",
        scores.describe().splitlines(),
        {"Genomes": table},
    )


def _of_tree(tree: Tree) -> Page:
    nodes = tree._core.nodes()
    inner = {parent for _, _, parent in nodes}
    answer, caption = (
        f"A tree of {len(nodes) - len(inner) + 1:,} genomes",
        "The length of a path is the distance between its genomes.",
    )
    if supports := [float(name) for at, (name, _, _) in enumerate(nodes) if at in inner and name]:
        sure = sum(support >= 70 for support in supports)
        answer += f", in which {sure:,} of {len(supports):,} splits have a support of 70% or more"
        caption += f" A number is the percentage of {tree.replicates:,} resamplings that have that split."
    return Page("Tree", f"{answer}.", tree.paint, caption)


def _of_placements(placements: Placements) -> Page:
    nodes, below = placements.backbone.tree._core.nodes(), dict[int, tuple[int, str, str]]()
    for at, (name, _, parent) in enumerate(nodes):
        count, first, last = below.setdefault(at, (1, name, name))
        if parent is not None:
            before, leftmost, _ = below.get(parent, (0, first, ""))
            below[parent] = before + count, leftmost, last
    places = [
        first if count == 1 else f"the group of {count:,} from {first} to {last}"
        for count, first, last in map(below.__getitem__, range(len(placements.mass)))
    ]
    table = pandas.DataFrame({"edge": range(len(places)), "leads to": places, "mass": placements.mass}).query(
        "mass > 0"
    )
    table = table.sort_values("mass", ascending=False, kind="stable")
    answer = f"{placements.placed:,} of {placements.queries:,} queries belong on this tree"
    if len(table):
        share, place = table.mass.iloc[0] / table.mass.sum(), table["leads to"].iloc[0]
        answer += f", and {share:.0%} of their weight is on the branch to {place}"
    caption, details = "Each circle is the queries that were placed on a branch.", placements.describe().splitlines()
    return Page("Placement", f"{answer}.", placements.paint, caption, details, {"Branches": table})


def _of_segments(segments: Segments) -> Page:
    domains, genes = segments.table[segments.table.kind == "domain"], (segments.table.kind == "gene").sum()
    holders = domains.astype({"name": str, "gene": str}).groupby("name").gene.unique()
    classes = pandas.DataFrame({"genes": holders.map(len), "examples": [few(list(ids), 6) for ids in holders]})
    bases = sum(segments.letters.contigs.values())
    answer = f"{bases:,} bases hold {genes:,} genes, of which {domains.gene.nunique():,} have a known class of protein."
    caption = "Blue is genes, or their coding parts. Red is those that have a class, or where it was found."
    table = classes.sort_values("genes", ascending=False, kind="stable").rename_axis("class").reset_index()
    return Page("Segments", answer, segments.paint, caption, [segments.describe()], {"Classes": table})


def _of_ontology(ontology: Ontology) -> Page:
    edges = ontology.to_frame().query("parent != ''")
    answer = (
        f"{edges.label.nunique():,} of {len(ontology.labels):,} effects are a kind of another, by {ontology.evidence}."
    )
    answer = answer if len(edges) else f"No hierarchy was found among {len(ontology.labels):,} effects."
    tables = {
        "Why each edge is there": edges,
        "Perhaps typos": pandas.DataFrame(ontology.typos, columns=["label", "like"]),
    }
    return Page("Ontology", answer, ontology.paint, "An effect stands under the one that it is a kind of.", [], tables)


def _of_actuators(found: Actuators) -> Page:
    from rankseq.breeding.actuators.result import UNEXPLAINED

    answer = _sentence(found.describe())
    named = found.axes if (found.axes.factor != UNEXPLAINED).any() else found.summary
    if len(named := named[named.factor != UNEXPLAINED].sort_values("p", kind="stable")):
        answer = _sentence("; ".join(f"with {row.factor}: {row.signature}" for row in named[:3].itertuples()))
    caption = "Red is up and blue is down. A dot marks a match that shuffled trials seldom reach."
    advice = "A cluster is rows that behave alike, and an axis is one of several influences that act at once."
    details = [found.describe(), advice, "A match is a correlation. Factors that go together cannot be told apart."]
    return Page("Actuators", answer, found.paint, caption, details, {"Clusters and axes": found.to_frame()})


def _of_trait(evaluation: TraitEvaluation) -> Page:
    answer = f"For new lines, {evaluation.trait} is predicted with a correlation of {evaluation.r:.2f}."
    caption = "Each point is a record of a line that the model had not seen. The line is a perfect prediction."
    return Page(
        "Prediction",
        answer,
        evaluation.paint,
        caption,
        [evaluation.describe()],
        {"Environments": evaluation.to_frame()},
    )


def _of_effects(evaluation: EffectEvaluation) -> Page:
    caption = "On the diagonal, a probability means what it says. Homology folds stand for new families."
    details = ["Fmax is the best balance of precision and recall, from 0 to 1. An AUROC of 0.5 is chance."]
    return Page(
        "Prediction",
        _sentence(evaluation.describe()),
        evaluation.paint,
        caption,
        details,
        {"Scores": evaluation.to_frame()},
    )


def of_ranking(table: pandas.DataFrame, trait: str, best: str) -> Page:
    """`table` is from `TraitPredictor.rank`, with its index as a column."""
    first, lines = table.iloc[0], table.set_index("id")
    answer = (
        f"Of {len(table):,} lines, {first.id} has the {best}est predicted {trait}: {first.predicted:.4g} ± "
        f"{first.standard_error:.2g}."
    )
    paint = partial(paint_bars, values=lines.predicted, title=f"predicted {trait}", errors=lines.standard_error)
    caption = "A bar is one standard error. Lines whose bars overlap widely cannot be told apart."
    return Page("Candidates", answer, paint, caption, [], {"Ranking": table})


def of_labels(table: pandas.DataFrame) -> Page:
    """`table` is from `EffectClassifier.explain`."""
    likely = table[numpy.asarray(table.probability >= 0.5)]
    answer = (
        f"{likely.sequence.nunique():,} of {table.sequence.nunique():,} sequences have a label that is likelier "
        "than not."
    )
    paint = partial(paint_bars, values=likely.label.value_counts().astype(float), title="sequences")
    surest = table.sort_values("probability", ascending=False, kind="stable")
    return Page("Labels", answer, paint, "How many sequences probably have each label.", [], {"Surest first": surest})


_PAGES: dict[str, Any] = {
    "Page": lambda page: page,
    "AlignSummary": _of_alignment,
    "GenomeScores": _of_scores,
    "Tree": _of_tree,
    "Placements": _of_placements,
    "Segments": _of_segments,
    "Ontology": _of_ontology,
    "Actuators": _of_actuators,
    "TraitEvaluation": _of_trait,
    "EffectEvaluation": _of_effects,
}
