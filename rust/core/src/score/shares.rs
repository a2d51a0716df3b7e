//! Shares the reads out among the sources by likelihood.
//!
//! A source gives a read from any place in its genome, with differences at a rate that varies along the genome as
//! a gamma distribution. So the number of differences is negative binomial, with a mean and a shape that are fitted
//! for each source. A read that is far from every genome then goes to the source that is far from its own.

use std::collections::BTreeMap;

use super::alignments::ErrorRates;
use super::evidence::ReadEvidence;
use super::parameters::SHARES;
use super::sources::Organism;

/// A fragment under one source.
#[derive(Clone, Copy)]
pub struct Origin {
    pub fragment: u32,
    pub source: u32,
    /// The chance that it is from that source.
    pub posterior: f64,
}

/// A piece's differences from one source.
#[derive(Clone, Copy)]
struct Differences {
    piece: u32,
    source: u32,
    count: f64,
}

/// The mean differences per base of a source's reads, and the shape of their gamma distribution.
#[derive(Clone, Copy)]
struct Divergence {
    rate: f64,
    shape: f64,
    /// Per base. Among a far source's many differences they do not stand out, and count as 0.
    indels: f64,
}

impl Divergence {
    /// Of one particular sequence with `count` differences in `len` bases.
    fn log_likelihood(self, count: f64, len: f64) -> f64 {
        let Self { rate, shape, indels } = self;
        let mean = rate * len;
        // An indel shifts the rest of a piece, which its LRD shows as any number of differences up to `most_shifted`.
        let most_shifted = (SHARES.shifted_share * len).ceil();
        let mut exactly = (shape / (shape + mean)).powf(shape);
        let mut shifted = 0.0;
        let mut log_sequences = 0.0;
        for fewer in (0..count as usize).map(|fewer| fewer as f64) {
            if count - fewer <= most_shifted {
                shifted += exactly / most_shifted;
            }
            exactly *= (shape + fewer) / (fewer + 1.0) * mean / (shape + mean);
            log_sequences += (3.0 * len / (fewer + 1.0)).ln();
        }
        let has_indel = (indels * len).min(SHARES.most_with_indel);
        ((1.0 - has_indel) * exactly + has_indel * shifted).max(f64::MIN_POSITIVE).ln() - log_sequences
    }
}

/// Weighted sums over pieces of k differences in L bases.
#[derive(Clone, Copy, Default)]
struct Moments {
    differences: f64,
    bases: f64,
    /// Of k (k - 1), whose mean is (rate L)^2 (1 + 1 / shape), and of L^2.
    pairs: f64,
    squared_bases: f64,
}

impl Moments {
    fn add(&mut self, count: f64, len: f64, weight: f64) {
        self.differences += weight * count;
        self.bases += weight * len;
        self.pairs += weight * count * (count - 1.0);
        self.squared_bases += weight * len * len;
    }

    fn refit(&self, divergence: &mut Divergence) {
        let rate = (self.differences / self.bases).max(SHARES.least_rate);
        let excess = self.pairs / (rate * rate * self.squared_bases) - 1.0;
        let [least, most] = SHARES.rate_shapes;
        divergence.rate = rate;
        divergence.shape = (1.0 / excess.max(1.0 / most)).max(least);
    }
}

/// Each fragment that any source's genomes have, once for each such source, in the order of the fragments.
pub fn share_out(evidence: &ReadEvidence, organisms: &[Organism], errors: ErrorRates) -> Vec<Origin> {
    let differences = differences(evidence, organisms);
    let fragment_of = |it: &Differences| evidence.pieces[it.piece as usize].fragment;
    let fragments: Vec<&[Differences]> = differences.chunk_by(|a, b| fragment_of(a) == fragment_of(b)).collect();
    let sizes: Vec<f64> = organisms.iter().map(|it| evidence.reference.genomes[it.genome].len as f64).collect();
    let first = |it: &Organism| Divergence {
        rate: SHARES.first_rates[usize::from(it.is_far)],
        shape: SHARES.first_shapes[usize::from(it.is_far)],
        indels: if it.is_far { 0.0 } else { errors.indels + SHARES.strain_indels },
    };
    let mut divergences: Vec<Divergence> = organisms.iter().map(first).collect();
    let mut origins = Vec::new();
    for _ in 0..SHARES.rounds {
        origins.clear();
        fragments.iter().for_each(|pieces| push_likelihoods(evidence, pieces, &divergences, &sizes, &mut origins));
        let shares = fit_shares(evidence, &origins, organisms.len());
        let mut sums = vec![Moments::default(); organisms.len()];
        for (origins, pieces) in origins.chunk_by_mut(|a, b| a.fragment == b.fragment).zip(&fragments) {
            let total: f64 = origins.iter().map(|it| it.posterior * shares[it.source as usize]).sum();
            for origin in origins {
                origin.posterior *= shares[origin.source as usize] / total;
                let weight = origin.posterior * evidence.fragments[origin.fragment as usize].weight;
                for piece in pieces.iter().filter(|piece| piece.source == origin.source) {
                    sums[origin.source as usize].add(
                        piece.count,
                        evidence.pieces[piece.piece as usize].len as f64,
                        weight,
                    );
                }
            }
        }
        divergences.iter_mut().zip(sums).for_each(|(divergence, sums)| sums.refit(divergence));
    }
    origins
}

