//! Reads and pairs, packed one after another, in a form that does not depend on their strand.

use std::ops::Range;

use crate::align::Query;
use crate::io::Batch;
use crate::seq::{Block, Packed, Planes};

/// A read or a pair.
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    /// Of its bases alone.
    pub hash: u64,
    pub first_block: usize,
    /// The second is 0 for a single read.
    pub lens: [u32; 2],
}

impl Fragment {
    pub fn bases(&self) -> u64 {
        self.lens[0] as u64 + self.lens[1] as u64
    }

    /// Where each mate lies in the planes. Each starts a block.
    pub fn mates(&self) -> [Range<usize>; 2] {
        let first = 64 * self.first_block;
        let second = first + (self.lens[0] as usize).next_multiple_of(64);
        [first..first + self.lens[0] as usize, second..second + self.lens[1] as usize]
    }

    fn blocks(&self) -> Range<usize> {
        self.first_block..self.mates()[1].end.div_ceil(64)
    }
}

/// The bases of fragments. The last block is always blank, so that a window may start at any base.
#[derive(Clone)]
pub struct PackedReads {
    blocks: Vec<Block>,
}

impl Default for PackedReads {
    fn default() -> Self {
        Self { blocks: vec![Block::default()] }
    }
}

impl PackedReads {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.blocks.push(Block::default());
    }

    /// Appends one or two mates, each on the strand of lesser hash, and the mate of lesser hash first.
    #[inline(always)]
    pub fn push(&mut self, mates: &[Query]) -> Fragment {
        let strand = |mate: &'_ Query| {
            let [forward, reverse] = [false, true].map(|reverse| content_hash(mate.strand(reverse)));
            (forward.min(reverse), reverse < forward)
        };
        let mut order = [(strand(&mates[0]), 0), ((0, false), 1)];
        if let Some(second) = mates.get(1) {
            order[1].0 = strand(second);
            order.sort_unstable();
        }
        self.blocks.pop();
        let mut fragment = Fragment { hash: 0, first_block: self.blocks.len(), lens: [0; 2] };
        for (len, &((hash, reverse), mate)) in fragment.lens.iter_mut().zip(&order[..mates.len()]) {
            self.blocks.extend_from_slice(mates[mate].strand(reverse).blocks());
            *len = mates[mate].len() as u32;
            fragment.hash = fold(fragment.hash, hash);
        }
        self.blocks.push(Block::default());
        fragment
    }

    /// Replaces the content with a batch whose fragments have `mates` reads each, and shows each to `visit`.
    #[inline(always)]
    pub fn load(&mut self, batch: &Batch, mates: &mut [Query], mut visit: impl FnMut(Fragment, &[Query])) {
        self.clear();
        for first in (0..batch.len()).step_by(mates.len()) {
            for (mate, query) in mates.iter_mut().enumerate() {
                query.load(batch.get(first + mate).letters);
            }
            visit(self.push(mates), mates);
        }
    }

    /// Appends a fragment of `other`.
    pub fn copy(&mut self, other: &Self, fragment: Fragment) -> Fragment {
        self.blocks.pop();
        let first_block = self.blocks.len();
        self.blocks.extend_from_slice(&other.blocks[fragment.blocks()]);
        self.blocks.push(Block::default());
        Fragment { first_block, ..fragment }
    }

    /// Drops all but these fragments, which must come in the order in which they were added.
    pub fn retain<'a>(&mut self, fragments: impl Iterator<Item = &'a mut Fragment>) {
        let mut end = 0;
        for fragment in fragments {
            let blocks = fragment.blocks();
            self.blocks.copy_within(blocks.clone(), end);
            fragment.first_block = end;
            end += blocks.len();
        }
        self.blocks.truncate(end);
        self.blocks.push(Block::default());
    }

    pub fn planes(&self) -> Planes<'_> {
        Planes(&self.blocks)
    }

    #[inline(always)]
    pub fn fetch(&self, bases: Range<usize>, out: &mut Packed) {
        out.fill(
            bases.len(),
            #[inline(always)]
            |offset| self.planes().window(bases.start + offset),
        );
    }
}

/// Replaces `letters` with those of `packed`, with N for an unknown base.
pub fn write_letters(packed: &Packed, letters: &mut Vec<u8>) {
    packed.write_codes(letters);
    // A, C, G and T are 0 to 3. Arithmetic vectorises where a look-up would not.
    for code in letters {
        *code = b'A'
            + 2 * u8::from(*code == 1)
            + 6 * u8::from(*code == 2)
            + 19 * u8::from(*code == 3)
            + 13 * u8::from(*code == 4);
    }
}

/// The two halves of a wide product, as wyhash mixes.
#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = (a ^ 0xA076_1D64_78BD_642F) as u128 * (b ^ 0xE703_7ED1_A0B4_28DB) as u128;
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn content_hash(read: &Packed) -> u64 {
    let add = |hash: u64, block: &Block| fold(hash ^ block.pyrimidine, block.keto) ^ block.known;
    fold(read.blocks().iter().fold(0, add), read.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_text, reverse_complement};

    #[test]
    fn a_pair_is_stored_alike_from_either_strand_and_in_either_order() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut reads = PackedReads::default();
        for len in 0..200 {
            let [first, second] = [len, 70].map(|len| random_text(&mut rng, b"ACGTACGTN", len));
            let mut store = |mates: [&[u8]; 2]| {
                let mut queries = [Query::default(), Query::default()];
                queries.iter_mut().zip(mates).for_each(|(query, bases)| query.load(bases));
                let fragment = reads.push(&queries);
                let letters = fragment.mates().map(|mate| {
                    let mut packed = Packed::default();
                    let mut letters = Vec::new();
                    reads.fetch(mate, &mut packed);
                    write_letters(&packed, &mut letters);
                    letters
                });
                (fragment.hash, letters)
            };
            let stored = store([&first, &second]);
            assert_eq!(stored, store([&reverse_complement(&second), &first]));
            assert!(stored.1.contains(&first) || stored.1.contains(&reverse_complement(&first)));
        }
    }
}
