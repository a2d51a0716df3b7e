//! The insert sizes of a library of pairs.

use std::ops::Range;

use super::Alignment;
use crate::index::Site;

/// Sizes run from the start of the forward mate to the end of the reverse one, so mates that face away
/// from each other (a mate-pair library) have negative sizes and need no case of their own.
#[derive(Clone, Debug, PartialEq)]
pub struct InsertSizes {
    pub median: i64,
    pub deviation: f32,
    /// The sizes of proper pairs.
    pub proper: Range<i64>,
    /// How many pairs it was learned from; 0 for the default.
    pub pairs: usize,
}

impl Default for InsertSizes {
    fn default() -> Self {
        Self { median: 400, deviation: 300.0, proper: 1..1500, pairs: 0 }
    }
}

/// No library has longer inserts.
const LONGEST: i64 = 20_000;
/// The odds of a chimeric pair or a structural variant that joins two given places.
pub const IMPROPER: f32 = 3e-8;

impl InsertSizes {
    pub fn learn(mut sizes: Vec<i64>) -> Self {
        sizes.retain(|size| size.abs() <= LONGEST);
        if sizes.len() < 20 {
            return Self::default();
        }
        sizes.sort_unstable();
        let [low, median, high] = [1, 2, 3].map(|quarter| sizes[quarter * sizes.len() / 4]);
        // Real libraries have long tails, and amplicons have no spread at all.
        let fence = (4 * (high - low)).max(50);
        let shortest = if low > 0 { (low - fence).max(1) } else { low - fence };
        let deviation = ((high - low) as f32 / 1.349).max(10.0);
        Self { median, deviation, proper: shortest..high + fence, pairs: sizes.len() }
    }

    /// The size that two mates imply, if they lie on opposite strands of one contig.
    #[inline]
    pub fn between(a: &Alignment, b: &Alignment, site: &Site) -> Option<i64> {
        let (forward, reverse) = if a.reverse { (b, a) } else { (a, b) };
        (a.contig == b.contig && a.reverse != b.reverse).then(|| site.offset(forward.start, reverse.end))
    }

    #[inline]
    pub fn proper_size(&self, a: &Alignment, b: &Alignment, site: &Site) -> Option<i64> {
        Self::between(a, b, site).filter(|size| self.proper.contains(size))
    }

    /// The odds of a proper size against the commonest: Student's t with five degrees of freedom.
    #[inline]
    pub fn odds(&self, size: i64) -> f32 {
        let z = (size - self.median) as f32 / self.deviation;
        (1.0 + z * z / 5.0).powi(-3)
    }

    /// Where a proper mate of `len` bases may start.
    pub fn mate_starts(&self, of: &Alignment, len: usize) -> Range<i64> {
        let Range { start: shortest, end: beyond } = self.proper;
        match of.reverse {
            false => of.start + shortest - len as i64..of.start + beyond - len as i64,
            true => of.end - beyond + 1..of.end - shortest + 1,
        }
    }
}
