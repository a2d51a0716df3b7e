//! Calibrated LRD distances between genomes, in substitutions per site, and the raw integers.
//!
//! If each site has changed d times on average, a p-mer survives with probability exp(-d * p). With s the
//! share of p-mers that find a twin within m of their diagonal, and b the share that would by chance,
//!
//! ```text
//! d = -ln((s - b) / (1 - b)) / p
//! ```
//!
//! A pair's distance depends on those two genomes, p and m alone.

use std::ops::Range;

use rayon::prelude::*;

use super::Matrix;
use super::diagonals::{DiagonalWalker, Subject, TileCounts};
use crate::index::Reference;
use crate::lrd::DnaLrd;
use crate::parallel::{advance, checkpoint};
use crate::pmer::{Seeding, WordSeeds};
use crate::seq::Packed;
use crate::simd::vectorized;
use crate::{Error, Result};

/// The distance of unrelated genomes: those that share less than `LEAST_SHARED` of the shorter.
pub const CAP: f64 = 1.0;
const LEAST_SHARED: f64 = 0.03;
/// A genome of more than `SAMPLED_LOCI * LOCUS_LENGTH * 2` bases is first compared at a sample of its loci...
const SAMPLED_LOCI: usize = 384;
const LOCUS_LENGTH: usize = 600;
/// ...and then whole, if the sample shows fewer substitutions than this: too few for a precise figure.
const ENOUGH_SUBSTITUTIONS: f64 = 700.0;
/// The default m, which spans the commonest indels. A longer indel changes the diagonal.
const DEFAULT_M: usize = 4;
/// The default p is the shortest whose chance of a twin in unrelated DNA is below this.
const MOST_CHANCE_TWINS: f64 = 1.2e-5;
/// The most that `p + 2m` may be, so that a tile of 64 bases holds enough p-mers.
const WIDEST_WINDOW: usize = 40;

/// A p and an m with which counts of twins can be turned into substitutions per site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CalibratedLrd(pub(super) DnaLrd);

impl CalibratedLrd {
    /// Whatever is not given is chosen for these genomes.
    ///
    /// Short p-mers leave the most twins to count, so p is the shortest that hardly ever finds one by chance
    /// at their base composition.
    pub fn choose(genomes: &Reference, p: Option<usize>, m: Option<usize>) -> DnaLrd {
        let m = m.unwrap_or(DEFAULT_M);
        let at = (genomes.composition[0] + genomes.composition[3]) as f64 / genomes.bases().max(1) as f64;
        DnaLrd {
            p: p.unwrap_or_else(|| {
                (4..16).find(|&p| chance_twins(DnaLrd { p, m }, at) < MOST_CHANCE_TWINS).unwrap_or(16)
            }),
            m,
        }
    }

    pub fn new(lrd: DnaLrd) -> Result<Self> {
        if lrd.p == 0 || lrd.m == 0 || lrd.p.saturating_add(lrd.m.saturating_mul(2)) > WIDEST_WINDOW {
            return Err(Error::Usage(
                "for calibrated distances p and m must be at least 1, and p + 2m at most 40".into(),
            ));
        }
        Ok(Self(lrd))
    }

    /// The distance that these counts imply, where a p-mer has this `chance` of a twin.
    pub(super) fn distance(self, counts: Counts, chance: f64) -> f64 {
        let survived = (counts.twins as f64 / counts.pmers as f64 - chance) / (1.0 - chance);
        if counts.pmers > 0 && survived > 0.0 { (-survived.ln() / self.0.p as f64).clamp(0.0, CAP) + 0.0 } else { CAP }
    }
}

/// The chance of a twin at any offset but the diagonal's own.
fn chance_twins(DnaLrd { p, m }: DnaLrd, at: f64) -> f64 {
    let same_base = (at * at + (1.0 - at) * (1.0 - at)) / 2.0;
    1.0 - (1.0 - same_base.powi(p as i32)).powf(2.0 * (m as f64 - 1.0))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub twins: i64,
    pub pmers: i64,
}

impl Counts {
    pub fn add(&mut self, found: TileCounts) {
        self.twins += found.twins as i64;
        self.pmers += found.pmers as i64;
    }
}

/// A genome whose p-mers look for twins.
pub struct SampledGenome<'a> {
    pub reference: &'a Reference,
    pub genome: usize,
    known: u64,
    at: u64,
    /// Contigs and ranges. They lie around the seeds of least hash, so they are the same loci whatever the
    /// strand, the start and the contigs are, and mostly the same in related genomes too.
    sample: Vec<(usize, Range<usize>)>,
}

