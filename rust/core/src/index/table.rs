//! A hash table from seeds to their occurrences, as two flat arrays that can be memory-mapped.
//!
//! The top bits of a hash pick a partition, and the next 27 are its tag. Occurrences are sorted by
//! partition, tag and position. A bucket is a range of them, with a small Bloom filter of its tags, so
//! that most absent seeds cost one cache miss. Different seeds can share a tag, though seldom: an
//! occurrence is a place to compare bases, never a match in itself.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};
use rayon::prelude::*;

use super::parameters::INDEXING;
use crate::Result;
use crate::parallel::checkpoint;
use crate::pmer::{Seed, Seeding};
use crate::seq::{Planes, ones};
use crate::simd::{prefetch, vectorized};
use crate::store::{Array, ArrayMut, Stored};

const TAG_BITS: u32 = 27;
const TAG_SHIFT: u32 = 64 - TAG_BITS;
/// A bucket holds its start in these low bits and its filter in the rest.
const START_BITS: u32 = 40;
/// Look-ups compare this many occurrences at once, without a branch.
const PROBE: usize = 4;

/// From the high bits down: tag, position, and whether the seed's hash is that of the other strand.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Occurrence(u64);

impl Occurrence {
    #[inline(always)]
    pub fn position(self) -> usize {
        (self.0 << TAG_BITS >> (TAG_BITS + 1)) as usize
    }

    #[inline(always)]
    pub fn flipped(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    fn tag(self) -> u64 {
        self.0 >> TAG_SHIFT
    }
}

#[derive(Clone, Copy)]
struct TableShape {
    partition_bits: u32,
    bucket_bits: u32,
}

impl TableShape {
    #[inline(always)]
    fn tag(self, hash: u64) -> u64 {
        hash << self.partition_bits >> TAG_SHIFT
    }

    #[inline(always)]
    fn partition(self, hash: u64) -> usize {
        (hash >> (64 - self.partition_bits)) as usize
    }

    #[inline(always)]
    fn bucket(self, hash: u64) -> usize {
        (hash >> (64 - self.bucket_bits)) as usize
    }
}

#[inline(always)]
fn start(bucket: u64) -> usize {
    (bucket & ((1 << START_BITS) - 1)) as usize
}

#[inline(always)]
fn filter_bits(tag: u64) -> u64 {
    let bit = |six_bits: u64| 1 << (START_BITS as u64 + (((six_bits & 63) * (64 - START_BITS as u64)) >> 6));
    bit(tag) | bit(tag >> 6)
}

pub struct SeedTable {
    shape: TableShape,
    buckets: Array<u64>,
    occurrences: Array<Occurrence>,
}

impl SeedTable {
    /// Holds the seeds that `keep` accepts, of which there are about `expected`. Needs little memory beyond
    /// the table's own: seeds are counted first, then written straight into their partitions.
    pub fn build(
        planes: Planes,
        positions: Range<usize>,
        seeding: &impl Seeding,
        expected: u64,
        keep: impl Fn(&Seed) -> bool + Sync,
    ) -> Result<Self> {
        let partition_bits =
            expected.max(1).ilog2().saturating_sub(INDEXING.partition_size_bits).clamp(1, INDEXING.max_partition_bits);
        let mut shape = TableShape { partition_bits, bucket_bits: 0 };
        let tasks = INDEXING.tasks_per_thread * rayon::current_num_threads();
        let stride = positions.len().div_ceil(tasks).max(INDEXING.min_task_bases);
        let stretches: Vec<Range<usize>> =
            positions.clone().step_by(stride).map(|at| at..positions.end.min(at + stride)).collect();

        let count = |stretch: &Range<usize>| {
            let mut counts = vec![0; 1 << partition_bits];
            scan(
                planes,
                seeding,
                stretch,
                #[inline(always)]
                |seed| counts[shape.partition(seed.hash)] += keep(&seed) as usize,
            )?;
            Ok(counts)
        };
        let counts: Vec<Vec<usize>> = stretches.par_iter().map(count).collect::<Result<_>>()?;
        let sizes: Vec<usize> = (0..1 << partition_bits).map(|part| counts.iter().map(|c| c[part]).sum()).collect();
        let total: usize = sizes.iter().sum();

        let mut occurrences = ArrayMut::<Occurrence>::zeroed(total + PROBE)?;
        let mut slots: Vec<Vec<_>> = stretches.iter().map(|_| Vec::new()).collect();
        let in_order = (0..sizes.len()).flat_map(|part| counts.iter().map(move |counts| counts[part]));
        for (turn, slot) in split(&mut occurrences, in_order).into_iter().enumerate() {
            slots[turn % stretches.len()].push(slot.iter_mut());
        }
        stretches.par_iter().zip(slots).try_for_each(|(stretch, mut slots)| {
            scan(
                planes,
                seeding,
                stretch,
                #[inline(always)]
                |seed| {
                    if keep(&seed)
                        && let Some(slot) = slots[shape.partition(seed.hash)].next()
                    {
                        slot.0 = shape.tag(seed.hash) << TAG_SHIFT | (seed.position as u64) << 1 | seed.flipped as u64;
                    }
                },
            )
        })?;

        shape.bucket_bits = total.max(2).ilog2().max(partition_bits + 1);
        let buckets = sort_into_buckets(shape, &mut occurrences, &sizes)?;
        Ok(Self { shape, buckets, occurrences: occurrences.freeze()? })
    }

