"""Turns a detection into the result: numbers its clusters, orients its axes, tests and names both."""

from __future__ import annotations

import numpy
import pandas

from rankseq.breeding.actuators.detection import Detection
from rankseq.breeding.actuators.differences import line_differences
from rankseq.breeding.actuators.factors import Factors
from rankseq.breeding.actuators.matching import MATCH_COLUMNS, match_factors
from rankseq.breeding.actuators.naming import name_factors, name_signature
from rankseq.breeding.actuators.observations import TraitMatrix
from rankseq.breeding.actuators.parameters import ActuatorParameters
from rankseq.breeding.actuators.result import Actuators

_SUMMARY_COLUMNS = ("signature", "factor", "r", "p", "rows", "stability")


def summarise(
    detection: Detection,
    observations: TraitMatrix,
    inputs: pandas.DataFrame,
    factors: Factors | None,
    rng: numpy.random.Generator,
    parameters: ActuatorParameters,
) -> Actuators:
    """Clusters are numbered from the largest."""
    sizes = pandas.Series(detection.labels[detection.labels >= 0]).value_counts()
    labels = sizes.index.get_indexer(pandas.Index(detection.labels))
    members = pandas.DataFrame({f"cluster {at}": (labels == at) * 1.0 for at in range(len(sizes))}, inputs.index)
    exposures = _oriented_axes(detection)
    signatures = _signatures(observations, members, exposures)

    tested = [part for part in (members, exposures) if part.shape[1]]
    matches = pandas.DataFrame(columns=MATCH_COLUMNS)
    if factors and tested:
        parts = [match_factors(part, factors, rng, parameters.factors) for part in tested]
        matches = pandas.concat(parts, ignore_index=True)

    row_counts = [*sizes, *exposures.count()]
    stabilities = [*detection.stability[sizes.index], *[numpy.nan] * exposures.shape[1]]
    rows = []
    for (name, signature), row_count, stability in zip(signatures.iterrows(), row_counts, stabilities, strict=True):
        own = matches[matches.of == name]
        r, p = own[["r", "p"]].iloc[0] if len(own) else (numpy.nan, numpy.nan)
        in_words = name_signature(signature, observations.are_labels, parameters.naming)
        explanation = name_factors(own[own.p <= parameters.factors.significance], parameters.naming)
        rows.append((in_words, explanation, r, p, row_count, stability))
    summary = pandas.DataFrame(rows, signatures.index, _SUMMARY_COLUMNS).rename_axis("actuator")
    return Actuators(labels, inputs, exposures, summary, signatures, matches, parameters.factors.significance)


def _oriented_axes(detection: Detection) -> pandas.DataFrame:
    """In standard scores. An axis has no sign of its own, so its rarer end is taken as the exposed one."""
    names = [f"axis {at + 1}" for at in range(detection.exposures.shape[1])]
    exposures = pandas.DataFrame(detection.exposures, columns=names)
    exposures = (exposures - exposures.mean()) / exposures.std()
    return exposures * numpy.where(exposures.skew() < 0, -1, 1)


def _signatures(observations: TraitMatrix, members: pandas.DataFrame, exposures: pandas.DataFrame) -> pandas.DataFrame:
    """A cluster's mean differences and an axis's correlations with them, in standard deviations."""
    values = line_differences(observations.values, observations.lines) if observations.traits else observations.values
    differences = pandas.DataFrame(values, columns=observations.traits)
    differences = (differences / differences.std()).fillna(0)
    of_clusters = (members / members.sum()).T @ differences
    of_axes = exposures.fillna(0).T @ differences / len(differences)
    return pandas.concat([of_clusters, of_axes])
