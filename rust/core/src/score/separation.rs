//! Whether the reads that prefer one genome and those that prefer a related one are of two organisms.
//!
//! That both kinds exist is not enough. The reads of an organism that the set lacks scatter over its relatives,
//! and errors make some reads prefer the wrong strain. But one organism has one base at each site. So take the
//! pieces that prefer the rarer genome, and the sites that make them do so, and ask the other reads there: the
//! witnesses. In a pure sample they agree. In a mixture they contradict as often as they are of the commoner
//! source, all along the genome, and for more pieces than errors explain.

use super::alignments::{AlignedPiece, ErrorRates, FacingBase, PieceAligner};
use super::evidence::{Hit, PREFERENCE, ReadEvidence, preference};
use super::parameters::{SEPARATION, SOURCES};
use super::witnesses::{Witnesses, log_odds_of_mixture};
use crate::align::genomes::SUBSTITUTION;

/// A piece that is found in both genomes.
#[derive(Clone, Copy)]
struct SharedPiece {
    minor: Hit,
    major: Hit,
    /// On the major genome.
    position: usize,
    weight: f64,
    /// 1 if it prefers the minor genome, as most of its fragment's pieces do; -1 if the major; and else 0.
    side: i64,
}

impl SharedPiece {
    fn prefers_minor(&self) -> bool {
        self.side > 0
    }

    fn prefers_major(&self) -> bool {
        self.side < 0
    }
}

/// What the alignments say of a piece that prefers the minor genome.
struct Testimony {
    position: usize,
    fragment: usize,
    weight: f64,
    /// The sites that favour the minor genome, less those that favour the major.
    lead: usize,
    len: usize,
    /// The share of its witnesses that contradict it, if it has any.
    contradiction: Option<f64>,
}

/// `counts` says whether a piece, at its lesser LRD, has a say. `are_close` if only close pieces do.
pub fn are_two_organisms(
    aligner: &mut PieceAligner,
    genomes: [usize; 2],
    errors: ErrorRates,
    are_close: bool,
    counts: impl Fn(&Hit) -> bool,
) -> bool {
    let shared = shared_pieces(aligner.evidence, genomes, counts);
    let telling: Vec<SharedPiece> =
        shared.iter().copied().filter(|it| it.prefers_minor() || it.prefers_major()).collect();
    let major_share = 1.0 - minor_weight(&telling) / total_weight(&telling);
    let typical = without_fullest_bins(&telling);
    let minor: Vec<&SharedPiece> = typical.iter().filter(|it| it.prefers_minor()).collect();
    let error = SEPARATION.least_error.max(errors.substitutions + errors.indels);
    let total = total_weight(&typical);

    // The LRDs overstate the leads, if anything, and settle most cases without an alignment.
    let lrd_lead = |it: &SharedPiece| (it.major.lrd - it.minor.lrd).div_ceil(SUBSTITUTION - PREFERENCE / 2) as usize;
    let leading_by_lrd = |sites: usize| minor.iter().filter(|it| lrd_lead(it) >= sites).map(|it| it.weight).collect();
    let by_error = |sites: usize| total * error * error.max(SEPARATION.further_error).powi(sites as i32 - 1);
    let mut leads = 1..=SEPARATION.most_sites;
    if !leads.clone().any(|sites| exceed_errors(leading_by_lrd(sites), by_error(sites))) {
        return false;
    }
    let testimonies = testimonies(aligner, &minor, &shared);
    let scale = minor_weight(&typical) / testimonies.iter().map(|it| it.weight).sum::<f64>();
    let may_be_unheard = are_close && lead_like_another_species(&testimonies);
    // Heteroplasmy cannot look like another species, and a short gene has few loci.
    let least_loci = if may_be_unheard { 1 } else { SEPARATION.least_loci };
    if matches!(
        hear(&testimonies.iter().filter(|it| it.lead > 0).collect::<Vec<_>>(), major_share, least_loci),
        Hearing::Confirmed
    ) {
        return false;
    }
    // Errors give small leads, so pieces with at least one, two and more sites are judged in turn.
    leads.any(|sites| {
        let leading: Vec<&Testimony> = testimonies.iter().filter(|it| it.lead >= sites).collect();
        let weights =
            |real: &dyn Fn(&Testimony) -> f64| leading.iter().map(|it| scale * it.weight * real(it)).collect();
        match hear(&leading, major_share, least_loci) {
            // Only the pieces that are contradicted can be of a second organism.
            Hearing::Contradicted(usually) => {
                exceed_errors(weights(&|it| it.contradiction.unwrap_or(usually) / major_share), by_error(sites))
            }
            Hearing::Undecided => {
                sites == 1 && may_be_unheard && exceed_errors(weights(&|_| 1.0), by_error(SEPARATION.most_sites))
            }
            Hearing::Confirmed => false,
        }
    })
}

