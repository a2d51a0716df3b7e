//! From the evidence to the sources, each with its figures.

use rayon::prelude::*;

use super::alignments::{ErrorRates, PieceAligner};
use super::evidence::{Hit, ReadEvidence};
use super::parameters::{ALIGNMENTS, SHARES, SOURCES};
use super::reads::PackedReads;
use super::rivals::{Verdict, judge};
use super::shares::{Origin, share_out};
use super::sources::{Organism, best_alone, call_sources};
use super::spread::Spread;
use crate::align::MapContext;
use crate::taxonomy::Naming;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceCall {
    /// The commonest source that the set has or, if it has none, the commonest of all.
    Winner,
    Present,
    /// The nearest genome to an organism that the set lacks.
    Relative,
}

#[derive(Clone, Debug)]
pub struct SampleSource {
    pub genome: usize,
    pub call: SourceCall,
    /// Its share of all reads.
    pub of_all_reads: f64,
    /// Its share of the reads that the sources explain.
    pub share: f64,
    /// Its share of the sources' depths.
    pub abundance: f64,
    pub depth: f64,
    pub identity: f64,
    /// The identity that reads without errors would have, not counting indels.
    pub ani: f64,
    pub support: f64,
    /// The genomes that the reads cannot tell from this one.
    pub indistinguishable: Vec<usize>,
    pub naming: Naming,
    /// The share of the genome that its reads come from.
    pub(super) reach: f64,
    /// By how many differences a base other genomes are further from the reads, where that is known.
    pub(super) deficits: Vec<(usize, f64)>,
}

/// The winner first, then by share. `reads_in_all` is the number of fragments that the evidence was drawn from.
pub fn profile(
    evidence: &ReadEvidence,
    reads: &PackedReads,
    context: MapContext,
    reads_in_all: u64,
    seed: u64,
) -> Vec<SampleSource> {
    let new_aligner = || PieceAligner::new(evidence, reads, context);
    let errors = new_aligner().error_rates();
    let organisms = call_sources(&mut new_aligner(), errors);
    let describe = |organisms: &[Organism]| describe_all(new_aligner, organisms, errors, reads_in_all, seed);
    let sources = describe(&organisms);
    // A genome that beats chance wins, even if the model of the mixture leaves it no reads.
    if sources.is_empty() { describe(best_alone(&mut new_aligner(), errors).as_slice()) } else { sources }
}

fn describe_all<'a>(
    new_aligner: impl Fn() -> PieceAligner<'a> + Send + Sync,
    organisms: &[Organism],
    errors: ErrorRates,
    reads_in_all: u64,
    seed: u64,
) -> Vec<SampleSource> {
    let evidence = new_aligner().evidence;
    let origins = share_out(evidence, organisms, errors);
    let scale = reads_in_all as f64 / evidence.weight;
    let verdicts = judge_each(evidence, organisms, &origins, seed);
    let unshown: Vec<usize> =
        (0..organisms.len()).filter(|&at| organisms[at].is_source && verdicts[at].is_none()).collect();
    let describe = |aligner: &mut PieceAligner, (number, verdict): (usize, Option<Verdict>)| {
        measure(aligner, &weights_of(evidence, &origins, number), verdict?, errors, scale)
    };
    let mut sources: Vec<SampleSource> =
        verdicts.into_par_iter().enumerate().map_init(new_aligner, describe).flatten().collect();

    // A source that no genome is left to show still has its share.
    let unshown =
        unshown.iter().map(|&number| weights_of(evidence, &origins, number).iter().sum::<f64>() / evidence.weight);
    let explained: f64 = sources.iter().map(|source| source.of_all_reads).chain(unshown).sum();
    let depth: f64 = sources.iter().map(|source| source.depth).sum();
    for source in &mut sources {
        source.share = source.of_all_reads / explained;
        source.abundance = source.depth / depth;
    }
    sources.sort_by(|a, b| b.share.total_cmp(&a.share));
    if !sources.is_empty() {
        let winner = sources.iter().position(|source| source.call == SourceCall::Present).unwrap_or(0);
        sources[..=winner].rotate_right(1);
        sources[0].call = SourceCall::Winner;
    }
    sources
}

/// Each fragment's weight for one source. Slight chances are dropped, so that most weights are 0.
fn weights_of(evidence: &ReadEvidence, origins: &[Origin], source: usize) -> Vec<f64> {
    let mut weights = vec![0.0; evidence.fragments.len()];
    for origin in origins.iter().filter(|it| it.source as usize == source && it.posterior >= SHARES.least_posterior) {
        weights[origin.fragment as usize] = origin.posterior * evidence.fragments[origin.fragment as usize].weight;
    }
    weights
}

