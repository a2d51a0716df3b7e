"""Puts a cluster or an axis in words: what it does to the traits, and which factors it goes with."""

from __future__ import annotations

import re

import pandas

from rankseq.breeding.actuators.parameters import NamingParameters

UNEXPLAINED = "unexplained"
#: Traits that are early or late, not down or up.
_TIMING = re.compile(r"silk|anthesis|flower|heading|maturity|emergence|senescence|days|date|time", re.IGNORECASE)


def name_signature(signature: pandas.Series[float], are_labels: bool, parameters: NamingParameters) -> str:
    """
    >>> name_signature(pandas.Series({"silking": 0.8, "yield": -1.2, "height": 0.1}), False, NamingParameters())
    'yield down, silking late'
    """
    sizes = signature.abs().nlargest(parameters.max_terms)
    terms = []
    for trait in sizes.index[sizes >= max(parameters.min_shift, parameters.min_share_of_largest * sizes.max())]:
        if are_labels:
            lower, higher = "lost", "gained"
        elif _TIMING.search(trait):
            lower, higher = "early", "late"
        else:
            lower, higher = "down", "up"
        terms.append(f"{trait} {higher if signature[trait] > 0 else lower}")
    return ", ".join(terms) or "little change in trait means"


def name_factors(significant: pandas.DataFrame, parameters: NamingParameters) -> str:
    """Such as "rain low, tmax high". `significant` has the rows of `match_factors` that passed."""
    measured = significant[significant.level == ""]
    if len(measured) and measured.p.min() <= parameters.measured_preference * significant.p.min():
        significant = measured
    best = significant[["factor", "r", "level"]].head(parameters.max_terms).to_numpy()
    return ", ".join(f"{factor} {level or ('high' if r > 0 else 'low')}" for factor, r, level in best) or UNEXPLAINED
