//! Compares many sketches with many, 16 genomes to a vector.
//!
//! A panel lists the anchors of its genomes by hash. Merging two such lists meets each shared anchor once for all
//! pairs, so unrelated genomes cost next to nothing, and a window of related ones less than a nanosecond.

use bytemuck::cast;
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::anchors::ANCHOR_LEN;
use super::compare::most_shared;
use super::flanks::Flanks;
use super::genome::Sketch;
use super::windows::{BLOCK_LEN, PSEUDO_MATCHES, Similarity, WEIGHT_CAPS, WindowSums, to_anchor_len};
use crate::simd::{prefetch, vectorized};

/// The sums of two full panels fit the second-level cache.
pub const PANEL_SIZE: usize = 128;
const LANES: usize = 16;
const GROUPS: usize = PANEL_SIZE / LANES;
/// An entry has this many bits for an anchor's number in its sketch.
const ANCHOR_BITS: u32 = 25;
/// Flanks are loaded this many entries before their use.
const LOOK_AHEAD: usize = 24;

/// From the high bits down: a hash, a member of the panel, and the anchor's number in that member's sketch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    #[inline(always)]
    fn hash(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn member(self) -> usize {
        (self.0 as u32 >> ANCHOR_BITS) as usize
    }

    #[inline(always)]
    fn anchor(self) -> usize {
        self.0 as usize & ((1 << ANCHOR_BITS) - 1)
    }
}

pub struct Panel<'a> {
    pub(super) members: Vec<&'a Sketch>,
    entries: Vec<Entry>,
}

/// The fields of `WindowSums`, for one row and 16 columns.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct LaneSums {
    under_low_cap: [[f32; LANES]; 3],
    windows: [f32; LANES],
    changed_windows: [f32; LANES],
    above_low_cap: [[f32; LANES]; 3],
}

/// The eight words of `Flanks`, for 16 columns.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct LaneFlanks([[u32; LANES]; 8]);

impl<'a> Panel<'a> {
    /// Of `PANEL_SIZE` sketches at most.
    pub fn new(members: Vec<&'a Sketch>) -> Self {
        assert!(members.len() <= PANEL_SIZE && members.iter().all(|sketch| sketch.hashes.len() >> ANCHOR_BITS == 0));
        let mut entries = Vec::with_capacity(members.iter().map(|sketch| sketch.hashes.len()).sum());
        for (member, sketch) in (0u64..).zip(&members) {
            let entry = |(anchor, &hash): (u64, &u32)| Entry((hash as u64) << 32 | member << ANCHOR_BITS | anchor);
            entries.extend((0..).zip(&sketch.hashes).map(entry));
        }
        entries.sort_unstable();
        Self { members, entries }
    }

    #[inline(always)]
    pub(super) fn flanks(&self, entry: Entry) -> &Flanks {
        &self.members[entry.member()].flanks[entry.anchor()]
    }

    /// Visits the entries that each of two panels has for a shared hash.
    #[inline(always)]
    pub(super) fn each_shared(&self, other: &Self, mut visit: impl FnMut(&[Entry], &[Entry])) {
        let mut i = 0;
        let mut j = 0;
        while let (Some(ours), Some(theirs)) = (self.entries.get(i), other.entries.get(j)) {
            if ours.hash() == theirs.hash() {
                visit(self.take_run(&mut i), other.take_run(&mut j));
            } else {
                i += (ours < theirs) as usize;
                j += (theirs < ours) as usize;
            }
        }
    }

    /// The entries from `next` on that have one hash.
    #[inline(always)]
    fn take_run(&self, next: &mut usize) -> &[Entry] {
        let start = *next;
        while self.entries.get(*next).is_some_and(|entry| entry.hash() == self.entries[start].hash()) {
            if let Some(ahead) = self.entries.get(*next + LOOK_AHEAD) {
                prefetch(&self.members[ahead.member()].flanks, ahead.anchor() + 2);
            }
            *next += 1;
        }
        &self.entries[start..*next]
    }

    /// What `compare` gives for each member of this panel with each of `columns`, row by row. Of a panel with itself,
    /// only the cells below the diagonal are valid.
    pub fn compare(&self, columns: &Self) -> Vec<Similarity> {
        let is_square = std::ptr::eq(self, columns);
        let mut sums = vec![[LaneSums::default(); GROUPS]; self.members.len()];
        let mut lanes = [LaneFlanks::default(); GROUPS];
        vectorized!(simd => self.each_shared(columns, #[inline(always)] |rows, shared| {
            let mut present = [0u16; GROUPS];
            for &entry in shared {
                let (group, lane) = (entry.member() / LANES, entry.member() % LANES);
                present[group] |= 1 << lane;
                for (words, word) in lanes[group].0.iter_mut().zip(cast::<_, [u32; 8]>(*columns.flanks(entry))) {
                    words[lane] = word;
                }
            }
            let groups = (0..GROUPS).fold(0u32, |groups, group| groups | ((present[group] != 0) as u32) << group);
            for &entry in rows {
                let ours: [u32; 8] = cast(*self.flanks(entry));
                let sums = &mut sums[entry.member()];
                let mut left = if is_square { groups & ((2 << (entry.member() / LANES)) - 1) } else { groups };
                while left != 0 {
                    let group = left.trailing_zeros() as usize % GROUPS;
                    left &= left - 1;
                    add_windows(simd, ours, &lanes[group], present[group], &mut sums[group]);
                }
            }
        }));
        let mut similarities = Vec::with_capacity(self.members.len() * columns.members.len());
        for (&ours, sums) in self.members.iter().zip(&sums) {
            for (column, &theirs) in columns.members.iter().enumerate() {
                similarities.push(sums[column / LANES].of_lane(column % LANES).similarity(most_shared(ours, theirs)));
            }
        }
        similarities
    }
}

