//! The share of sites at which an aligned query differs from each reference, 64 columns at a time.

use rayon::prelude::*;

use super::column_profile::ColumnProfile;
use super::lengths::AlignedBase;
use crate::seq::{Block, UNKNOWN};
use crate::simd::vectorized;

/// A reference that has a base at fewer of the query's columns than this share of what the fullest one has cannot
/// be compared. The little that it has may be the conserved part.
const LEAST_OVERLAP: f32 = 0.5;

/// The references' bases in the common columns.
pub struct AlignmentPlanes<'a> {
    profile: &'a ColumnProfile,
    references: usize,
    /// By 64 columns, and then by reference.
    blocks: Vec<Block>,
}

#[inline(always)]
fn set(block: &mut Block, bit: usize, code: u8) {
    block.pyrimidine |= ((code & 1) as u64) << bit;
    block.keto |= ((code >> 1) as u64) << bit;
    block.known |= 1 << bit;
}

impl<'a> AlignmentPlanes<'a> {
    pub fn new(profile: &'a ColumnProfile, references: usize, row: impl Fn(usize) -> Vec<u8> + Sync) -> Self {
        let pack = |reference: usize| {
            let row = row(reference);
            let pack_word = |columns: &[u32]| {
                let mut block = Block::default();
                let codes = columns.iter().map(|&column| row[column as usize]).enumerate();
                codes.filter(|&(_, code)| code != UNKNOWN).for_each(|(bit, code)| set(&mut block, bit, code));
                block
            };
            profile.common.chunks(64).map(pack_word).collect::<Vec<Block>>()
        };
        let rows: Vec<Vec<Block>> = (0..references).into_par_iter().map(pack).collect();
        let blocks = (0..rows[0].len()).flat_map(|word| rows.iter().map(move |row| row[word])).collect();
        Self { profile, references, blocks }
    }

    /// A reference's own bases.
    pub fn bases_of(&self, reference: usize) -> Vec<AlignedBase> {
        let base = |(at, &column): (usize, &u32)| {
            let block = self.blocks[at / 64 * self.references + reference].map(|plane| plane >> (at % 64) & 1);
            (block.known == 1).then_some(AlignedBase { column, base: (2 * block.keto + block.pyrimidine) as u8 })
        };
        self.profile.common.iter().enumerate().filter_map(base).collect()
    }

    /// For each reference; infinite where they cannot be compared. `query` is sorted by column.
    pub fn differences(&self, query: &[AlignedBase]) -> Vec<f32> {
        let mut words: Vec<(usize, Block)> = Vec::new();
        for &AlignedBase { column, base } in query {
            let [at, next] = [column, column + 1].map(|column| self.profile.common_before[column as usize] as usize);
            match words.last_mut() {
                _ if at == next => {}
                Some((word, block)) if *word == at / 64 => set(block, at % 64, base),
                _ => {
                    let mut block = Block::default();
                    set(&mut block, at % 64, base);
                    words.push((at / 64, block));
                }
            }
        }
        let mut compared = vec![0u32; self.references];
        let mut equal = vec![0u32; self.references];
        vectorized!(_ => {
            for &(word, ours) in &words {
                for ((compared, equal), &theirs) in compared.iter_mut().zip(&mut equal).zip(&self.blocks[word * self.references..]) {
                    *compared += (ours.known & theirs.known).count_ones();
                    *equal += ours.matches(theirs).count_ones();
                }
            }
            let least = LEAST_OVERLAP * compared.iter().fold(0, |most, &count| most.max(count)) as f32;
            let share = |(&compared, &equal): (&u32, &u32)| {
                if compared as f32 > least { (compared - equal) as f32 / compared as f32 } else { f32::INFINITY }
            };
            compared.iter().zip(&equal).map(share).collect()
        })
    }
}