/// No genome shows two organisms. One whose nearest is taken gets the next, or none.
fn judge_each(evidence: &ReadEvidence, organisms: &[Organism], origins: &[Origin], seed: u64) -> Vec<Option<Verdict>> {
    let mut is_taken = vec![false; evidence.hits.len()];
    let judge_one = |(number, organism): (usize, &Organism)| {
        if !organism.is_source {
            return None;
        }
        let is_awaited = |genome: usize| organisms[number + 1..].iter().any(|later| later.genome == genome);
        let is_free = |&genome: &usize| !is_taken[genome] && (genome == organism.genome || !is_awaited(genome));
        let candidates: Vec<usize> = (0..is_taken.len()).filter(is_free).collect();
        let verdict = judge(evidence, &weights_of(evidence, origins, number), organism.genome, &candidates, seed)?;
        is_taken[verdict.genome] = true;
        Some(verdict)
    };
    organisms.iter().enumerate().map(judge_one).collect()
}

/// The figures that need no other source. None if no read is left to it.
fn measure(
    aligner: &mut PieceAligner,
    weights: &[f64],
    verdict: Verdict,
    errors: ErrorRates,
    scale: f64,
) -> Option<SampleSource> {
    let evidence = aligner.evidence;
    let Verdict { genome, support, indistinguishable, deficits } = verdict;
    let weight = |hit: &Hit| weights[evidence.fragment_number(hit)];
    let hits: Vec<Hit> = evidence.hits[genome].iter().copied().filter(|hit| weight(hit) > 0.0).collect();
    let spread = Spread::new(&evidence.fragment_positions(&hits), evidence.reference.positions_of(genome));
    let credit = |hit: &Hit| spread.credit(evidence.position(hit));

    let weighed = |weight: &dyn Fn(&Hit) -> f64| hits.iter().map(|hit| (*hit, weight(hit))).collect::<Vec<_>>();
    let identity = aligner.identity(&weighed(&weight), ALIGNMENTS.source_pieces)?;
    // Pile-ups are plasmids, conserved genes or another source's reads. They tell neither depth nor divergence.
    let even = weighed(&|hit| weight(hit) * credit(hit));
    let mut typical = without_far_outliers(evidence, &even);
    // Repeats change slowly, and sketches leave them out too.
    if 2 * typical.iter().filter(|(hit, _)| hit.is_comparable).count() > typical.len() {
        typical.retain(|(hit, _)| hit.is_comparable);
    }
    let is_altered = typical.len() < hits.len() || hits.iter().any(|hit| credit(hit) < 1.0);
    let even_identity = if is_altered { aligner.identity(&typical, ALIGNMENTS.source_pieces)? } else { identity };
    let ani = 1.0 - (even_identity.substitutions - errors.substitutions).max(0.0);
    let bases: f64 = even.iter().map(|(hit, weight)| weight * evidence.piece(hit).len as f64).sum();
    Some(SampleSource {
        genome,
        call: if ani >= SOURCES.species_identity { SourceCall::Present } else { SourceCall::Relative },
        of_all_reads: weights.iter().sum::<f64>() / evidence.weight,
        share: 0.0,
        abundance: 0.0,
        depth: scale * bases / evidence.reference.genomes[genome].len as f64,
        identity: identity.of_reads,
        ani,
        support,
        indistinguishable,
        naming: Naming::default(),
        reach: spread.reach,
        deficits: deficits.into_iter().map(|(rival, lrd)| (rival, lrd / SHARES.lrd_per_difference)).collect(),
    })
}

/// Pieces that differ far more than most are paralogues, or conserved genes of something that the set lacks.
fn without_far_outliers(evidence: &ReadEvidence, hits: &[(Hit, f64)]) -> Vec<(Hit, f64)> {
    let distance = |hit: &Hit| hit.lrd as f64 / evidence.piece(hit).ceiling() as f64;
    let mut distances: Vec<(f64, f64)> = hits.iter().map(|(hit, weight)| (distance(hit), *weight)).collect();
    distances.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = distances.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let median = distances.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    let most = ALIGNMENTS.outlier_factor * median.map_or(1.0, |it| it.0) + ALIGNMENTS.outlier_margin;
    hits.iter().copied().filter(|(hit, _)| distance(hit) <= most).collect()
}