/// What the witnesses say of some pieces.
enum Hearing {
    /// In this share.
    Contradicted(f64),
    Undecided,
    Confirmed,
}

fn hear(testimonies: &[&Testimony], major_share: f64, least_loci: usize) -> Hearing {
    let heard: Vec<&&Testimony> = testimonies.iter().filter(|it| it.contradiction.is_some()).collect();
    let contradiction = heard.iter().filter_map(|it| it.contradiction).sum::<f64>() / heard.len().max(1) as f64;
    // The pieces of a long read are no independent draws, and nor are those that lie on one site.
    let fragments = distinct(heard.iter().map(|it| it.fragment));
    let contradicted = heard.iter().filter(|it| it.contradiction > Some(0.0));
    let loci = distinct(contradicted.map(|it| it.position / (2 * it.len)));
    let log_odds = fragments as f64 * log_odds_of_mixture(contradiction, major_share);
    if log_odds.abs() < SEPARATION.least_log_odds {
        Hearing::Undecided
    } else if log_odds > 0.0 && contradiction >= SEPARATION.least_contradiction * major_share && loci >= least_loci {
        Hearing::Contradicted(contradiction)
    } else {
        Hearing::Confirmed
    }
}

/// By position on the genome that more of them prefer.
fn shared_pieces(evidence: &ReadEvidence, [a, b]: [usize; 2], counts: impl Fn(&Hit) -> bool) -> Vec<SharedPiece> {
    let shared_piece = |[minor, major]: [Option<&Hit>; 2]| {
        let (&minor, &major) = minor.zip(major).filter(|(a, b)| a.is_comparable && b.is_comparable)?;
        let piece = SharedPiece {
            minor,
            major,
            position: 0,
            weight: evidence.weight_of(&minor),
            side: preference(minor.lrd, major.lrd),
        };
        counts(if minor.lrd < major.lrd { &minor } else { &major }).then_some(piece)
    };
    let mut shared: Vec<SharedPiece> = evidence.side_by_side(a, b).filter_map(shared_piece).collect();
    for pieces in shared.chunk_by_mut(|a, b| evidence.fragment_number(&a.major) == evidence.fragment_number(&b.major)) {
        let side = pieces.iter().map(|piece| piece.side).sum::<i64>().signum();
        pieces.iter_mut().filter(|piece| piece.side != side).for_each(|piece| piece.side = 0);
    }
    let major_weight: f64 = shared.iter().filter(|it| it.prefers_major()).map(|it| it.weight).sum();
    let is_reversed = minor_weight(&shared) > major_weight;
    for piece in &mut shared {
        if is_reversed {
            std::mem::swap(&mut piece.minor, &mut piece.major);
            piece.side = -piece.side;
        }
        piece.position = evidence.position(&piece.major);
    }
    shared.sort_unstable_by_key(|it| (it.position, it.major.piece));
    shared
}

fn total_weight(pieces: &[SharedPiece]) -> f64 {
    pieces.iter().map(|it| it.weight).sum()
}

fn minor_weight(pieces: &[SharedPiece]) -> f64 {
    pieces.iter().filter(|it| it.prefers_minor()).map(|it| it.weight).sum()
}

/// Cuts the pieces into bins of equal number, and drops those in which the most prefer the minor genome.
fn without_fullest_bins(telling: &[SharedPiece]) -> Vec<SharedPiece> {
    let minor = telling.iter().filter(|it| it.prefers_minor()).count();
    let count = (minor / SEPARATION.reads_per_bin).clamp(1, SEPARATION.most_bins);
    let mut bins: Vec<(f64, &[SharedPiece])> = telling
        .chunks(telling.len().div_ceil(count).max(1))
        .map(|bin| (minor_weight(bin) / total_weight(bin), bin))
        .collect();
    bins.sort_by(|a, b| a.0.total_cmp(&b.0));
    bins.truncate(bins.len() - (SEPARATION.trimmed_share * bins.len() as f64) as usize);
    bins.sort_by_key(|(_, bin)| bin[0].position);
    bins.into_iter().flat_map(|(_, bin)| bin).copied().collect()
}

