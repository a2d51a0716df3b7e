"""From a table of plots to its actuators."""

from __future__ import annotations

from dataclasses import replace

import numpy
import pandas

from rankseq.breeding.actuators.detection import Detection
from rankseq.breeding.actuators.differences import remove_block_effects
from rankseq.breeding.actuators.factors import FactorsLike, factor_columns, possible_columns, read_factors
from rankseq.breeding.actuators.groups import group_lines
from rankseq.breeding.actuators.observations import read_observations
from rankseq.breeding.actuators.parameters import DEFAULTS, ActuatorParameters
from rankseq.breeding.actuators.result import Actuators
from rankseq.breeding.actuators.rows import search_rows
from rankseq.breeding.actuators.summary import summarise
from rankseq.breeding.actuators.trials import search_trials
from rankseq.io.genotypes import GenotypesLike, as_genotypes
from rankseq.io.phenotypes import ColumnNames, as_list, joined, read_plots, trait_columns
from rankseq.io.strings import StringsLike
from rankseq.io.table import MissingCodes, Table, TableLike, check_distinct
from rankseq.settings import check_seed


def find_actuators(
    table: TableLike,
    id: str | None = None,
    traits: ColumnNames = None,
    sequences: StringsLike | None = None,
    markers: GenotypesLike | None = None,
    trial: ColumnNames = None,
    block: ColumnNames = None,
    factors: FactorsLike | None = None,
    *,
    sheet: str | None = None,
    missing: MissingCodes = None,
    seed: int = 0,
    threads: int | None = None,
    parameters: ActuatorParameters = DEFAULTS,
) -> Actuators:
    """Finds the external factors that make the same line, or the same sequence, behave differently.

    Parameters
    ----------
    table : path or DataFrame
        A row for each plot or other observation.
    id : str, optional
        The column that names the line. By default the first, or one called `line`, `genotype` or the like.
    traits : str or list of str, optional
        Columns of numbers, or of labels split by semicolons. By default, all columns of numbers without another role.
    sequences : path, mapping or str, optional
        Each line's sequence, or the column that has it. Lines with nearly identical sequences count as one.
    markers : path or DataFrame, optional
        Each line's genotypes. Lines with nearly identical genotypes count as one.
    trial : str or list of str, optional
        The columns that name the trial, such as site and year. All rows of a trial get one cluster.
    block : str or list of str, optional
        The columns that name the field block. Differences between the blocks of a trial are taken out first.
    factors : path, DataFrame, str or list of str, optional
        What is known of the conditions, such as the weather: a table with a row for each trial, or columns of `table`.
    sheet : str, optional
        The sheet, if `table` is a workbook.
    missing : str, number or list, optional
        Codes for a missing value, such as -999, in any of the tables.
    seed : int
        For the shuffles and the random starts.
    threads : int, optional
        The most threads that read genotypes and compare sequences. By default, all that the process may use.
    parameters : ActuatorParameters
        The thresholds of each stage. They are for experiments, and may change in any release.

    Returns
    -------
    Actuators
        The clusters and axes that were found, each with its effect on the traits and the factor that it matches.

    Examples
    --------
    >>> from rankseq.breeding import simulate_programme
    >>> _ = simulate_programme("crop")
    >>> found = find_actuators("crop/plots.tsv", trial="trial", factors="crop/weather.tsv")
    >>> found
    <Actuators: 2,160 rows of 180 lines show 4 clusters and 2 axes, of which 2 match a known factor>
    >>> sorted(found.axes.factor.str.split().str[0])
    ['rain', 'tmax']
    """
    rng = numpy.random.default_rng(check_seed(seed))
    genotypes = None if markers is None else as_genotypes(markers, missing=missing, threads=threads)
    files = [table, sequences, factors, *(genotypes.files if genotypes else ())]
    design = [*as_list(trial), *as_list(block)]
    plots, id, ids = read_plots(
        table,
        id=id,
        traits=traits,
        roles=[*design, *possible_columns(factors)],
        sheet=sheet,
        missing=missing,
        lines=set(genotypes.lines or ()) if genotypes else (),
    )
    trials = joined(plots, trial)
    blocks = joined(plots, block)
    with_roles = [id, *design, *factor_columns(factors, plots)]
    if isinstance(sequences, str) and sequences in plots.columns:
        with_roles.append(sequences)
        sequences = _sequences_by_id(plots, ids, sequences)

    lines = group_lines(ids, sequences, genotypes, threads, parameters.grouping)
    observations = read_observations(plots, trait_columns(plots, traits, ids, with_roles), lines, parameters.traits)
    known_factors = None
    if factors is not None:
        known_factors = read_factors(factors, plots, as_list(trial), lines, missing, parameters.factors)
    trial_numbers = numpy.zeros(len(ids), int) if trials is None else pandas.factorize(trials)[0]
    if blocks is not None and observations.traits:
        adjusted = remove_block_effects(observations.values, lines, trial_numbers, pandas.factorize(blocks)[0])
        observations = replace(observations, values=adjusted)

    if not observations.traits:
        detection = Detection.empty(len(ids))
    elif trial_numbers.any():
        detection = search_trials(observations, trial_numbers, rng, parameters)
    else:
        detection = search_rows(observations, rng, parameters)

    inputs = pandas.DataFrame({"id": ids, "group": lines} | ({} if trials is None else {"trial": trials}))
    return replace(summarise(detection, observations, inputs, known_factors, rng, parameters), files=files)


def _sequences_by_id(plots: Table, ids: pandas.Series[str], column: str) -> dict[str, str]:
    pairs = pandas.DataFrame({"id": ids, "sequence": plots.text(column)}).drop_duplicates()
    check_distinct(pairs.id.tolist(), "sequences", plots.label)
    return dict(pairs.to_numpy())