    /// Looks up many seeds in three passes, so that their cache misses overlap.
    /// `visit` gets the seeds that occur, in order.
    #[inline(always)]
    pub fn find<'a>(&'a self, seeds: &[Seed], mut visit: impl FnMut(&Seed, &'a [Occurrence])) {
        for seeds in seeds.chunks(64) {
            self.prefetch(seeds);
            self.find_likely(
                seeds,
                self.likely(seeds),
                #[inline(always)]
                |seed, occurrences| visit(seed, occurrences),
            );
        }
    }

    /// The first pass.
    #[inline(always)]
    pub fn prefetch(&self, seeds: &[Seed]) {
        for seed in seeds {
            prefetch(&self.buckets, self.shape.bucket(seed.hash));
            prefetch(&self.buckets, self.shape.bucket(seed.hash) + 1);
        }
    }

    /// The second pass: a bit for each of up to 64 seeds that passes its bucket's filter.
    #[inline(always)]
    pub fn likely(&self, seeds: &[Seed]) -> u64 {
        let buckets = &self.buckets[..];
        let occurrences = &self.occurrences[..];
        let mut likely = 0;
        for (i, seed) in seeds.iter().enumerate() {
            let number = self.shape.bucket(seed.hash);
            let passes = filter_bits(self.shape.tag(seed.hash)) & !buckets[number] == 0;
            likely |= (passes as u64) << i;
            let first = start(buckets[number]);
            let end = start(buckets[number + 1]).max(first + PROBE);
            for place in [first, first + PROBE - 1, end - PROBE, end - 1] {
                prefetch(occurrences, passes as usize * place);
            }
        }
        likely
    }

    /// The third pass.
    #[inline(always)]
    pub fn find_likely<'a>(&'a self, seeds: &[Seed], likely: u64, mut visit: impl FnMut(&Seed, &'a [Occurrence])) {
        let buckets = &self.buckets[..];
        let occurrences = &self.occurrences[..];
        for i in ones(likely) {
            let bucket = self.shape.bucket(seeds[i].hash);
            let tag = self.shape.tag(seeds[i].hash);
            let (first, end) = (start(buckets[bucket]), start(buckets[bucket + 1]));
            let (mut below, mut through) = (0, 0);
            for (rank, occurrence) in occurrences[first..first + PROBE].iter().enumerate() {
                below += ((rank < end - first) & (occurrence.tag() < tag)) as usize;
                through += ((rank < end - first) & (occurrence.tag() <= tag)) as usize;
            }
            if (end - first > PROBE) & (through == PROBE) {
                let bucket = &occurrences[first..end];
                through = count_below(bucket, tag + 1);
                if below == PROBE {
                    below = count_below(bucket, tag);
                }
            }
            if below < through {
                visit(&seeds[i], &occurrences[first + below..first + through]);
            }
        }
    }

    pub(super) fn sections(&self) -> [Cow<'_, [u8]>; 3] {
        let shape = [self.shape.partition_bits, self.shape.bucket_bits];
        [cast_slice(&shape).to_vec().into(), cast_slice(&self.buckets).into(), cast_slice(&self.occurrences).into()]
    }