impl<'a> SampledGenome<'a> {
    pub fn of_each(reference: &'a Reference) -> Vec<Self> {
        (0..reference.genomes.len()).into_par_iter().map(|genome| Self::new(reference, genome)).collect()
    }

    fn new(reference: &'a Reference, genome: usize) -> Self {
        let planes = reference.planes();
        let positions = reference.positions_of(genome);
        let mut known = 0;
        let mut at = 0;
        let mut seeds = Vec::new();
        vectorized!(_ => {
            for block in &planes.0[positions.start / 64..positions.end.div_ceil(64)] {
                let [a, _, _, t] = block.composition();
                known += block.known.count_ones() as u64;
                at += (a + t) as u64;
            }
            if let Some(seeding) = WordSeeds::new(16).filter(|_| known as usize > 2 * SAMPLED_LOCI * LOCUS_LENGTH) {
                let highest = u64::MAX / known * (16 * SAMPLED_LOCI) as u64;
                seeding.scan(planes, positions.clone(), #[inline(always)] |seed| if seed.hash < highest { seeds.push((seed.hash, seed.position + 8)) });
            }
        });
        seeds.sort_unstable();
        let single = seeds.chunk_by(|a, b| a.0 == b.0).filter(|copies| copies.len() == 1);
        let stretch = |middle: usize| {
            let number = reference.contig_at(middle);
            let contig = &reference.contigs[number];
            let middle = middle - reference.contigs[number].offset;
            (number, middle.saturating_sub(LOCUS_LENGTH / 2)..contig.len.min(middle + LOCUS_LENGTH / 2))
        };
        Self {
            reference,
            genome,
            known,
            at,
            sample: single.take(SAMPLED_LOCI).map(|copies| stretch(copies[0].1)).collect(),
        }
    }

    /// The shorter of two genomes looks for its twins in the longer. No strand or start changes this order.
    fn order(&self) -> (u64, u64, &str) {
        (self.known, self.at, &self.reference.genomes[self.genome].name)
    }

    pub fn chance_twins(&self, lrd: CalibratedLrd) -> f64 {
        chance_twins(lrd.0, self.at as f64 / self.known.max(1) as f64)
    }

    pub fn whole(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        const PIECE: usize = 1 << 20;
        self.reference.genomes[self.genome].contigs.clone().flat_map(|contig| {
            let len = self.reference.contigs[contig].len;
            (0..len).step_by(PIECE).map(move |start| (contig, start..len.min(start + PIECE)))
        })
    }

    /// Adds each tile to one of `blocks`, by its position in the planes. Returns the distance.
    pub fn compare(
        &self,
        subject: &Subject,
        lrd: CalibratedLrd,
        blocks: &mut [Counts],
        block_at: impl Fn(usize) -> usize,
    ) -> f64 {
        // Tiles are merged only over a small part of a block, so that few are counted in the wrong one.
        let resolution = if blocks.len() > 1 { self.known as usize / blocks.len() / 8 } else { usize::MAX };
        let mut walker = DiagonalWalker::new(lrd.0, resolution);
        let mut measure = |stretches: &mut dyn Iterator<Item = (usize, Range<usize>)>, is_sample: bool| {
            let mut counts = Counts::default();
            let mut walked = 0;
            blocks.fill(Counts::default());
            for (number, (contig, range)) in stretches.take_while(|_| checkpoint().is_ok()).enumerate() {
                let offset = self.reference.contigs[contig].offset;
                walked += range.len() as u64;
                if let Some((contig, next)) = self.sample.get(number + 1).filter(|_| is_sample) {
                    let start = self.reference.contigs[*contig].offset + next.start;
                    [start, start + LOCUS_LENGTH / 2].into_iter().for_each(|at| self.reference.planes().prefetch(at));
                }
                walker.walk(self.reference, contig, range, subject, |found| {
                    counts.add(found);
                    blocks[block_at(offset + found.position as usize)].add(found);
                });
                // A quarter of the sample is enough to see that genomes are unrelated, or that they are strains.
                let are_strains = || {
                    ((counts.pmers - counts.twins) as f64) < ENOUGH_SUBSTITUTIONS / 10.0 * lrd.0.p as f64
                        && counts.pmers > walked as i64 / 2
                };
                if is_sample && number == SAMPLED_LOCI / 4 && (counts.pmers < LOCUS_LENGTH as i64 / 2 || are_strains())
                {
                    break;
                }
            }
            let related = counts.pmers as f64 >= LEAST_SHARED * walked.min(self.known) as f64;
            (if related { lrd.distance(counts, self.chance_twins(lrd)) } else { CAP }, counts)
        };
        if self.sample.len() == SAMPLED_LOCI {
            let (distance, counts) = measure(&mut self.sample.iter().cloned(), true);
            if distance == CAP || distance * counts.pmers as f64 >= ENOUGH_SUBSTITUTIONS {
                return distance;
            }
        }
        measure(&mut self.whole(), false).0
    }
}

/// Calls `measure(shorter, longer)` once for each pair of a row and a column, or, without `columns`, for each
/// pair of rows, and passes the result to `record(row, column, _)`. Each genome is indexed once.
pub fn each_pair<T: Send>(
    rows: &[SampledGenome],
    columns: Option<&[SampledGenome]>,
    measure: impl Fn(&SampledGenome, &Subject) -> T + Sync,
    record: impl FnMut(usize, usize, T) + Send,
) -> Result<()> {
    let record = std::sync::Mutex::new(record);
    let pass = |shorter: &[SampledGenome], longer: &[SampledGenome], transposed: bool| {
        longer.par_iter().enumerate().with_max_len(1).try_for_each(|(j, y)| {
            let is_shorter =
                |&i: &usize| shorter[i].order() < y.order() || transposed && shorter[i].order() == y.order();
            let partners: Vec<usize> = (0..shorter.len()).filter(is_shorter).collect();
            if !partners.is_empty() {
                let subject = Subject::new(y.reference, y.genome)?;
                let results: Vec<T> = partners.iter().map(|&i| measure(&shorter[i], &subject)).collect();
                advance(results.len());
                let mut record = record.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
                partners
                    .into_iter()
                    .zip(results)
                    .for_each(|(i, result)| if transposed { record(j, i, result) } else { record(i, j, result) });
            }
            checkpoint()
        })
    };
    pass(rows, columns.unwrap_or(rows), false)?;
    columns.map_or(Ok(()), |columns| pass(columns, rows, true))
}

/// Each of `queries` against each of `references`, or all against all.
pub fn distances(queries: &Reference, references: Option<&Reference>, lrd: CalibratedLrd) -> Result<Matrix> {
    let mut matrix = Matrix::zeroed(queries, references)?;
    let (rows, columns) = (SampledGenome::of_each(queries), references.map(SampledGenome::of_each));
    let measure = |x: &SampledGenome, y: &Subject| x.compare(y, lrd, &mut [Counts::default()], |_| 0);
    each_pair(&rows, columns.as_deref(), measure, |row, column, distance| matrix.set(row, column, distance))?;
    Ok(matrix)
}

/// The rows of all against all that are the `part`-th of so many `parts`, counted from 0.
pub fn part_of_distances(genomes: &Reference, part: usize, parts: usize, lrd: CalibratedLrd) -> Result<Matrix> {
    let names = genomes.genome_names();
    let sampled = SampledGenome::of_each(genomes);
    let rows = names.len() * part / parts..names.len() * (part + 1) / parts;
    let mut matrix = Matrix { continues: part > 0, ..Matrix::named(names[rows.clone()].to_vec(), names, false)? };
    let measure = |x: &SampledGenome, y: &Subject| x.compare(y, lrd, &mut [Counts::default()], |_| 0);
    let record =
        |row, column, distance| matrix.set(row, column, if rows.start + row == column { 0.0 } else { distance });
    each_pair(&sampled[rows.clone()], Some(&sampled), measure, record)?;
    Ok(matrix)
}

/// LRD as defined, on the genomes as they are. A genome's contigs are joined in order.
pub fn raw_distances(queries: &Reference, references: Option<&Reference>, lrd: DnaLrd) -> Result<Matrix> {
    if lrd.p == 0 || lrd.p.max(lrd.m) > u32::MAX as usize {
        return Err(Error::Usage("p must be at least 1, and p and m below 2^32".into()));
    }
    if queries.longest_genome().max(references.map_or(0, Reference::longest_genome)) >= 1 << 31 {
        return Err(Error::in_file("the genomes", "raw distances take genomes of up to 2 Gb"));
    }
    let mut matrix = Matrix::zeroed(queries, references)?;
    let joined = |reference: &Reference| -> Vec<Packed> {
        let letters = |contig: usize| reference.letters(contig);
        reference
            .genomes
            .iter()
            .map(|genome| Packed::new(&genome.contigs.clone().flat_map(letters).collect::<Vec<_>>()))
            .collect()
    };
    let (rows, columns) = (joined(queries), references.map(joined));
    for (row, x) in rows.iter().enumerate() {
        let partners = columns.as_deref().unwrap_or(&rows[..row]);
        let values: Vec<u64> =
            partners.par_iter().map(|y| checkpoint().map(|()| lrd.between(x, y))).collect::<Result<_>>()?;
        advance(values.len());
        values.into_iter().enumerate().for_each(|(column, value)| matrix.set(row, column, value as f64));
    }
    Ok(matrix)
}
