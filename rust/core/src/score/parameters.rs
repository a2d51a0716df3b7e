//! The thresholds of each stage. `benchmarks/score.py` and `benchmarks/mixtures.py` measure what they lead to.

pub struct SampleParameters {
    /// The bases of the reads that are aligned. With `least_cost`, that is 50,000 short reads or pairs, whose
    /// sampling error adds up to less than 1% over the shares of 15 sources.
    pub usual_bases: u64,
    /// The same where the usual sample cannot tell a source's genome from another. It takes 30 to 100 MB.
    pub deep_bases: u64,
    /// A read or pair counts as at least this many bases.
    pub least_cost: u64,
    /// Beside that, each genome keeps this many reads that have its anchors, so that a rare source is not lost...
    pub reads_per_genome: u64,
    /// ...but no more than this many for all genomes together...
    pub reads_of_all_genomes: u64,
    /// ...unless that leaves each fewer than this...
    pub least_reads_per_genome: u64,
    /// ...and a long read counts once for each so many bases.
    pub long_read_cost: u64,
    /// A sequence that is this much of what was kept, such as an adapter dimer, stands only for its own copies.
    pub frequent_share: f64,
    /// The model holds this many hits (120 MB). Among thousands of relatives, that is a part of the sample.
    pub most_hits: usize,
}

pub const SAMPLE: SampleParameters = SampleParameters {
    usual_bases: 15_000_000,
    deep_bases: 120_000_000,
    least_cost: 300,
    reads_per_genome: 500,
    reads_of_all_genomes: 200_000,
    least_reads_per_genome: 50,
    long_read_cost: 2000,
    frequent_share: 0.001,
    most_hits: 6_000_000,
};

pub struct ScreenParameters {
    /// A set of up to this many bases is searched whole, in under a second.
    pub unscreened_bases: u64,
    /// An anchor is real if the nearest 32 bases of its flanks differ less than chance by this many standard
    /// deviations. One chance match in 100,000 does.
    pub flank_deviations: f32,
    /// A genome survives with this many anchors that no better genome has...
    pub least_new_anchors: usize,
    /// ...if they are this much of those that reads have. Errors in deep reads give a source's sister species 7%.
    pub new_share: f64,
    /// This much is enough if half of them have `close_flanks`, which differ by at most that.
    pub close_new_share: f64,
    pub close_flanks: f64,
    /// A genome that adds nothing survives as a rival if its flanks differ by at most this much more than the best...
    pub rival_excess: f64,
    /// ...and reads have this much as many of its anchors, in proportion. One that shares only a plasmid has fewer.
    pub rival_seen: f64,
    /// Of one genome's relatives, this many survive, or as many as have `relatives_bases`.
    pub most_relatives: usize,
    pub relatives_bases: u64,
    /// Organelles and viruses may be too far from the reads to share an anchor. Genomes under this size survive
    /// anyway, up to `small_bases` of them.
    pub small_genome: u64,
    pub small_bases: u64,
    /// If the survivors have fewer bases than this, the next best join them.
    pub spare_bases: u64,
}

pub const SCREEN: ScreenParameters = ScreenParameters {
    unscreened_bases: 100_000_000,
    flank_deviations: 4.5,
    least_new_anchors: 3,
    new_share: 0.2,
    close_new_share: 0.05,
    close_flanks: 0.03,
    rival_excess: 0.015,
    rival_seen: 0.3,
    most_relatives: 12,
    relatives_bases: 32_000_000,
    small_genome: 500_000,
    small_bases: 32_000_000,
    spare_bases: 16_000_000,
};

pub struct SearchParameters {
    /// This many pieces of the sample decide whether spaced seeds, which cost ten times as much, are needed.
    pub trial_pieces: usize,
    /// They are if contiguous seeds find fewer than this many, which is too few to judge by...
    pub least_found: usize,
    /// ...or if they would find this much more.
    pub least_gain: f64,
    /// Their table takes 16 bytes a base, so beyond this many bases it is built only on request.
    pub most_spaced_bases: u64,
    /// Threads take the sample in parts of this many bases.
    pub batch_bases: usize,
}

