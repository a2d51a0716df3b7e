//! Picks the genomes that are worth aligning to, from the anchors that they share with the reads.
//!
//! The genome that explains most anchors survives, then the one that explains most of the rest, and so on. Each
//! brings the relatives that fit about as well, since only alignments can choose among those.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::parameters::SCREEN;
use crate::Result;
use crate::align::Query;
use crate::index::Genome;
use crate::seq::Block;
use crate::simd::vectorized;
use crate::sketch::{AnchorTable, Flanks, flanks_around, scan_anchors};

/// How well a read agrees with an anchor's flanks. Better ones are greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Agreement {
    /// Matches less mismatches. It is 0 if no read has the anchor.
    score: u8,
    matches: u8,
}

impl Agreement {
    /// None if the anchor matches by chance. That is judged on the near half of the flanks, before most indels.
    #[inline(always)]
    fn new(flanks: &Flanks, read: [Block; 2]) -> Option<Self> {
        let all = |sides: [u64; 2]| sides[0].count_ones() + sides[1].count_ones();
        let near = |sides: [u64; 2]| all(sides.map(|side| side << 32)) as f32;
        let known = read.map(|side| side.known);
        let mismatches = flanks.mismatches(read);
        let by_chance = 0.75 * near(known) - SCREEN.flank_deviations * (0.75 * 0.25 * near(known)).sqrt();
        let matches = all(known) - all(mismatches);
        let score = matches.saturating_sub(all(mismatches)).max(1);
        (near(mismatches) < by_chance).then_some(Self { score: score as u8, matches: matches as u8 })
    }

    fn mismatches(self) -> u8 {
        self.matches.saturating_sub(self.score)
    }

    fn bases(self) -> f64 {
        self.matches as f64 + self.mismatches() as f64
    }
}

/// An anchor of a read, waiting to be looked up.
pub struct ReadAnchor {
    fragment: usize,
    hash: u32,
    flanks: [Block; 2],
}

/// For each entry of an anchor table, the best agreement of any read.
pub struct Sightings<'a> {
    table: &'a AnchorTable,
    best: Vec<AtomicU16>,
}

/// An anchor of a genome that some read has.
#[derive(Clone, Copy)]
struct Sighting {
    /// The same for all genomes that have the anchor.
    anchor: usize,
    agreement: Agreement,
}

impl<'a> Sightings<'a> {
    pub fn new(table: &'a AnchorTable) -> Result<Self> {
        let mut best = Vec::new();
        best.try_reserve_exact(table.hashes.len())?;
        best.resize_with(table.hashes.len(), AtomicU16::default);
        Ok(Self { table, best })
    }

    #[inline(always)]
    pub fn collect(&self, fragment: usize, mates: &[Query], anchors: &mut Vec<ReadAnchor>) {
        for mate in mates {
            let planes = mate.strand(false).planes();
            scan_anchors(
                planes,
                mate.positions(),
                self.table.spacing,
                #[inline(always)]
                |anchor| {
                    if self.table.may_have(anchor.hash) {
                        anchors.push(ReadAnchor { fragment, hash: anchor.hash, flanks: flanks_around(planes, anchor) });
                    }
                },
            );
        }
    }

    /// Empties `anchors`, and tells `assign` the genome that agrees best with each fragment that has any.
    pub fn record(&self, anchors: &mut Vec<ReadAnchor>, mut assign: impl FnMut(usize, u32)) {
        let table = self.table;
        vectorized!(_ => for anchors in anchors.chunk_by(|a, b| a.fragment == b.fragment) {
            let mut best = None;
            for anchor in anchors {
                for entry in table.find(anchor.hash) {
                    let Some(agreement) = Agreement::new(&table.flanks[entry], anchor.flanks) else { continue };
                    let packed = u16::from_be_bytes([agreement.score, agreement.matches]);
                    if self.best[entry].load(Relaxed) < packed {
                        self.best[entry].fetch_max(packed, Relaxed);
                    }
                    best = best.max(Some((agreement, Reverse(table.genomes[entry]))));
                }
            }
            if let Some((_, Reverse(genome))) = best {
                assign(anchors[0].fragment, genome);
            }
        });
        anchors.clear();
    }

    /// Each genome's sightings, and how many distinct anchors they are of.
    fn by_genome(&self, genomes: usize) -> (Vec<Vec<Sighting>>, usize) {
        let mut sightings = vec![Vec::new(); genomes];
        let mut anchors = 0;
        let mut last_hash = None;
        for (entry, best) in self.best.iter().enumerate() {
            let [score, matches] = best.load(Relaxed).to_be_bytes();
            if score > 0 {
                let hash = Some(self.table.hashes[entry]);
                anchors += usize::from(std::mem::replace(&mut last_hash, hash) != hash);
                let sighting = Sighting { anchor: anchors - 1, agreement: Agreement { score, matches } };
                sightings[self.table.genomes[entry] as usize].push(sighting);
            }
        }
        (sightings, anchors)
    }
}

/// The genomes to align to, ascending.
pub fn survivors(sightings: &Sightings, genomes: &[Genome]) -> Vec<usize> {
    if genomes.iter().map(|genome| genome.len).sum::<u64>() <= SCREEN.unscreened_bases {
        return (0..genomes.len()).collect();
    }
    let mut anchor_counts = vec![0; genomes.len()];
    sightings.table.genomes.iter().for_each(|&genome| anchor_counts[genome as usize] += 1);
    let (sightings, anchors) = sightings.by_genome(genomes.len());
    let mut cover = Cover {
        genomes,
        sightings: &sightings,
        anchor_counts,
        explained: vec![None; anchors],
        relatives: vec![(0, 0); genomes.len()],
        survives: vec![false; genomes.len()],
    };
    cover.add_explaining();
    cover.add_rivals();
    cover.add_spares();
    (0..genomes.len()).filter(|&genome| cover.survives[genome]).collect()
}