/// Whether pieces of these weights are clearly more than the weight that is expected `by_error`.
fn exceed_errors(weights: Vec<f64>, by_error: f64) -> bool {
    let count = weights.iter().filter(|&&weight| weight > 0.0).count();
    // In units of pieces, to judge the sampling error.
    let expected = by_error / weights.iter().sum::<f64>() * count as f64;
    count >= SOURCES.least_reads && count as f64 >= expected + SOURCES.deviations * expected.sqrt()
}

/// Aligns some of the `minor` pieces, and their witnesses.
fn testimonies(aligner: &mut PieceAligner, minor: &[&SharedPiece], shared: &[SharedPiece]) -> Vec<Testimony> {
    let evidence = aligner.evidence;
    let witnesses = Witnesses::new(evidence, shared.iter().map(|piece| piece.major));
    let testify = |piece: &SharedPiece| {
        let len = evidence.piece(&piece.major).len as usize;
        let (sites, against) = telling_sites(&aligner.align(&piece.minor), &aligner.align(&piece.major), len);
        let lead = sites.len().saturating_sub(against);
        Testimony {
            position: piece.position,
            fragment: evidence.fragment_number(&piece.major),
            weight: piece.weight,
            lead,
            len,
            contradiction: (lead > 0).then(|| witnesses.contradiction(aligner, &piece.major, &sites)).flatten(),
        }
    };
    witnesses.select(minor, |piece| piece.major).into_iter().map(testify).collect()
}

/// Whether the reads that are `far` from a genome are of another organism than those that are `close` to it.
/// Their differences must then be contradicted by the close reads, and confirmed by each other, as errors are not.
pub fn are_of_a_relative(aligner: &mut PieceAligner, far: &[Hit], close: &[Hit]) -> bool {
    let evidence = aligner.evidence;
    let weight = |hits: &[Hit]| hits.iter().map(|hit| evidence.weight_of(hit)).sum::<f64>();
    if weight(far) < SEPARATION.least_far_share * weight(close) {
        return false;
    }
    let mut log_odds_by = |hits: &[Hit]| {
        let witnesses = Witnesses::new(evidence, hits.iter().copied());
        let log_odds = |hit: Hit| {
            let mut sites = aligner.align(&hit).columns;
            sites.retain(|column| !column.matches);
            Some(log_odds_of_mixture(witnesses.contradiction(aligner, &hit, &sites)?, 1.0))
        };
        witnesses.select(far, |hit| *hit).into_iter().filter_map(log_odds).sum::<f64>()
    };
    log_odds_by(close) >= SEPARATION.least_log_odds && log_odds_by(far) <= -SEPARATION.least_log_odds
}

/// The columns on the major genome at which a piece has the minor's base, and the number at which it is the reverse.
fn telling_sites(on_minor: &AlignedPiece, on_major: &AlignedPiece, len: usize) -> (Vec<FacingBase>, usize) {
    let mut matches_minor = vec![None; len];
    on_minor.columns.iter().for_each(|column| matches_minor[column.offset] = Some(column.matches));
    let differing = on_major.columns.iter().filter(|column| matches_minor[column.offset] == Some(!column.matches));
    let (against, sites): (Vec<FacingBase>, Vec<FacingBase>) = differing.partition(|column| column.matches);
    (sites, against.len())
}

/// No one organism is close to two genomes that are this far apart.
fn lead_like_another_species(testimonies: &[Testimony]) -> bool {
    let far = testimonies.iter().filter(|it| it.lead as f64 >= SEPARATION.species_lead * it.len as f64);
    let far = distinct(far.map(|it| it.fragment));
    far >= SOURCES.least_reads && 2 * far > distinct(testimonies.iter().map(|it| it.fragment))
}

fn distinct(numbers: impl Iterator<Item = usize>) -> usize {
    numbers.collect::<rustc_hash::FxHashSet<_>>().len()
}