pub const SEARCH: SearchParameters = SearchParameters {
    trial_pieces: 2000,
    least_found: 20,
    least_gain: 0.05,
    most_spaced_bases: 250_000_000,
    batch_bases: 1 << 16,
};

pub struct ComplexityParameters {
    /// Every period up to 8 divides one of these. That covers poly-G, microsatellites and telomeres.
    pub periods: [usize; 4],
    /// A tandem repeat has this many bases in a row that equal those a period on. Chance gives one in 17 million.
    pub least_run: usize,
    /// Fewer repeated bases than this cannot make a read beat chance.
    pub least_masked: usize,
    /// A piece is all repeat, whatever its errors, if this share of its bases equal those a period on.
    /// DNA with 90% A and T reaches 0.41.
    pub periodic_share: f64,
}

pub const COMPLEXITY: ComplexityParameters =
    ComplexityParameters { periods: [5, 6, 7, 8], least_run: 12, least_masked: 20, periodic_share: 0.7 };

pub struct AlignmentParameters {
    /// A source's identity is measured on this many pieces, which gives it to 0.04%.
    pub source_pieces: usize,
    /// All other genomes share this many...
    pub other_pieces: usize,
    /// ...but each gets at least this many.
    pub least_other_pieces: usize,
    /// The error rate is measured on this many pairs of pieces that overlap.
    pub error_pairs: usize,
    /// With fewer bases of overlap than this it is unknown, and all differences count as real.
    pub least_overlap: f64,
    /// A pair with this many times the mean disagreement, and as many differences more, is of two organisms.
    pub outlier_factor: f64,
    /// A piece is no part of the ANI if its LRD is that many times the median, plus this share of the ceiling.
    pub outlier_margin: f64,
    /// This close to a gap, which base faces which is a matter of chance.
    pub gap_margin: usize,
}

pub const ALIGNMENTS: AlignmentParameters = AlignmentParameters {
    source_pieces: 600,
    other_pieces: 5000,
    least_other_pieces: 20,
    error_pairs: 600,
    least_overlap: 500.0,
    outlier_factor: 3.0,
    outlier_margin: 0.2,
    gap_margin: 3,
};

pub struct SpreadParameters {
    /// A genome is cut into bins that expect this many reads each, which is where empty ones tell most...
    pub reads_per_bin: usize,
    /// ...but into at least this many, so that one gene or plasmid is a small part...
    pub least_bins: usize,
    /// ...and none shorter than this.
    pub least_width: usize,
    /// Finer bins, down to a few genes, show reads that come in islands...
    pub island_width: usize,
    /// ...once this many standard deviations are taken off the reads that share a bin.
    pub island_deviations: f64,
    /// A bin is a pile-up if it has more than this many times the median of the bins that have reads, plus
    /// `pile_up_margin`. Poisson counts do so less than once in 1,000 bins.
    pub pile_up_factor: usize,
    pub pile_up_margin: usize,
}

pub const SPREAD: SpreadParameters = SpreadParameters {
    reads_per_bin: 2,
    least_bins: 32,
    least_width: 100,
    island_width: 4000,
    island_deviations: 1.5,
    pile_up_factor: 3,
    pile_up_margin: 4,
};

pub struct SourceParameters {
    /// A read is close to a genome if, errors aside, it differs by at most this. Most reads of the same species do.
    pub close_divergence: f64,
    /// It is far if its LRD is this many times what that allows.
    pub far_factor: f64,
    /// An indel adds as much to an LRD as this many substitutions, since it shifts all that follows.
    pub indel_cost: f64,
    /// A source has this many reads that fit it better than the other sources, at as many loci...
    pub least_reads: usize,
    /// ...or this many, if they are under `minor_share` of those that are explained. A few mobile genes of a
    /// common source would give it fewer.
    pub least_minor_reads: usize,
    pub minor_share: f64,
    /// The part of its genome that close reads must reach. Strains share 70% and more; plasmids and phages are 10%.
    pub least_reach: f64,
    /// The same for reads at any distance. Genera of one family share about a third; all bacteria share rRNA, 1%.
    pub least_relative_reach: f64,
    /// The share of unrelated reads that are found by chance, at most. Real ones do better than shuffled ones.
    pub chance: f64,
    /// A count beats what chance or errors give if it is this many standard deviations more.
    pub deviations: f64,
    /// No chance hit of 50 bases or more has an LRD under this share of the ceiling, about 12% divergence.
    pub certain_lrd: f64,
    pub certain_length: u32,
    /// Among up to this many pieces, one that is close to a genome is no accident.
    pub few_pieces: usize,
    /// Two genomes are relatives if this share of the reads that prefer either is found on the other too.
    pub related_share: f64,
    /// From this identity on, errors aside, the set has the source's species (Jain et al. 2018).
    pub species_identity: f64,
}

