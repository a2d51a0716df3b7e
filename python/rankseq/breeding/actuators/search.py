"""From a table of inputs and effects to its actuators."""

from __future__ import annotations

from dataclasses import replace

import numpy
import pandas

from rankseq.arrays import Array
from rankseq.breeding.actuators.differences import Effects, group_means
from rankseq.breeding.actuators.factors import MATCH_COLUMNS, Factors, FactorsLike
from rankseq.breeding.actuators.groups import group_inputs
from rankseq.breeding.actuators.result import Actuators, explanation, in_words
from rankseq.breeding.actuators.rows import Finding, search_rows
from rankseq.breeding.actuators.trials import search_trials
from rankseq.errors import InputError
from rankseq.io.genotypes import GenotypesLike
from rankseq.io.phenotypes import Columns, as_list, id_column, joined, read_ids, trait_columns
from rankseq.io.strings import StringsLike
from rankseq.io.table import TableLike, check_distinct, read_table
from rankseq.settings import check_seed


def find_actuators(
    table: TableLike,
    id: str | None = None,
    traits: Columns = None,
    sequences: StringsLike | None = None,
    markers: GenotypesLike | None = None,
    trial: Columns = None,
    block: Columns = None,
    factors: FactorsLike | None = None,
    *,
    sheet: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Actuators:
    """Finds what makes the same input behave differently. A `str` on its own is a path, or the name of a column.

    `table` has a row for each observation: the `id` of its input, and its `traits`, which are numbers, or labels split
    by semicolons. Inputs of different names count as one if their `sequences` or `markers` are nearly identical. Rows
    of one `trial` are known to share their circumstances, and get one label. Differences between `block`s are taken
    out first. `factors` are what is known of the circumstances: a table with a row for each trial, or the names of
    columns of `table`.
    """
    frame, rng = read_table(table, sheet), numpy.random.default_rng(check_seed(seed))
    if not len(frame):
        raise InputError("it has a header but no rows", frame.label)
    id = id_column(frame, id)
    ids, trials, blocks = read_ids(frame, id), joined(frame, trial), joined(frame, block)
    listed = [factors] if isinstance(factors, str) else factors if isinstance(factors, list | tuple) else []
    taken = [id, *as_list(trial), *as_list(block), *(name for name in listed if name in frame.columns)]
    if isinstance(sequences, str) and sequences in frame.columns:
        taken.append(sequences)
        pairs = pandas.DataFrame({"id": ids, "letters": frame.text(sequences)}).drop_duplicates()
        check_distinct(pairs.id.tolist(), "sequences", frame.label)
        sequences = dict(pairs.to_numpy())
    groups = group_inputs(ids, sequences, markers, threads)
    effects = Effects.read(frame, trait_columns(frame, traits, ids, taken)).comparable(groups, frame.label)
    known = None if factors is None else Factors.read(factors, frame, trials, groups)
    numbers = numpy.zeros(len(ids), int) if trials is None else pandas.factorize(trials)[0]
    if blocks is not None and effects.names:
        effects = _without_blocks(effects, groups, numbers, pandas.factorize(blocks)[0])
    if not effects.names:
        finding = Finding.nothing(len(ids))
    elif numbers.any():
        finding = search_trials(effects, groups, numbers, rng)
    else:
        finding = search_rows(effects, groups, rng)
    inputs = pandas.DataFrame({"id": ids, "group": groups} | ({} if trials is None else {"trial": trials}))
    return _described(finding, effects, inputs, known, rng, [table, sequences, markers, factors])


def _without_blocks(effects: Effects, groups: Array, trials: Array, blocks: Array) -> Effects:
    blocks, shifts = pandas.factorize(trials * (blocks.max() + 1) + blocks)[0], numpy.zeros(effects.values.shape)
    for _ in range(10):
        shifts = group_means(effects.values - group_means(effects.values - shifts, groups), blocks)
    return replace(effects, values=effects.values - shifts + group_means(shifts, trials))


def _described(
    finding: Finding,
    effects: Effects,
    inputs: pandas.DataFrame,
    known: Factors | None,
    rng: numpy.random.Generator,
    files: list[object],
) -> Actuators:
    """Numbers the clusters from the largest, and names them and the axes."""
    sizes = pandas.Series(finding.labels[finding.labels >= 0]).value_counts()
    labels = sizes.index.get_indexer(pandas.Index(finding.labels))
    members = pandas.DataFrame({f"cluster {at}": (labels == at) * 1.0 for at in range(len(sizes))}, inputs.index)
    exposures = pandas.DataFrame(
        finding.exposures, columns=[f"axis {at + 1}" for at in range(finding.exposures.shape[1])]
    )
    exposures = (exposures - exposures.mean()) / exposures.std()
    means = group_means(effects.values, inputs.group.to_numpy()) if effects.names else effects.values
    differences = pandas.DataFrame(effects.values - means, columns=effects.names)
    differences = (differences / differences.std()).fillna(0)
    signatures = pandas.concat(
        [(members / members.sum()).T @ differences, exposures.fillna(0).T @ differences / len(labels)]
    )
    for axis in exposures.columns:
        # An axis has no sign of its own. It is turned so that its rarer end is exposure.
        if exposures[axis].skew() < 0:  # type: ignore[operator]
            exposures[axis], signatures.loc[axis] = -exposures[axis], -signatures.loc[axis]
    parts = [known.confront(responses, rng) for responses in (members, exposures) if known and responses.shape[1]]
    matches = pandas.concat(parts, ignore_index=True) if parts else pandas.DataFrame(columns=MATCH_COLUMNS)
    rows = []
    for at, (name, signature) in enumerate(signatures.iterrows()):
        own, is_cluster = matches[matches.of == name], at < len(sizes)
        r, p = own[["r", "p"]].iloc[0] if len(own) else (numpy.nan, numpy.nan)
        size, stable = (
            (sizes.iloc[at], finding.stability[sizes.index[at]]) if is_cluster else (exposures[name].count(), numpy.nan)
        )
        rows.append((in_words(signature, effects.are_labels), explanation(own), r, p, int(size), stable))
    summary = pandas.DataFrame(rows, signatures.index, Actuators.columns[1:]).rename_axis("actuator")
    return Actuators(labels, inputs, exposures, summary, signatures, matches, files)