struct Cover<'a> {
    genomes: &'a [Genome],
    sightings: &'a [Vec<Sighting>],
    /// How many anchors each genome has, seen or not.
    anchor_counts: Vec<usize>,
    /// For each anchor, the best agreement among the survivors, and the first survivor of that one's relatives.
    explained: Vec<Option<(Agreement, usize)>>,
    /// For each such first survivor, how many relatives have joined it, and their bases.
    relatives: Vec<(usize, u64)>,
    survives: Vec<bool>,
}

impl Cover<'_> {
    /// How much better a genome agrees with the reads than the survivors do.
    fn gain(&self, genome: usize) -> u64 {
        let explained = |sighting: &Sighting| self.explained[sighting.anchor].map_or(0, |(best, _)| best.score);
        self.sightings[genome].iter().map(|it| it.agreement.score.saturating_sub(explained(it)) as u64).sum()
    }

    /// Gains only fall, so one that is still the greatest when it is brought up to date is the greatest of all.
    fn add_explaining(&mut self) {
        let entry = |cover: &Self, genome: usize| (cover.gain(genome), Reverse(&self.genomes[genome].name), genome);
        let mut queue: BinaryHeap<_> = (0..self.genomes.len()).map(|genome| entry(self, genome)).collect();
        while let Some((gain @ 1.., _, genome)) = queue.pop() {
            let current = entry(self, genome);
            if current.0 < gain {
                queue.push(current);
            } else if self.has_anchors_of_its_own(genome) {
                self.admit(genome);
            }
        }
    }

    fn has_anchors_of_its_own(&self, genome: usize) -> bool {
        let sightings = &self.sightings[genome];
        let new = sightings.iter().filter(|sighting| self.explained[sighting.anchor].is_none());
        let is_close = |it: &&Sighting| it.agreement.mismatches() as f64 <= SCREEN.close_flanks * it.agreement.bases();
        let count = new.clone().count();
        let share = count as f64 / sightings.len() as f64;
        let are_close = 2 * new.filter(is_close).count() >= count;
        count >= SCREEN.least_new_anchors && share >= if are_close { SCREEN.close_new_share } else { SCREEN.new_share }
    }

    /// The survivor whose relatives explain most of a genome's anchors, if any does.
    fn relative_of(&self, genome: usize) -> Option<usize> {
        let sightings = &self.sightings[genome];
        let mut firsts: Vec<usize> = sightings.iter().filter_map(|it| Some(self.explained[it.anchor]?.1)).collect();
        firsts.sort_unstable();
        let most = firsts.chunk_by(|a, b| a == b).max_by_key(|same| same.len())?;
        (2 * most.len() > sightings.len()).then_some(most[0])
    }

    /// Unless enough of its relatives survive already.
    fn admit(&mut self, genome: usize) {
        let first = self.relative_of(genome).unwrap_or(genome);
        let (count, bases) = &mut self.relatives[first];
        if *count >= SCREEN.most_relatives && *bases >= SCREEN.relatives_bases {
            return;
        }
        *count += 1;
        *bases += self.genomes[genome].len;
        self.survives[genome] = true;
        for sighting in &self.sightings[genome] {
            let best = &mut self.explained[sighting.anchor];
            *best = (*best).max(Some((sighting.agreement, first)));
        }
    }

    fn add_rivals(&mut self) {
        // The mismatches per base that a genome has beyond the best survivor's, where both have the anchor.
        let excess = |genome: usize| {
            let both =
                self.sightings[genome].iter().filter_map(|it| Some((it.agreement, self.explained[it.anchor]?.0)));
            let lost: f64 = both.clone().map(|(ours, best)| (best.score as f64 - ours.score as f64) / 2.0).sum();
            let bases: f64 = both.clone().map(|(_, best)| best.bases()).sum();
            (both.count() >= SCREEN.least_new_anchors).then_some((lost / bases, genome))
        };
        let mut rivals: Vec<(f64, usize)> =
            (0..self.genomes.len()).filter(|&genome| !self.survives[genome]).filter_map(excess).collect();
        let seen = |genome: usize| self.sightings[genome].len() as f64 / self.anchor_counts[genome] as f64;
        let is_as_seen =
            |genome: usize| self.relative_of(genome).is_some_and(|it| seen(genome) >= SCREEN.rival_seen * seen(it));
        rivals.retain(|&(excess, genome)| excess <= SCREEN.rival_excess && is_as_seen(genome));
        rivals.sort_by(|a, b| a.0.total_cmp(&b.0).then(self.genomes[a.1].name.cmp(&self.genomes[b.1].name)));
        rivals.into_iter().for_each(|(_, genome)| self.admit(genome));
    }

    fn add_spares(&mut self) {
        let genomes = self.genomes;
        let mut order: Vec<usize> = (0..genomes.len()).filter(|&genome| !self.survives[genome]).collect();
        order.sort_by_key(|&at| (Reverse(self.sightings[at].len()), genomes[at].len, &genomes[at].name));
        let mut bases: u64 = (0..genomes.len()).filter(|&at| self.survives[at]).map(|at| genomes[at].len).sum();
        let mut small_bases = 0;
        for genome in order {
            let is_small = genomes[genome].len < SCREEN.small_genome;
            let (spent, budget) =
                if is_small { (&mut small_bases, SCREEN.small_bases) } else { (&mut bases, SCREEN.spare_bases) };
            if *spent < budget && (is_small || !self.sightings[genome].is_empty()) {
                *spent += genomes[genome].len;
                self.survives[genome] = true;
            }
        }
    }
}
