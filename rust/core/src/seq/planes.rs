//! DNA as three bit planes, so that one instruction compares 64 bases.
//!
//! | base | pyrimidine | keto | code |
//! |------|------------|------|------|
//! | A    | 0          | 0    | 0    |
//! | C    | 1          | 0    | 1    |
//! | G    | 0          | 1    | 2    |
//! | T    | 1          | 1    | 3    |
//!
//! Complementing flips both bits, and a transition flips only the keto bit. The third plane, `known`, is
//! clear for N, for other ambiguity codes and beyond the ends: all of those match nothing.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{mask8x32, prelude::*, u8x16, u8x32};

use crate::simd::{prefetch, vectorized};

/// The code of a base that matches nothing.
pub const UNKNOWN: u8 = 4;

/// The code of a normalised letter, if it is a known base.
#[inline(always)]
pub fn code_of(letter: u8) -> Option<u8> {
    let code = (letter >> 1 ^ letter >> 2) & 3;
    (b"ACGT"[code as usize] == letter).then_some(code)
}

/// 64 bases, the first in the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub pyrimidine: u64,
    pub keto: u64,
    pub known: u64,
}

/// A mask of the lowest `count` bits; all of them from 64 on.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (mask != 0).then(|| {
            let position = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            position
        })
    })
}

/// The positions at which `span` set bits in a row begin.
#[inline(always)]
pub fn run_starts(mut mask: u64, span: usize) -> u64 {
    let mut covered = 1;
    while covered < span {
        let step = covered.min(span - covered);
        mask &= mask >> step;
        covered += step;
    }
    mask
}

impl Block {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            pyrimidine: combine(self.pyrimidine, other.pyrimidine),
            keto: combine(self.keto, other.keto),
            known: combine(self.known, other.known),
        }
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |plane, _| change(plane))
    }

    /// Only the bases in `mask` stay known.
    #[inline(always)]
    pub fn masked(self, mask: u64) -> Self {
        self.map(|plane| plane & mask)
    }

    /// Joins two blocks that are known at different positions.
    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        self.zip(other, |ours, theirs| ours | theirs)
    }

    /// The positions at which both have the same known base.
    #[inline(always)]
    pub fn matches(self, other: Self) -> u64 {
        self.same_ring(other) & !(self.keto ^ other.keto)
    }

    /// The positions at which both have a purine or both a pyrimidine: matches and transitions.
    #[inline(always)]
    pub fn same_ring(self, other: Self) -> u64 {
        self.known & other.known & !(self.pyrimidine ^ other.pyrimidine)
    }

    #[inline(always)]
    pub fn reverse_complement(self) -> Self {
        let Self { pyrimidine, keto, known } = self.map(u64::reverse_bits);
        Self { pyrimidine: !pyrimidine & known, keto: !keto & known, known }
    }

    /// How many A, C, G and T there are.
    #[inline(always)]
    pub fn composition(self) -> [u32; 4] {
        let Self { pyrimidine, keto, known } = self;
        [!pyrimidine & !keto, pyrimidine & !keto, !pyrimidine & keto, pyrimidine & keto]
            .map(|base| (base & known).count_ones())
    }
}

/// A view of blocks that hold at least one unknown block before and after every base that is read.
#[derive(Clone, Copy)]
pub struct Planes<'a>(pub &'a [Block]);

impl Planes<'_> {
    /// The 64 bases from `position` on.
    #[inline(always)]
    pub fn window(self, position: usize) -> Block {
        let pair = &self.0[position / 64..position / 64 + 2];
        let shift = position % 64;
        pair[0].zip(pair[1], |low, high| (low >> shift) | (high << 1 << (63 - shift)))
    }

    #[inline(always)]
    pub fn prefetch_window(self, position: usize) {
        let words: &[u64] = bytemuck::cast_slice(self.0);
        prefetch(words, 3 * (position / 64));
        prefetch(words, 3 * (position / 64) + 5);
    }

    /// As much as a short read covers.
    #[inline(always)]
    pub fn prefetch(self, position: usize) {
        prefetch(self.0, position / 64);
        prefetch(self.0, position / 64 + 2);
        prefetch(self.0, position / 64 + 4);
    }
}

/// Appends normalised bases as whole blocks.
pub fn pack_into(bases: &[u8], blocks: &mut Vec<Block>) {
    blocks.reserve(bases.len().div_ceil(64));
    let (whole, rest) = bases.as_chunks::<64>();
    vectorized!(simd => {
        for chunk in whole {
            blocks.push(pack_block(simd, chunk));
        }
        if let (Some(last), 1..) = (bases.last_chunk::<64>(), rest.len()) {
            blocks.push(pack_block(simd, last).map(|plane| plane >> (64 - rest.len())));
        } else if !rest.is_empty() {
            let mut padded = [b'N'; 64];
            padded[..rest.len()].copy_from_slice(rest);
            blocks.push(pack_block(simd, &padded));
        }
    })
}

