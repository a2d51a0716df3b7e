//! The bases on either side of an anchor.

use bytemuck::{Pod, Zeroable};

use super::anchors::{ANCHOR_LEN, Anchor};
use crate::seq::{Block, Planes};

pub const FLANK_LEN: usize = 64;

/// The flank after the canonical anchor, and the one after its reverse complement. Both run outwards from their
/// lowest bit, so they are the same whichever strand the anchor was read from.
#[inline(always)]
pub fn flanks_around(planes: Planes, anchor: Anchor) -> [Block; 2] {
    let after = planes.window(anchor.position + ANCHOR_LEN);
    let before = planes.window(anchor.position - FLANK_LEN).reverse_complement();
    if anchor.flipped { [before, after] } else { [after, before] }
}

/// Two flanks without an unknown base, as a sketch stores them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Flanks {
    pub pyrimidine: [u64; 2],
    pub keto: [u64; 2],
}

impl Flanks {
    pub fn new(sides: [Block; 2]) -> Option<Self> {
        let flanks = Self { pyrimidine: sides.map(|side| side.pyrimidine), keto: sides.map(|side| side.keto) };
        (sides[0].known & sides[1].known == u64::MAX).then_some(flanks)
    }

    #[inline(always)]
    pub fn sides(&self) -> [Block; 2] {
        [0, 1].map(|side| Block { pyrimidine: self.pyrimidine[side], keto: self.keto[side], known: u64::MAX })
    }

    /// For each side, the positions at which `other` has a known base that differs.
    #[inline(always)]
    pub fn mismatches(&self, other: [Block; 2]) -> [u64; 2] {
        let ours = self.sides();
        [0, 1].map(|side| other[side].known & !ours[side].matches(other[side]))
    }
}
