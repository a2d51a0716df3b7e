//! The contigs of one genome, packed on their own, so that genomes can be read and dropped one at a time.

use std::ops::Range;

use crate::index::Reference;
use crate::seq::{Block, Packed, Planes, pack_into};
use crate::simd::vectorized;

/// Unknown blocks after the last contig, so that a window may start at any base.
const PADDING: usize = 2;

/// Each contig starts a block, and has an unknown base before it.
#[derive(Clone)]
pub struct Assembly {
    blocks: Vec<Block>,
    /// Where each is in the planes.
    pub contigs: Vec<Range<usize>>,
}

impl Default for Assembly {
    fn default() -> Self {
        Self { blocks: vec![Block::default(); 1 + PADDING], contigs: Vec::new() }
    }
}

impl Assembly {
    pub fn from_reference(reference: &Reference, genome: usize) -> Self {
        let mut assembly = Self::default();
        reference.genomes[genome].contigs.clone().for_each(|contig| assembly.push(&reference.letters(contig)));
        assembly
    }

    pub fn clear(&mut self) {
        self.contigs.clear();
        self.blocks.clear();
        self.blocks.extend([Block::default(); 1 + PADDING]);
    }

    /// Adds a contig of normalised bases.
    pub fn push(&mut self, letters: &[u8]) {
        let ends_in_a_base = self.blocks[self.blocks.len() - PADDING - 1].known >> 63 == 1;
        self.blocks.truncate(self.blocks.len() - PADDING + ends_in_a_base as usize);
        self.contigs.push(64 * self.blocks.len()..64 * self.blocks.len() + letters.len());
        pack_into(letters, &mut self.blocks);
        self.blocks.extend([Block::default(); PADDING]);
    }

    #[inline(always)]
    pub fn planes(&self) -> Planes<'_> {
        Planes(&self.blocks)
    }

    /// Where all contigs are in the planes.
    #[inline(always)]
    pub fn positions(&self) -> Range<usize> {
        64..64 * (self.blocks.len() - PADDING)
    }

    /// The 64 bases from any position on. Those outside the planes are unknown.
    #[inline(always)]
    pub fn window(&self, position: i64) -> Block {
        let position = position as usize;
        if position / 64 + 1 < self.blocks.len() { self.planes().window(position) } else { Block::default() }
    }

    /// How many bases are known, and how many of those are A or T.
    pub fn known_and_at(&self) -> (u64, u64) {
        let mut known = 0;
        let mut at = 0;
        vectorized!(_ => for block in &self.blocks {
            known += block.known.count_ones() as u64;
            at += (block.known & !(block.pyrimidine ^ block.keto)).count_ones() as u64;
        });
        (known, at)
    }

    /// With N for every unknown base.
    pub fn letters(&self, contig: usize) -> Vec<u8> {
        let Range { start, end } = self.contigs[contig];
        let mut packed = Packed::default();
        packed.fill(end - start, |offset| self.planes().window(start + offset));
        packed.codes().into_iter().map(|code| b"ACGTN"[code as usize]).collect()
    }
}