impl LaneSums {
    fn of_lane(&self, lane: usize) -> WindowSums {
        WindowSums {
            under_low_cap: std::array::from_fn(|at| self.under_low_cap[at][lane]),
            above_low_cap: std::array::from_fn(|at| self.above_low_cap[at][lane]),
            windows: self.windows[lane],
            changed_windows: self.changed_windows[lane],
        }
    }
}

/// `compare_window` and `WindowSums::add`, for one window against those in the lanes that are `present`.
#[inline(always)]
fn add_windows<S: Simd>(simd: S, ours: [u32; 8], theirs: &LaneFlanks, present: u16, sums: &mut LaneSums) {
    let present = mask32x16::from_bitmask(simd, present as u64);
    let mut sites = u32x16::splat(simd, 0);
    let mut mismatches = sites;
    for side in 0..2 {
        let mut blocks = [u32x16::splat(simd, 0); 4];
        for half in 0..2 {
            let [pyrimidine, keto] = [2 * side + half, 4 + 2 * side + half];
            let differing = (u32x16::load_array_ref(simd, &theirs.0[pyrimidine]) ^ ours[pyrimidine])
                | (u32x16::load_array_ref(simd, &theirs.0[keto]) ^ ours[keto]);
            blocks[2 * half] = (differing & 0xFFFF).count_ones();
            blocks[2 * half + 1] = differing.count_ones() - blocks[2 * half];
        }
        let mut passing = present & blocks[0].simd_lt(BLOCK_LEN as u32 / 2);
        for block in 0..3 {
            passing &= blocks[block + 1].simd_lt(BLOCK_LEN as u32 / 2);
            sites = passing.select(sites + BLOCK_LEN as u32, sites);
            mismatches = passing.select(mismatches + blocks[block], mismatches);
        }
    }
    let [zero, one] = [f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0)];
    let counted = sites.simd_gt(0);
    let sites: f32x16<S> = sites.cast_signed().to_float();
    let mismatches: f32x16<S> = mismatches.cast_signed().to_float();
    let padded = sites + PSEUDO_MATCHES;
    let weight = counted.select(to_anchor_len(padded / (padded - mismatches)), zero);
    let low = weight.min(WEIGHT_CAPS[0]);
    let values = [one, sites + ANCHOR_LEN as f32, mismatches];
    for (sum, value) in sums.under_low_cap.iter_mut().zip(values) {
        add_to(simd, sum, low * value);
    }
    add_to(simd, &mut sums.windows, weight.min(one));
    add_to(simd, &mut sums.changed_windows, mismatches.min(one));
    if weight.simd_gt(WEIGHT_CAPS[0]).any_true() {
        for (sum, value) in sums.above_low_cap.iter_mut().zip(values) {
            add_to(simd, sum, (weight.min(WEIGHT_CAPS[1]) - low) * value);
        }
    }
}

#[inline(always)]
fn add_to<S: Simd>(simd: S, sums: &mut [f32; LANES], values: f32x16<S>) {
    (f32x16::load_array_ref(simd, sums) + values).store_array(sums);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;
    use crate::simulate::{mutate, random_dna, reference};
    use crate::sketch::{Spacing, compare};

    #[test]
    fn equals_one_pair_at_a_time() {
        let mut rng = fastrand::Rng::with_seed(3);
        let ancestors = [random_dna(&mut rng, 6000), random_dna(&mut rng, 4000)];
        let sketch = |number: usize| {
            let reference = reference(&[mutate(&mut rng, &ancestors[number % 5 / 4], 0.004 * number as f64)]);
            Sketch::new(reference.planes(), reference.positions(), Spacing::new(16 << (number % 2)))
        };
        let sketches: Vec<Sketch> = (0..40).map(sketch).collect();
        let [rows, columns] = [&sketches[..19], &sketches[3..]].map(|members| Panel::new(members.iter().collect()));
        at_every_level(|| {
            let pairs = rows.members.iter().flat_map(|&row| columns.members.iter().map(move |&column| (row, column)));
            assert!(pairs.map(|(row, column)| compare(row, column)).eq(rows.compare(&columns)));
            let square = rows.compare(&rows);
            for (row, column) in (0..19).flat_map(|row| (0..row).map(move |column| (row, column))) {
                assert_eq!(square[19 * row + column], compare(&sketches[row], &sketches[column]));
            }
        });
    }
}
