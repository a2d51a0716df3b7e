//! Each pair's counts in blocks of homologous loci, which can be resampled for support values.
//!
//! A replicate must weigh a locus alike in all genomes. In sketches, an anchor's hash names its block. Small genomes
//! take their blocks from one of them, to which the others are aligned.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::diagonals::Subject;
use super::estimate::{Evidence, distance_of};
use super::measure::{Grid, each_walked_pair};
use super::walk::Walker;
use crate::Result;
use crate::lrd::DnaLrd;
use crate::parallel::checkpoint;
use crate::phylo::genome::PreparedGenome;
use crate::phylo::matrix::row_start;
use crate::sketch::{SiteCounts, compare_by_locus, compare_genes, compare_whole};
use crate::store::zeroed_vec;

pub const BLOCKS: usize = 64;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PairBlocks {
    sites: [f32; BLOCKS],
    mismatches: [f32; BLOCKS],
}

impl PairBlocks {
    fn add(&mut self, block: usize, counts: SiteCounts) {
        self.sites[block % BLOCKS] += counts.sites as f32;
        self.mismatches[block % BLOCKS] += counts.mismatches as f32;
    }

    /// The distance if each block counts so many times. None if no block that the pair has does.
    pub fn distance(&self, weights: &[f32; BLOCKS]) -> Option<f64> {
        let weighted = |values: &[f32; BLOCKS]| {
            // Separate sums do not wait for each other.
            let mut sums = [0.0; 8];
            for (values, weights) in values.chunks_exact(8).zip(weights.chunks_exact(8)) {
                sums = std::array::from_fn(|lane| sums[lane] + values[lane] * weights[lane]);
            }
            sums.iter().sum::<f32>() as f64
        };
        let counts = SiteCounts { sites: weighted(&self.sites), mismatches: weighted(&self.mismatches) };
        (counts.sites > 0.0).then(|| distance_of(counts.mismatch_share()))
    }
}

/// For each pair, in the order of a `Triangle`. `evidence` is in that order too, and None where a pair is missing.
pub fn blocks_of_pairs(
    genomes: &[PreparedGenome],
    evidence: &[Option<Evidence>],
    lrd: DnaLrd,
) -> Result<Vec<PairBlocks>> {
    let mut all: Vec<PairBlocks> = zeroed_vec(evidence.len())?;
    let pairs: Vec<_> =
        genomes.iter().enumerate().flat_map(|(row, x)| genomes[..row].iter().map(move |y| [x, y])).collect();
    all.par_iter_mut().zip(pairs).zip(evidence).try_for_each(|((blocks, mut pair), evidence)| {
        pair.sort_by_key(|genome| genome.order());
        let add = |hash: u32, counts| blocks.add(hash as usize, counts);
        match (evidence, pair.map(PreparedGenome::large)) {
            (Some(Evidence::Flanks), _) => _ = compare_by_locus(pair[0].sketch(), pair[1].sketch(), add),
            (Some(Evidence::Checksums), [Some(x), Some(y)]) => {
                compare_whole((&x.sketch, &x.checksums), (&y.sketch, &y.checksums), add)
            }
            (Some(Evidence::Genes), [Some(x), Some(y)]) => _ = compare_genes(x.genes()?, y.genes()?, add),
            _ => {}
        }
        checkpoint()
    })?;

    let labels = blocks_of_tiles(genomes, evidence, lrd)?;
    let measure = |walker: &mut Walker, number: usize, shorter: &PreparedGenome, subject: &Subject| {
        let mut blocks: PairBlocks = bytemuck::Zeroable::zeroed();
        walker.walk(shorter.small()?, subject, lrd);
        walker.each_piece(|position, _, counts| blocks.add(labels[number][position / 64] as usize, counts));
        Some(blocks)
    };
    let all = Mutex::new(all);
    each_walked_pair(Grid { rows: genomes, columns: None }, measure, &|cells| {
        let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
        cells.into_iter().for_each(|(i, j, blocks)| all[row_start(i.max(j)) + i.min(j)] = blocks);
    })?;
    Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// For each small genome, the block of each of its tiles. They are cut on the genome that has most relatives.
fn blocks_of_tiles(genomes: &[PreparedGenome], evidence: &[Option<Evidence>], lrd: DnaLrd) -> Result<Vec<Vec<u8>>> {
    let relatives =
        |i: usize| (0..genomes.len()).filter(|&j| j != i && evidence[row_start(i.max(j)) + i.min(j)].is_some()).count();
    let small = genomes.iter().enumerate().filter_map(|(number, genome)| Some((number, genome.small()?)));
    let Some((_, pivot)) = small.max_by_key(|&(number, _)| (relatives(number), genomes[number].order())) else {
        return Ok(Vec::new());
    };
    let subject = Subject::new(pivot)?;
    let tiles_per_block = (pivot.positions().len() / 64).div_ceil(BLOCKS).max(1);
    let label = |walker: &mut Walker, genome: &PreparedGenome| {
        let Some(assembly) = genome.small() else { return Vec::new() };
        let mut on_pivot = vec![None; assembly.planes().0.len()];
        walker.walk(assembly, &subject, lrd);
        walker.each_piece(|ours, theirs, _| on_pivot[ours / 64] = Some(theirs / 64));
        // What the pivot lacks carries on from the last tile that it has.
        let onwards = |tile: &mut usize, on_pivot: Option<usize>| {
            *tile = on_pivot.unwrap_or(*tile + 1);
            Some((*tile / tiles_per_block % BLOCKS) as u8)
        };
        on_pivot.into_iter().scan(0, onwards).collect()
    };
    Ok(genomes.par_iter().map_init(Walker::default, label).collect())
}