pub const SOURCES: SourceParameters = SourceParameters {
    close_divergence: 0.035,
    far_factor: 1.5,
    indel_cost: 3.0,
    least_reads: 5,
    least_minor_reads: 10,
    minor_share: 0.05,
    least_reach: 0.4,
    least_relative_reach: 0.15,
    chance: 0.01,
    deviations: 4.0,
    certain_lrd: 1.0 / 3.0,
    certain_length: 50,
    few_pieces: 20,
    related_share: 0.1,
    species_identity: 0.95,
};

pub struct SeparationParameters {
    /// The rarer genome's reads are counted in bins that expect this many, and in at most `most_bins`.
    pub reads_per_bin: usize,
    pub most_bins: usize,
    /// This share of the bins, the fullest, is left out: paralogues and recombined tracts lie there.
    pub trimmed_share: f64,
    /// This many of the remaining pieces are aligned, and for each, up to `most_witnesses` that overlap it.
    pub most_pieces: usize,
    pub most_witnesses: usize,
    /// A witness contradicts a piece if it has another base at this share of the telling sites that both cover.
    /// Its own errors stay under that.
    pub contradicting_share: f64,
    /// In a mixture, witnesses contradict about as often as they are of the commoner source. This much of that
    /// is asked for, since neither source need equal its genome.
    pub least_contradiction: f64,
    /// In a pure sample, errors and paralogues make at most this share contradict...
    pub pure_contradiction: f64,
    /// ...and a mixture must be this much likelier, as a natural logarithm.
    pub least_log_odds: f64,
    /// At least this share of a genome's reads may show another's base by error, as in damaged DNA.
    pub least_error: f64,
    /// Errors cluster, so each further telling site makes that only this much less likely.
    pub further_error: f64,
    /// More telling sites than this in a piece add nothing.
    pub most_sites: usize,
    /// Reads must contradict each other at this many loci. One or two are heteroplasmy.
    pub least_loci: usize,
    /// Without enough witnesses, close reads that lead by this share of their bases are of another species.
    pub species_lead: f64,
    /// A genome's far reads may be a relative's if they are this much beside its close ones. Paralogues give less.
    pub least_far_share: f64,
}

pub const SEPARATION: SeparationParameters = SeparationParameters {
    reads_per_bin: 3,
    most_bins: 256,
    trimmed_share: 0.25,
    most_pieces: 150,
    most_witnesses: 3,
    contradicting_share: 1.0 / 3.0,
    least_contradiction: 0.6,
    pure_contradiction: 0.15,
    least_log_odds: 5.0,
    least_error: 0.02,
    further_error: 0.2,
    most_sites: 6,
    least_loci: 3,
    species_lead: 0.05,
    least_far_share: 0.1,
};

