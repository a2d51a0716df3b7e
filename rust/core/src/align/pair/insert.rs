//! The insert sizes of a library of pairs.

use std::ops::Range;

use super::parameters::PAIRING;
use crate::align::alignment::Alignment;
use crate::index::ContigView;

/// The interquartile range of a normal distribution, in standard deviations.
const NORMAL_QUARTILE_RANGE: f32 = 1.349;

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
        Self {
            median: PAIRING.default_median,
            deviation: PAIRING.default_deviation,
            proper: PAIRING.default_proper,
            pairs: 0,
        }
    }
}

impl InsertSizes {
    pub fn learn(mut sizes: Vec<i64>) -> Self {
        sizes.retain(|size| size.abs() <= PAIRING.max_insert);
        if sizes.len() < PAIRING.min_learning_pairs {
            return Self::default();
        }
        sizes.sort_unstable();
        let [low, median, high] = [1, 2, 3].map(|quarter| sizes[quarter * sizes.len() / 4]);
        let margin = (PAIRING.proper_ranges * (high - low)).max(PAIRING.min_proper_margin);
        let shortest = if low > 0 { (low - margin).max(1) } else { low - margin };
        let deviation = ((high - low) as f32 / NORMAL_QUARTILE_RANGE).max(PAIRING.min_deviation);
        Self { median, deviation, proper: shortest..high + margin, pairs: sizes.len() }
    }

    /// The size that two mates imply, if they lie on opposite strands of one contig.
    #[inline]
    pub fn between(a: &Alignment, b: &Alignment, contig: &ContigView) -> Option<i64> {
        let (forward, reverse) = if a.reverse { (b, a) } else { (a, b) };
        (a.contig == b.contig && a.reverse != b.reverse).then(|| contig.offset(forward.start, reverse.end))
    }

    #[inline]
    pub fn proper_size(&self, a: &Alignment, b: &Alignment, contig: &ContigView) -> Option<i64> {
        Self::between(a, b, contig).filter(|size| self.proper.contains(size))
    }

    /// The odds of a proper size against the commonest.
    #[inline]
    pub fn odds(&self, size: i64) -> f32 {
        let z = (size - self.median) as f32 / self.deviation;
        (1.0 + z * z / PAIRING.degrees_of_freedom as f32).powi(-(PAIRING.degrees_of_freedom + 1) / 2)
    }

    /// Where a mate of `len` bases may start, to make a proper pair with an alignment.
    pub fn mate_starts(&self, of: &Alignment, len: usize) -> Range<i64> {
        let Range { start: shortest, end: beyond } = self.proper;
        match of.reverse {
            false => of.start + shortest - len as i64..of.start + beyond - len as i64,
            true => of.end - beyond + 1..of.end - shortest + 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::testing::ungapped;
    use crate::simulate::reference;

    #[test]
    fn chimeras_do_not_move_the_sizes_and_few_pairs_give_the_default() {
        let learned = InsertSizes::learn((200..400).chain([1_000_000; 150]).collect());
        assert_eq!((learned.median, learned.proper, learned.pairs), (300, 1..750, 200));
        assert_eq!(InsertSizes::learn(vec![300; 19]), InsertSizes::default());
    }

    #[test]
    fn mates_are_looked_for_exactly_where_they_would_be_proper() {
        let reference = reference(&[b"A".repeat(3000)]);
        for sizes in [280..320, -520..-480] {
            let inserts = InsertSizes::learn(sizes.collect());
            for reverse in [false, true] {
                let read = Alignment { reverse, ..ungapped(1400, 100, 100) };
                let is_proper = |&start: &i64| {
                    let mate = Alignment { reverse: !reverse, ..ungapped(start, 80, 80) };
                    inserts.proper_size(&read, &mate, &reference.view(0, false)).is_some()
                };
                assert!((0..2900).filter(is_proper).eq(inserts.mate_starts(&read, 80)));
            }
        }
    }
}