    pub(super) fn load(stored: &mut Stored) -> Result<Self> {
        let [partition_bits, bucket_bits] = stored.fixed()?;
        Ok(Self {
            shape: TableShape { partition_bits, bucket_bits },
            buckets: stored.array()?,
            occurrences: stored.array()?,
        })
    }
}

/// A long bucket mostly holds one frequent seed, so what does not start at its front ends at its back.
#[inline(always)]
fn count_below(bucket: &[Occurrence], tag: u64) -> usize {
    match bucket[bucket.len() - PROBE..].iter().map(|occurrence| (occurrence.tag() >= tag) as usize).sum() {
        PROBE => bucket.partition_point(|occurrence| occurrence.tag() < tag),
        later => bucket.len() - later,
    }
}

fn scan(planes: Planes, seeding: &impl Seeding, stretch: &Range<usize>, mut visit: impl FnMut(Seed)) -> Result<()> {
    const PIECE: usize = 1 << 22;
    for start in stretch.clone().step_by(PIECE) {
        checkpoint()?;
        vectorized!(_ => seeding.scan(planes, start..stretch.end.min(start + PIECE), &mut visit));
    }
    Ok(())
}

fn split<T>(mut items: &mut [T], sizes: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    sizes.filter_map(|size| items.split_off_mut(..size)).collect()
}

fn sort_into_buckets(shape: TableShape, occurrences: &mut [Occurrence], sizes: &[usize]) -> Result<Array<u64>> {
    let mut buckets = ArrayMut::<u64>::zeroed((1 << shape.bucket_bits) + 1)?;
    buckets[1 << shape.bucket_bits] = sizes.iter().sum::<usize>() as u64;
    let starts: Vec<usize> = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();
    let local_bits = shape.bucket_bits - shape.partition_bits;
    let partitions = split(occurrences, sizes.iter().copied()).into_par_iter().zip(starts);
    partitions.zip(buckets.par_chunks_mut(1 << local_bits)).try_for_each_init(
        Vec::new,
        |spare, ((occurrences, mut next), buckets)| {
            sort_by_tag(occurrences, spare);
            for occurrence in &*occurrences {
                let bucket = &mut buckets[(occurrence.0 >> (64 - local_bits)) as usize];
                *bucket = (*bucket | filter_bits(occurrence.tag())) + 1;
            }
            for bucket in buckets {
                let count = start(*bucket);
                *bucket = *bucket - count as u64 + next as u64;
                next += count;
            }
            checkpoint()
        },
    )?;
    buckets.freeze()
}

/// A radix sort in three stable passes, so positions stay in order.
fn sort_by_tag(occurrences: &mut [Occurrence], spare: &mut Vec<Occurrence>) {
    const DIGIT_BITS: u32 = TAG_BITS / 3;
    let digit = |occurrence: Occurrence, pass: usize| {
        (occurrence.tag() >> (DIGIT_BITS * pass as u32)) as usize % (1 << DIGIT_BITS)
    };
    let mut next = [[0; 1 << DIGIT_BITS]; 3];
    for &occurrence in &*occurrences {
        (0..3).for_each(|pass| next[pass][digit(occurrence, pass)] += 1);
    }
    spare.clear();
    spare.extend_from_slice(occurrences);
    let (mut from, mut to) = (&mut spare[..], occurrences);
    for (pass, next) in next.iter_mut().enumerate() {
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &occurrence in &*from {
            let slot = &mut next[digit(occurrence, pass)];
            to[*slot] = occurrence;
            *slot += 1;
        }
        (from, to) = (to, from);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::pmer::WordSeeds;
    use crate::simulate::{random_dna, reference};

    #[test]
    fn finds_every_occurrence_of_every_seed() {
        let mut rng = fastrand::Rng::with_seed(7);
        for len in [1, 40, 300_000] {
            let reference = reference(&[random_dna(&mut rng, len), random_dna(&mut rng, 23).repeat(50)]);
            let planes = reference.planes();
            let seeding = WordSeeds::new(12).unwrap();
            let table = SeedTable::build(planes, reference.positions(), &seeding, len as u64, |_| true).unwrap();
            let mut seeds = Vec::new();
            let mut places = BTreeMap::<u64, Vec<_>>::new();
            seeding.scan(planes, reference.positions(), |seed| seeds.push(seed));
            seeds.iter().for_each(|seed| places.entry(seed.hash).or_default().push((seed.position, seed.flipped)));
            let mut visited = 0;
            let mut extra = 0;
            table.find(&seeds, |seed, occurrences| {
                let found: Vec<_> = occurrences.iter().map(|o| (o.position(), o.flipped())).collect();
                assert!(found.is_sorted() && places[&seed.hash].iter().all(|place| found.contains(place)));
                visited += 1;
                extra += found.len() - places[&seed.hash].len();
            });
            assert_eq!(visited, seeds.len());
            assert!(extra <= seeds.len() / 1000);
        }
    }
}