/// By piece and source. A piece is measured on the best of a source's genomes, and a close source's own comes first.
fn differences(evidence: &ReadEvidence, organisms: &[Organism]) -> Vec<Differences> {
    let mut all = Vec::new();
    let mut lrds: Vec<Option<u32>> = vec![None; evidence.pieces.len()];
    for (organism, source) in organisms.iter().zip(0..) {
        let others = organism.others.iter().flat_map(|&genome| &evidence.hits[genome]);
        for hit in others.clone() {
            let lrd = &mut lrds[hit.piece as usize];
            *lrd = Some(lrd.map_or(hit.lrd, |lrd| lrd.min(hit.lrd)));
        }
        let own = &evidence.hits[organism.genome];
        let handicap = if organism.is_far { 0 } else { SHARES.paralogue_lrd };
        for hit in own {
            let lrd = &mut lrds[hit.piece as usize];
            *lrd = Some(lrd.map_or(hit.lrd, |lrd| hit.lrd.min(lrd + handicap)));
        }
        for hit in own.iter().chain(others) {
            if let Some(lrd) = lrds[hit.piece as usize].take() {
                all.push(Differences {
                    piece: hit.piece,
                    source,
                    count: (lrd as f64 / SHARES.lrd_per_difference).round(),
                });
            }
        }
    }
    all.sort_by_key(|it| it.piece);
    all
}

/// Appends a fragment's origins, each with its likelihood relative to the best in place of the posterior.
fn push_likelihoods(
    evidence: &ReadEvidence,
    pieces: &[Differences],
    divergences: &[Divergence],
    sizes: &[f64],
    out: &mut Vec<Origin>,
) {
    let fragment = evidence.pieces[pieces[0].piece as usize].fragment;
    let first = out.len();
    for piece in pieces {
        if out[first..].iter().all(|origin| origin.source != piece.source) {
            out.push(Origin { fragment, source: piece.source, posterior: 1.0 });
        }
    }
    let origins = &mut out[first..];
    if origins.len() == 1 {
        return;
    }
    for origin in &mut *origins {
        let source = origin.source as usize;
        let of_piece = |found: &[Differences]| {
            let len = evidence.pieces[found[0].piece as usize].len as f64;
            let missed = found.iter().map(|it| it.count).fold((SHARES.missed_divergence * len).round(), f64::max);
            let count = found.iter().find(|it| it.source == origin.source).map_or(missed, |it| it.count);
            divergences[source].log_likelihood(count, len)
        };
        origin.posterior = pieces.chunk_by(|a, b| a.piece == b.piece).map(of_piece).sum::<f64>() - sizes[source].ln();
    }
    let best = origins.iter().map(|origin| origin.posterior).fold(f64::MIN, f64::max);
    origins.iter_mut().for_each(|origin| origin.posterior = (origin.posterior - best).exp());
}

/// Expectation-maximisation, on the distinct patterns of likelihoods.
fn fit_shares(evidence: &ReadEvidence, likelihoods: &[Origin], sources: usize) -> Vec<f64> {
    const STEPS_PER_NAT: f64 = 8.0;
    const NEGLIGIBLE: f64 = 1e-9;
    let mut certain = vec![0.0; sources];
    let mut patterns = BTreeMap::<Vec<(u32, i32)>, f64>::new();
    for origins in likelihoods.chunk_by(|a, b| a.fragment == b.fragment) {
        let weight = evidence.fragments[origins[0].fragment as usize].weight;
        let mut likely = origins.iter().filter(|origin| origin.posterior > NEGLIGIBLE);
        if likely.clone().count() > 1 {
            let rounded = |origin: &Origin| (origin.source, (STEPS_PER_NAT * origin.posterior.ln()).round() as i32);
            *patterns.entry(likely.map(rounded).collect()).or_default() += weight;
        } else if let Some(only) = likely.next() {
            certain[only.source as usize] += weight;
        }
    }
    let unrounded = |&(source, steps): &(u32, i32)| (source as usize, (steps as f64 / STEPS_PER_NAT).exp());
    let patterns: Vec<(Vec<(usize, f64)>, f64)> =
        patterns.iter().map(|(pattern, &weight)| (pattern.iter().map(unrounded).collect(), weight)).collect();
    let total = certain.iter().sum::<f64>() + patterns.iter().map(|(_, weight)| weight).sum::<f64>();
    let mut shares = vec![1.0 / sources as f64; sources];
    for _ in 0..SHARES.most_steps {
        let mut counts = certain.clone();
        for (pattern, weight) in &patterns {
            let sum: f64 = pattern.iter().map(|&(source, likelihood)| shares[source] * likelihood).sum();
            pattern
                .iter()
                .for_each(|&(source, likelihood)| counts[source] += weight * shares[source] * likelihood / sum);
        }
        let next: Vec<f64> = counts.iter().map(|count| (count / total).max(f64::EPSILON)).collect();
        let is_settled = next.iter().zip(&shares).all(|(next, share)| (next - share).abs() <= SHARES.tolerance);
        shares = next;
        if is_settled {
            break;
        }
    }
    shares
}
