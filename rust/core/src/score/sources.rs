//! Calls the sources of a sample.
//!
//! Genomes are tried in the order of how much they would lower the reads' LRDs. One is a new source if the reads
//! that prefer it are spread over it, and are of another organism than those of each related source. If they are of
//! the same, the genome joins that source, and catches the reads that the source's own genome lacks.
//!
//! A first sweep hears only reads that are close to a genome, and finds what the set has. A second hears all, and
//! finds relatives of what it lacks. So an organism that the set lacks cannot hide one that it has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::alignments::{ErrorRates, PieceAligner};
use super::evidence::{Hit, ReadEvidence, preference};
use super::parameters::SOURCES;
use super::separation::{are_of_a_relative, are_two_organisms};
use super::spread::Spread;
use crate::align::genomes::{SUBSTITUTION, is_close};
use crate::lrd::DnaLrd;

/// The genomes that the reads of one organism are found in.
#[derive(Clone, Debug)]
pub struct Organism {
    /// A far organism may have the same as a close one.
    pub genome: usize,
    pub others: Vec<usize>,
    /// The second sweep found it.
    pub is_far: bool,
    /// It has the evidence of a source. One that has not only keeps its reads from being taken for another's.
    pub is_source: bool,
    /// The reads that are far from its genome are of another organism.
    has_relative: bool,
}

