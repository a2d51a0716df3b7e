"""Every threshold of the search for actuators, by stage.

Quoted titles are tables in docs/trials.md. There, `benchmarks/actuator_heuristics.py` also shows what is lost without
each heuristic. A new one should earn a row in it.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class TraitParameters:
    """Which traits and labels are analysed."""

    #: Only the commonest labels of a column are kept, which bounds the time.
    max_labels: int = 300
    #: A rarer label says too little about which others it goes with.
    min_label_rows: int = 5
    #: Only complete rows are fitted, so a trait is left out if it would cost more than this share of them.
    max_rows_lost: float = 0.2


@dataclass(frozen=True)
class GroupingParameters:
    """When lines of different names count as one."""

    #: Alleles of one gene are usually more alike than this, and paralogues less.
    min_identity: float = 0.96
    #: As a share of the usual squared distance between lines. It allows for genotyping errors, and not for siblings.
    max_marker_distance: float = 0.05
    #: LRD is computed for this many neighbours of each sequence. Larger groups still join up through their members.
    neighbours: int = 30
    #: LRD's m is half the mean length, but at least this, so that short sequences may have an indel.
    min_lrd_window: int = 10


@dataclass(frozen=True)
class RowParameters:
    """The search among rows whose trials are unknown."""

    #: Fewer complete rows cannot show two clusters with a valley between them.
    min_rows: int = 20
    #: Each value is spread over this many of its trait's steps. Otherwise scores of 1 to 5 are five clusters.
    jitter_steps: float = 1.0
    #: Clusters are sought in this many principal components, which bounds the time.
    max_dimensions: int = 30
    #: An axis is taken as on or off if its noise is under this share of its step. About 4% of rows are then misread.
    max_state_noise: float = 0.28
    #: Lines met an actuator at random if their mean exposures have this share of the variance that chance gives.
    #: In a designed trial they have none.
    min_exposure_variance: float = 0.7
    #: A combination of states counts as a cluster if it holds more than this share of the rows.
    min_combination_share: float = 0.02
    #: Stability is only reported here, so a few quick refits, each to half of the lines, are enough.
    resamples: int = 6
    max_resampled_rows: int = 3000
    resample_iterations: int = 10


@dataclass(frozen=True)
class MixtureParameters:
    """The Gaussian mixture. Most of these trade time against fit: see "Environments from unlabelled rows"."""

    #: A limit of docs/formats.md.
    max_clusters: int = 60
    #: The mixture is fitted to a sample of this size, and then labels all rows.
    max_rows: int = 20_000
    #: A smaller cluster has no usable mean.
    min_rows_per_cluster: int = 10
    #: Added to the variances of whitened data, so that a covariance can always be inverted.
    ridge: float = 1e-4
    #: k-means++ sees this many rows for each cluster, and some more, so that it meets the small clusters too.
    start_rows_per_cluster: int = 30
    start_extra_rows: int = 200
    #: The least variance of a start, as a share of the data's, in case its centres fit the sample exactly.
    min_start_variance: float = 1e-3
    #: Whitening shrinks the directions in which clusters differ. A second start, from the best covariance so far,
    #: undoes that.
    restart_from_best: bool = True
    #: Iterations of EM: to compare candidates, after a split or merge is accepted, and for the winner.
    trial_iterations: int = 8
    accept_iterations: int = 4
    final_iterations: int = 10
    #: The number of clusters grows by one and by this share at each step, until ICL has failed to improve so often.
    growth: float = 0.25
    patience: int = 3
    #: This many splits, and as many merges, are tried at each step of the refinement.
    moves: int = 2
    #: The halves of a Gaussian have their means this many standard deviations from its own: sqrt(2 / pi).
    split_offset: float = 0.8
    #: A smaller gain in ICL is no evidence (Kass and Raftery 1995).
    min_icl_gain: float = 2.0
    #: At the end each cluster gets its own covariance, with the shared one as a prior worth this many rows.
    prior_rows: int = 50
    untied_iterations: int = 12


@dataclass(frozen=True)
class ValleyParameters:
    """The test that clusters are separate modes. Set by "False alarms". Lengths are in standard deviations."""

    #: Rows count if their squared distance from the line between two centres is at most this many standard
    #: deviations of a chi-square above its mean.
    tube_width: float = 2.0
    #: Rows are counted in this many windows along that line. The two at either end are the peaks.
    windows: int = 9
    #: A window reaches this share of the line to either side.
    window_reach: float = 1 / 6
    #: The depth of a valley in standard errors. A search over many pairs and windows finds about 3 in noise.
    min_depth: float = 4.0
    #: Small trials have too few rows for that, but can show a gap that one mode would leave with at most this p.
    max_gap_p: float = 1e-5
    #: The gap begins this far from each centre, which leaves 87% of a cluster's rows in its peak.
    peak_reach: float = 1.5
    #: Outliers can lie together, so the modes beside the largest must hold this share of the rows.
    min_minor_modes_share: float = 0.07


@dataclass(frozen=True)
class AxisParameters:
    """The search for bimodal directions. Set by "False alarms" and "The worst of three planted axes"."""

    #: A limit of docs/formats.md. The model of states takes time in 2 to this power.
    max_axes: int = 6
    #: As a share of the mean variance. Weaker principal components are noise, and only add chance finds.
    min_component_variance: float = 0.4
    #: These bound the time.
    max_dimensions: int = 12
    max_rows: int = 3000
    #: Gradient descent from random starts.
    starts: int = 32
    steps: int = 30
    step_size: float = 0.12
    #: A direction is new if its cosine with the span of the better ones is below this, about 45 degrees.
    max_cosine: float = 0.7
    #: A few outliers would dominate the kurtosis. A row is one if its squared length passes slope * dimensions +
    #: offset, which 1 Gaussian row in 10,000 or fewer does.
    outlier_slope: float = 3.0
    outlier_offset: float = 16.0
    #: How far the search lowers the kurtosis of noise, in standard errors: offset + slope * sqrt(dimensions).
    noise_offset: float = 1.6
    noise_slope: float = 0.8
    #: With many rows, noise that is merely flat would pass. So the log of the kurtosis must also fall by this.
    min_drop: float = 0.2
    #: Once one axis has passed, the others need only this share of its drop.
    further_axes_share: float = 0.75
    #: One trait alone may just be evenly spread. So an axis must have this correlation with this many traits.
    min_trait_correlation: float = 0.3
    min_traits: int = 2
    #: An axis of labels must pass the mean largest eigenvalue of this many shuffles by this many standard deviations.
    label_shuffles: int = 20
    label_margin: float = 3.5


@dataclass(frozen=True)
class StateParameters:
    """The model in which each axis is on or off. Set by "The worst of three planted axes"."""

    iterations: int = 25
    #: EM starts from log odds of this many times a standard score: of a measured axis, of an axis of labels, and of
    #: how often a line has a label.
    measured_start: float = 4.0
    label_start: float = 3.0
    carrier_start: float = 2.0
    #: Priors stay this far from 0 and 1, so that no state dies out.
    min_prior: float = 0.02
    #: A label's rate under one combination of states is shrunk to its overall rate, as by this many rows.
    prior_rows: float = 2.0


@dataclass(frozen=True)
class TrialParameters:
    """The search among known trials."""

    #: Trials times lines times traits, a limit of docs/formats.md. It is 400 MB for each copy.
    max_cells: int = 50_000_000
    #: An axis must beat all of these, so each of the two tests has a level of 1%.
    shuffles: int = 99
    #: With many rows even trifles beat chance, so an axis of the means must also hold this share of their variance.
    min_variance_share: float = 0.03
    #: Axes are rotated to be on or off if each then has a kurtosis below this (two values have 1), and if there are
    #: this many trials for each. Fewer trials can be split cleanly by chance.
    max_two_state_kurtosis: float = 1.3
    min_trials_per_axis: int = 4
    #: The means alone cluster the trials if their silhouette reaches this. Otherwise the lines' responses do.
    min_means_silhouette: float = 0.6
    #: More would not be read.
    max_clusters: int = 20
    #: Below this mean Jaccard index over resampled lines, a cluster is dissolved (Hennig 2007).
    min_stability: float = 0.5
    resamples: int = 30


@dataclass(frozen=True)
class FactorParameters:
    """The permutation test against known factors."""

    #: The least p is then 0.001.
    shuffles: int = 999
    #: Clusters and axes are tested apart, each at half of 5%.
    significance: float = 0.025
    #: Three units have six orders, so no test of them could pass.
    min_units: int = 4
    #: A factor with more levels is a column of names.
    max_levels: int = 50
    #: Without trials, rows with equal factors are taken as one trial if a numeric factor has this many values, and
    #: this many rows share a set of values on average. Such factors were measured by trial, not by row.
    min_measured_values: int = 5
    min_rows_per_trial: int = 10


@dataclass(frozen=True)
class NamingParameters:
    """How a cluster or an axis is put in words. These change no number."""

    #: The most traits, and the most factors, in one name.
    max_terms: int = 3
    #: A trait is named if it shifts by this many standard deviations, and by this share of the largest shift.
    min_shift: float = 0.3
    min_share_of_largest: float = 1 / 3
    #: A measurement says more than the name of a site, so it is preferred unless its p is this many times larger.
    measured_preference: float = 5.0


@dataclass(frozen=True)
class ActuatorParameters:
    """The parameters of all stages, in the order in which they run."""

    grouping: GroupingParameters = GroupingParameters()
    traits: TraitParameters = TraitParameters()
    rows: RowParameters = RowParameters()
    axes: AxisParameters = AxisParameters()
    states: StateParameters = StateParameters()
    mixture: MixtureParameters = MixtureParameters()
    valleys: ValleyParameters = ValleyParameters()
    trials: TrialParameters = TrialParameters()
    factors: FactorParameters = FactorParameters()
    naming: NamingParameters = NamingParameters()


DEFAULTS = ActuatorParameters()