#[inline(always)]
fn pack_block<S: Simd>(simd: S, bases: &[u8; 64]) -> Block {
    // The low four bits tell A, C, G and T apart, and look up each one's letter and planes.
    let table = |entries: &[u8; 16]| u8x32::block_splat(u8x16::from_slice(simd, entries));
    let (letter_of, pyrimidine_of, keto_of) =
        (table(b"_A_CT__G________"), table(b"___CT___________"), table(b"____T__G________"));
    let mut block = Block::default();
    for half in 0..2 {
        let letters = u8x32::from_slice(simd, &bases[32 * half..][..32]);
        block.known |= letter_of.swizzle_dyn_within_blocks(letters & 15).simd_eq(letters).to_bitmask() << (32 * half);
        block.pyrimidine |=
            pyrimidine_of.swizzle_dyn_within_blocks(letters & 15).simd_eq(letters).to_bitmask() << (32 * half);
        block.keto |= keto_of.swizzle_dyn_within_blocks(letters & 15).simd_eq(letters).to_bitmask() << (32 * half);
    }
    block
}

/// One packed sequence, made to be refilled without allocating.
#[derive(Clone, Debug, Default)]
pub struct Packed {
    blocks: Vec<Block>,
    len: usize,
}

impl Packed {
    /// Where the first base is in [`Self::planes`].
    pub const START: usize = 64;

    pub fn new(bases: &[u8]) -> Self {
        let mut packed = Self::default();
        packed.pack(bases);
        packed
    }

    pub fn pack(&mut self, bases: &[u8]) {
        self.len = bases.len();
        self.blocks.clear();
        self.blocks.push(Block::default());
        pack_into(bases, &mut self.blocks);
        self.blocks.extend([Block::default(); 2]);
    }

    /// Becomes `len` bases, where `window(i)` gives the 64 from position `i` on.
    #[inline(always)]
    pub fn fill(&mut self, len: usize, window: impl Fn(usize) -> Block) {
        let count = len.div_ceil(64);
        // The padding is in place already if the length is much the same, as it mostly is.
        if self.blocks.len() != count + 3 {
            self.blocks.clear();
            self.blocks.resize(count + 3, Block::default());
        }
        self.len = len;
        for (number, block) in self.blocks[1..count + 1].iter_mut().enumerate() {
            *block = window(64 * number).masked(low_bits(len - 64 * number));
        }
    }

    #[inline(always)]
    pub fn fill_reverse_complement(&mut self, of: &Self) {
        self.fill(
            of.len,
            #[inline(always)]
            |start| of.window(of.len as isize - 64 - start as isize).reverse_complement(),
        );
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_all_known(&self) -> bool {
        self.blocks().iter().map(|block| block.known.count_ones() as usize).sum::<usize>() == self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn planes(&self) -> Planes<'_> {
        Planes(&self.blocks)
    }

    /// The blocks that hold bases.
    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks[1..self.blocks.len() - 2]
    }

    /// The 64 bases from `position` on, for a position from -64 to the length.
    #[inline(always)]
    pub fn window(&self, position: isize) -> Block {
        self.planes().window(Self::START.wrapping_add_signed(position))
    }

    /// Replaces `codes` with a byte for each base.
    pub fn write_codes(&self, codes: &mut Vec<u8>) {
        codes.resize(64 * self.blocks().len(), 0);
        vectorized!(simd => {
            let code = |value: u8| u8x32::splat(simd, value);
            for (half, out) in codes.chunks_exact_mut(32).enumerate() {
                let block = self.blocks[1 + half / 2].map(|plane| plane >> (half % 2 * 32));
                let low = mask8x32::from_bitmask(simd, block.pyrimidine).select(code(1), code(0));
                let high = mask8x32::from_bitmask(simd, block.keto).select(code(2), code(0));
                mask8x32::from_bitmask(simd, block.known).select(low | high, code(UNKNOWN)).store_slice(out);
            }
        });
        codes.truncate(self.len);
    }

    pub fn codes(&self) -> Vec<u8> {
        let mut codes = Vec::new();
        self.write_codes(&mut codes);
        codes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;
    use crate::simulate::{codes, random_text, reverse_complement};

    #[test]
    fn both_strands_unpack_to_their_letters() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(1);
            for len in 0..200 {
                let bases = random_text(&mut rng, b"ACGTACGTNR", len);
                let forward = Packed::new(&bases);
                let mut reverse = Packed::default();
                reverse.fill_reverse_complement(&forward);
                assert_eq!(forward.codes(), codes(&bases));
                assert_eq!(reverse.codes(), codes(&reverse_complement(&bases)));
            }
        });
    }
}