impl Organism {
    fn new(genome: usize, sweep: Sweep) -> Self {
        Self { genome, others: Vec::new(), is_far: sweep == Sweep::All, is_source: true, has_relative: false }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sweep {
    Close,
    All,
}

struct Caller<'a, 'b> {
    aligner: &'b mut PieceAligner<'a>,
    evidence: &'a ReadEvidence<'a>,
    errors: ErrorRates,
    organisms: Vec<Organism>,
    /// The reach of a genome that is all there. It is less than 1 for amplicons and captured genes.
    full_reach: f64,
}

pub fn call_sources(aligner: &mut PieceAligner, errors: ErrorRates) -> Vec<Organism> {
    let mut caller = Caller { evidence: aligner.evidence, aligner, errors, organisms: Vec::new(), full_reach: 1.0 };
    caller.sweep_twice();
    if caller.organisms.is_empty()
        && let Some(genome) = caller.best_beyond_chance()
    {
        caller.full_reach = caller.spread(genome, &caller.evidence.hits[genome]).reach;
        caller.organisms.push(Organism::new(genome, Sweep::All));
        caller.sweep_twice();
    }
    caller.organisms
}

/// The best genome that beats chance, as the only source.
pub fn best_alone(aligner: &mut PieceAligner, errors: ErrorRates) -> Option<Organism> {
    let caller = Caller { evidence: aligner.evidence, aligner, errors, organisms: Vec::new(), full_reach: 1.0 };
    Some(Organism::new(caller.best_beyond_chance()?, Sweep::All))
}

impl Caller<'_, '_> {
    fn sweep_twice(&mut self) {
        self.sweep(Sweep::Close);
        self.add_hidden_relatives();
        self.sweep(Sweep::All);
    }

    /// An organism that the set lacks may be nearest to the genome of one that it has.
    fn add_hidden_relatives(&mut self) {
        let evidence = self.evidence;
        let least = evidence.least_lrds(self.genomes());
        for number in 0..self.organisms.len() {
            let Organism { genome, is_far: false, .. } = self.organisms[number] else { continue };
            let is_best = |hit: &&Hit| hit.is_comparable && hit.lrd == least[hit.piece as usize];
            let best = evidence.hits[genome].iter().filter(is_best).copied();
            let (close, mut far): (Vec<Hit>, Vec<Hit>) = best.partition(|hit| hit.lrd <= self.limit(hit, Sweep::Close));
            far.retain(|hit| hit.lrd as f64 > SOURCES.far_factor * self.limit(hit, Sweep::Close) as f64);
            if !are_of_a_relative(self.aligner, &far, &close) {
                continue;
            }
            self.organisms[number].has_relative = true;
            let is_source = self.spread(genome, &far).reach >= SOURCES.least_relative_reach * self.full_reach;
            match self.same_organism(genome, &far, Sweep::All).filter(|&same| self.organisms[same].is_far) {
                Some(same) => {
                    self.organisms[same].others.push(genome);
                    self.organisms[same].is_source |= is_source;
                }
                None => self.organisms.push(Organism { is_source, ..Organism::new(genome, Sweep::All) }),
            }
        }
    }

    /// The LRD up to which a sweep hears a piece.
    fn limit(&self, hit: &Hit, sweep: Sweep) -> u32 {
        let ceiling = self.evidence.piece(hit).ceiling();
        let differences =
            SOURCES.close_divergence + self.errors.substitutions + SOURCES.indel_cost * self.errors.indels;
        let lost_pmers = 1.0 - (1.0 - differences.min(1.0)).powi(DnaLrd::READS.p as i32);
        if sweep == Sweep::Close { (lost_pmers * ceiling as f64) as u32 } else { ceiling }
    }

    fn genomes(&self) -> impl Iterator<Item = usize> {
        self.organisms.iter().map(|organism| organism.genome)
    }

    /// How much a genome would lower the `least` LRDs that a sweep hears.
    fn gain(&self, genome: usize, least: &[u32], sweep: Sweep) -> u64 {
        let lowered = |hit: &Hit| {
            let before = least[hit.piece as usize].min(self.limit(hit, sweep) + SUBSTITUTION);
            self.evidence.weight_of(hit) * before.saturating_sub(hit.lrd) as f64
        };
        self.evidence.hits[genome].iter().filter(|hit| hit.lrd < least[hit.piece as usize]).map(lowered).sum::<f64>()
            as u64
    }

    /// Gains only fall, so one that is still the greatest when it is brought up to date is the greatest of all.
    fn sweep(&mut self, sweep: Sweep) {
        let evidence = self.evidence;
        let mut least = evidence.least_lrds(self.genomes());
        let entry = |gain: u64, genome: usize| (gain, Reverse(evidence.name(genome)), genome);
        let mut queue: BinaryHeap<_> = (0..evidence.hits.len()).map(|genome| entry(u64::MAX, genome)).collect();
        while let Some((bound @ 1.., _, genome)) = queue.pop() {
            let gain = self.gain(genome, &least, sweep);
            if gain < bound {
                queue.push(entry(gain, genome));
                continue;
            }
            let own = self.own_hits(genome, &least, sweep);
            if let Some(same) = self.same_organism(genome, &own, sweep) {
                self.organisms[same].others.push(genome);
            } else if self.has_evidence(genome, &own, &least, sweep) {
                self.organisms.push(Organism::new(genome, sweep));
            } else {
                continue;
            }
            evidence.lower(&mut least, genome);
        }
        self.drop_superseded(sweep);
    }

    /// The hits in a genome that the sweep hears, and that are better than `least`.
    fn own_hits(&self, genome: usize, least: &[u32], sweep: Sweep) -> Vec<Hit> {
        let is_own = |(hit, votes): &(Hit, i64)| {
            *votes > 0 && preference(hit.lrd, least[hit.piece as usize]) > 0 && hit.lrd <= self.limit(hit, sweep)
        };
        self.evidence.with_votes(genome, least).into_iter().filter(is_own).map(|(hit, _)| hit).collect()
    }

    /// The organisms whose genomes are related to this one, the far ones first, and then those that fit its `own`
    /// hits best.
    fn relatives(&self, genome: usize, own: &[Hit]) -> Vec<usize> {
        let evidence = self.evidence;
        let mut relatives = Vec::new();
        for (number, other) in self.genomes().enumerate() {
            let theirs = &evidence.hits[other];
            let in_other = |hit: &Hit| theirs.binary_search_by_key(&hit.piece, |it| it.piece).ok().map(|at| theirs[at]);
            let shared: Vec<Hit> = own.iter().filter_map(in_other).collect();
            let prefers_other = |[ours, theirs]: &[Option<&Hit>; 2]| {
                theirs.is_some_and(|theirs| ours.is_none_or(|ours| theirs.lrd <= ours.lrd))
            };
            let of_other = evidence.side_by_side(genome, other).filter(prefers_other);
            let [also_ours, all] =
                of_other.fold([0; 2], |[both, all], [ours, _]| [both + usize::from(ours.is_some()), all + 1]);
            let is_share = |part: usize, all: usize| part > 0 && part as f64 >= SOURCES.related_share * all as f64;
            if is_share(shared.len(), own.len()) || is_share(also_ours, all) {
                let saving: u64 = shared.iter().map(|hit| (evidence.piece(hit).ceiling() - hit.lrd) as u64).sum();
                relatives.push((!self.organisms[number].is_far, Reverse(saving), number));
            }
        }
        relatives.sort_unstable();
        relatives.into_iter().map(|(_, _, number)| number).collect()
    }

    /// The organism that a genome's `own` hits are of, if they cannot be shown to be of a new one.
    fn same_organism(&mut self, genome: usize, own: &[Hit], sweep: Sweep) -> Option<usize> {
        let evidence = self.evidence;
        let relatives = self.relatives(genome, own);
        if own.len() < SOURCES.least_reads {
            return relatives.first().copied();
        }
        relatives.iter().copied().find(|&number| {
            let other = self.organisms[number].genome;
            // Reads that fit a third source better have no say.
            let thirds = relatives.iter().map(|&it| self.organisms[it].genome).filter(|&third| third != other);
            let by_thirds = evidence.least_lrds(thirds);
            let mut limits = vec![None; by_thirds.len()];
            for hit in &evidence.hits[genome] {
                limits[hit.piece as usize] = Some(by_thirds[hit.piece as usize].min(self.limit(hit, sweep)));
            }
            // Nor, about a far organism, have those of a close one that shares its genomes.
            let beside = self.organisms.iter().filter(|it| it.has_relative && self.organisms[number].is_far);
            for close in beside.flat_map(|it| &evidence.hits[it.genome]) {
                if close.lrd <= self.limit(close, Sweep::Close) {
                    limits[close.piece as usize] = None;
                }
            }
            let counts = |hit: &Hit| Some(hit.lrd) <= limits[hit.piece as usize];
            !are_two_organisms(self.aligner, [genome, other], self.errors, sweep == Sweep::Close, counts)
        })
    }

    fn spread(&self, genome: usize, hits: &[Hit]) -> Spread {
        Spread::new(&self.evidence.fragment_positions(hits), self.evidence.reference.positions_of(genome))
    }

    /// Whether a genome's `own` hits are enough, beat chance, and lie all over it.
    fn has_evidence(&self, genome: usize, own: &[Hit], least: &[u32], sweep: Sweep) -> bool {
        let evidence = self.evidence;
        let explained = evidence.pieces.iter().zip(least).filter(|(piece, least)| **least < piece.ceiling()).count();
        let is_minor = (own.len() as f64) < SOURCES.minor_share * explained as f64;
        let least_reads = if is_minor { SOURCES.least_minor_reads } else { SOURCES.least_reads };
        // Between close strains most reads fit both, and those show the reach as well as any.
        let fits = |(hit, votes): &(Hit, i64)| {
            *votes >= 0 && preference(hit.lrd, least[hit.piece as usize]) >= 0 && hit.lrd <= self.limit(hit, sweep)
        };
        let fitting: Vec<Hit> =
            evidence.with_votes(genome, least).into_iter().filter(fits).map(|(hit, _)| hit).collect();
        let spread = self.spread(genome, &fitting);
        let least_reach = if sweep == Sweep::Close { SOURCES.least_reach } else { SOURCES.least_relative_reach };

        let is_certain = |hit: &&Hit| {
            let piece = evidence.piece(hit);
            piece.len >= SOURCES.certain_length && hit.lrd as f64 <= SOURCES.certain_lrd * piece.ceiling() as f64
                || is_close(hit.lrd, piece.len as usize)
        };
        let certain: Vec<Hit> = own.iter().filter(is_certain).copied().collect();
        let own_spread = self.spread(genome, own);
        let unexplained = (evidence.searched - explained) as f64;
        let is_real = self.spread(genome, &certain).loci >= least_reads || beats_chance(own.len(), unexplained);
        is_real && own_spread.reads >= least_reads && spread.reach >= least_reach * self.full_reach
    }

    /// A genome that lies between two sources is picked before either, and then has no reads of its own left.
    fn drop_superseded(&mut self, sweep: Sweep) {
        let mut number = 0;
        while number + 1 < self.organisms.len() {
            let organism = self.organisms.remove(number);
            let own = self.own_hits(organism.genome, &self.evidence.least_lrds(self.genomes()), sweep);
            let is_in_doubt = organism.is_far == (sweep == Sweep::All)
                && self.genomes().all(|genome| genome != organism.genome)
                && 2 * own.len() < self.evidence.hits[organism.genome].len();
            match is_in_doubt.then(|| self.same_organism(organism.genome, &own, sweep)).flatten() {
                Some(same) => self.organisms[same].others.extend(organism.others.iter().chain([&organism.genome])),
                None => {
                    self.organisms.insert(number, organism);
                    number += 1;
                }
            }
        }
    }

    /// If no genome has the evidence of a source, the best of those that beat chance at all.
    fn best_beyond_chance(&self) -> Option<usize> {
        let evidence = self.evidence;
        let least = evidence.least_lrds(std::iter::empty());
        let is_real = |&genome: &usize| {
            let hits = &evidence.hits[genome];
            let close = hits.iter().filter(|hit| is_close(hit.lrd, evidence.piece(hit).len as usize));
            // Two reads that match closely are no accident, however deep the skim. One is, unless it is all there is.
            let least_close = if evidence.searched <= SOURCES.few_pieces { 1.0 } else { 2.0 };
            close.map(|hit| evidence.weight_of(hit)).sum::<f64>() >= least_close
                || beats_chance(hits.len(), evidence.searched as f64)
        };
        let key = |&genome: &usize| (self.gain(genome, &least, Sweep::All), Reverse(evidence.name(genome)));
        (0..evidence.hits.len()).filter(is_real).max_by_key(key)
    }
}

fn beats_chance(found: usize, searched: f64) -> bool {
    let expected = SOURCES.chance * searched;
    found as f64 > expected + SOURCES.deviations * expected.sqrt()
}