pub struct ShareParameters {
    /// What a difference adds to an LRD on average: less than the most, since some p-mers find a twin nearby.
    pub lrd_per_difference: f64,
    /// The shape of the gamma distribution of divergence along a genome is fitted within this range.
    pub rate_shapes: [f64; 2],
    /// The differences per base and the shapes that close and far sources start from.
    pub first_rates: [f64; 2],
    pub first_shapes: [f64; 2],
    /// A source's differences per base are taken to be at least this, so that one error is never fatal.
    pub least_rate: f64,
    /// Indels per base between two strains, beside those that are errors.
    pub strain_indels: f64,
    /// An indel looks like up to this many differences per base of its piece.
    pub shifted_share: f64,
    /// Where more of the pieces than this have an indel, the fitted rate takes them in.
    pub most_with_indel: f64,
    /// A piece that is not found in a source differs from it by at least this.
    pub missed_divergence: f64,
    /// A piece that fits a close source's own genome worse than another of its genomes by more than this, four
    /// substitutions, has landed on a paralogue there.
    pub paralogue_lrd: u32,
    /// A read counts for no source that it is less likely than this to be from.
    pub least_posterior: f64,
    /// The shares and each source's divergence are fitted in turn this many times.
    pub rounds: usize,
    /// Expectation-maximisation stops when no share moves by more than this, or after `most_steps`.
    pub tolerance: f64,
    pub most_steps: usize,
}

pub const SHARES: ShareParameters = ShareParameters {
    lrd_per_difference: 22.0,
    rate_shapes: [0.5, 20.0],
    first_rates: [0.02, 0.12],
    first_shapes: [1.0, 12.0],
    least_rate: 0.002,
    strain_indels: 2e-4,
    shifted_share: 0.1,
    most_with_indel: 0.3,
    missed_divergence: 0.2,
    paralogue_lrd: 96,
    least_posterior: 1e-3,
    rounds: 3,
    tolerance: 1e-7,
    most_steps: 5000,
};

pub struct RivalParameters {
    /// Reads are resampled in this many groups, which is as good as singly and costs the same for any number.
    pub groups: usize,
    pub replicates: usize,
    /// A rival is found by at least this share of the source's reads.
    pub least_found: f64,
    /// Two genomes are compared on the pieces that both have, if those are this share of all...
    pub shared_share: f64,
    /// ...or this share, and give a lead of `clear_deviations`.
    pub least_shared_share: f64,
    pub clear_deviations: f64,
    /// A read from a part that one genome lacks may land on a paralogue there, and a few such would outvote the
    /// SNPs between two strains. So leads over this many times the `usual_quantile` of all are left out.
    pub outlier_factor: f64,
    pub usual_quantile: f64,
    /// The reads tell two genomes apart if one leads by this many standard deviations...
    pub told_apart: f64,
    /// ...and with this many, no replicate would say otherwise.
    pub beyond_doubt: f64,
    /// Only this many of the nearest rivals are resampled.
    pub most_resampled: usize,
}

pub const RIVALS: RivalParameters = RivalParameters {
    groups: 1000,
    replicates: 1000,
    least_found: 0.05,
    shared_share: 0.25,
    least_shared_share: 0.05,
    clear_deviations: 3.0,
    outlier_factor: 4.0,
    usual_quantile: 0.9,
    told_apart: 2.0,
    beyond_doubt: 5.0,
    most_resampled: 16,
};

pub struct TaxonParameters {
    /// This many genomes teach the rule for names, or as many as `most_comparisons` of flanks allow (a second).
    pub most_probes: usize,
    pub most_comparisons: usize,
    pub least_probes: usize,
    /// Two genomes have a distance if they share this many anchors with their flanks.
    pub least_windows: usize,
    /// A source's ANI is known to about this.
    pub resolution: f64,
    /// A source is less often of a new genus or family than of a new species.
    pub novelty_weight: f64,
    /// Shigella within E. coli would otherwise teach a set of 15 bacteria that the margin does not matter.
    pub least_slope_share: f64,
    /// Whole genomes from this size on diverge about `large_scale` times as fast as the prior's markers.
    pub large_genome: u64,
    pub large_scale: f64,
    /// Large genomes that share less than this part look closer than they are, through their conserved genes.
    /// They count as `far_distance` apart.
    pub least_shared: f64,
    pub far_distance: f64,
}

pub const TAXA: TaxonParameters = TaxonParameters {
    most_probes: 300,
    most_comparisons: 100_000_000,
    least_probes: 30,
    least_windows: 3,
    resolution: 0.0005,
    novelty_weight: 0.7,
    least_slope_share: 0.75,
    large_genome: 500_000,
    large_scale: 2.0,
    least_shared: 0.1,
    far_distance: 0.3,
};
