//! Some of a reference's seeds, from one scan. A table is built in two passes, and if it holds only a few of the
//! seeds, those are quicker over this list than over the bases.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::parallel::checkpoint;
use crate::pmer::{Seed, Seeding};
use crate::seq::Planes;
use crate::simd::vectorized;

/// The reference is cut into parts of 2 to this power positions. That leaves an entry the top 47 bits of the hash,
/// and a table uses at most 38.
const OFFSET_BITS: u32 = 16;
const PART: usize = 1 << OFFSET_BITS;

pub(super) struct SeedList {
    span: usize,
    /// From the high bits down: hash, whether that is the other strand's, and offset in the part.
    parts: Vec<Vec<u64>>,
}

impl SeedList {
    /// Of the seeds that start before `end`, and whose hash is `wanted`.
    pub fn new(
        planes: Planes,
        end: usize,
        seeding: &impl Seeding,
        wanted: impl Fn(u64) -> bool + Sync,
    ) -> Result<Self> {
        let part = |entries: &mut Vec<u64>, number: usize| {
            checkpoint()?;
            let mut count = 0;
            vectorized!(_ => seeding.scan(planes, number * PART..end.min((number + 1) * PART), #[inline(always)] |seed| {
                let high = seed.hash >> (OFFSET_BITS + 1) << 1 | seed.flipped as u64;
                entries[count] = high << OFFSET_BITS | (seed.position % PART) as u64;
                count += 1;
            }));
            // In a loop of its own and without a branch, the look-ups of `wanted` overlap.
            let mut kept = 0;
            for at in 0..count {
                entries[kept] = entries[at];
                kept += usize::from(wanted(entries[at]));
            }
            Ok(entries[..kept].to_vec())
        };
        let parts = (0..end.div_ceil(PART)).into_par_iter().map_init(|| vec![0; PART], part).collect::<Result<_>>()?;
        Ok(Self { span: seeding.span(), parts })
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }
}

impl Seeding for SeedList {
    fn span(&self) -> usize {
        self.span
    }

    #[inline(always)]
    fn scan(&self, _: Planes, range: Range<usize>, mut visit: impl FnMut(Seed)) {
        for number in range.start / PART..range.end.div_ceil(PART) {
            for &entry in &self.parts[number] {
                let position = number * PART + entry as usize % PART;
                if range.contains(&position) {
                    visit(Seed { hash: entry, position, flipped: entry >> OFFSET_BITS & 1 == 1 });
                }
            }
        }
    }
}
