//! Finds where each tile of one genome, x, lies in another, y.
//!
//! Plain LRD measures offsets from the same position, which means nothing once a genome is rotated, reversed or cut
//! into contigs. Here x is walked in tiles of 64 bases. A tile keeps the diagonal (strand and offset in y) of the one
//! before if its bases agree there better than chance allows. Otherwise it tries the diagonals beside that, and then
//! looks up its seeds. A tile costs a few nanoseconds, and a look-up a few hundred.

use fearless_simd::{prelude::*, u64x8};

use super::seeds::CodonSeeds;
use crate::Result;
use crate::index::SeedTable;
use crate::phylo::assembly::Assembly;
use crate::pmer::{Seed, Seeding};
use crate::seq::Block;
use crate::sketch::SiteCounts;

/// A tile agrees if its matches are this many standard deviations above chance: 35 of 64 at an even composition, and
/// 44 in the most AT-rich genomes.
const DEVIATIONS_TO_AGREE: f64 = 5.2;
/// A new diagonal needs this many more, since its seed brings some for free.
const EXTRA_MATCHES_TO_ANCHOR: u32 = 4;
/// A run bridges this many tiles that do not agree, and indels of this many bases. Bridging less would leave out the
/// fast-changing parts of distant pairs only, and so bend the tree.
pub const LONGEST_UNALIGNED_RUN: usize = 40;
const LONGEST_INDEL: i64 = 600;
/// An indel up to this long is crossed without a look-up: one for each lane of a vector.
const LONGEST_SHIFT: usize = 8;
/// The copies of a repeat that are tried.
const MOST_COPIES: usize = 8;

/// Base i of x faces base `offset + i` of y or, in reverse, base `offset - i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diagonal {
    reverse: bool,
    offset: i64,
}

impl Diagonal {
    #[inline(always)]
    pub fn facing(self, position: i64) -> i64 {
        if self.reverse { self.offset - position } else { self.offset + position }
    }

    /// The 64 bases of y that face those of x from `position` on.
    #[inline(always)]
    pub fn window(self, y: &Assembly, position: i64) -> Block {
        match self.reverse {
            false => y.window(self.facing(position)),
            true => y.window(self.facing(position + 63)).reverse_complement(),
        }
    }

    /// How many more bases x has than y between this diagonal and the next, if they are of one run.
    #[inline(always)]
    pub fn insertion_before(self, next: Self) -> Option<i64> {
        let inserted = if self.reverse { next.offset - self.offset } else { self.offset - next.offset };
        (self.reverse == next.reverse && inserted.abs() <= LONGEST_INDEL).then_some(inserted)
    }
}

/// A genome along which others are laid.
pub struct Subject<'a> {
    pub assembly: &'a Assembly,
    seeding: CodonSeeds,
    table: SeedTable,
    /// By the number of known bases in a tile, how many must match.
    least_matches: [u32; 65],
}

impl<'a> Subject<'a> {
    pub fn new(assembly: &'a Assembly) -> Result<Self> {
        let (known, at) = assembly.known_and_at();
        let seeding = CodonSeeds::for_genome(known);
        let table = SeedTable::build(assembly.planes(), assembly.positions(), &seeding, known / 4, |_| true)?;
        let chance = chance_of_a_match(at as f64 / known.max(1) as f64);
        let least = |bases: usize| {
            let expected = bases as f64 * chance;
            (expected + DEVIATIONS_TO_AGREE * (expected * (1.0 - chance)).sqrt()) as u32 + 1
        };
        Ok(Self { assembly, seeding, table, least_matches: std::array::from_fn(least) })
    }

    /// How many more bases match than must.
    #[inline(always)]
    fn surplus(&self, x: Block, y: Block) -> i32 {
        x.matches(y).count_ones() as i32 - self.least_matches[(x.known & y.known).count_ones() as usize] as i32
    }
}

/// Between unrelated bases, of which this share is A or T.
pub fn chance_of_a_match(at: f64) -> f64 {
    (at * at + (1.0 - at) * (1.0 - at)) / 2.0
}

/// Tiles in a row, of which the first and the last agree with one diagonal, and none with another.
#[derive(Clone, Copy, Debug)]
pub struct DiagonalSegment {
    pub diagonal: Diagonal,
    pub first: usize,
    pub last: usize,
}

#[derive(Default)]
pub struct SegmentFinder {
    /// Along x.
    pub segments: Vec<DiagonalSegment>,
    /// Over the tiles that agree.
    pub agreeing: SiteCounts,
    seeds: Vec<Seed>,
}

impl SegmentFinder {
    #[inline(always)]
    pub fn find(&mut self, simd: impl Simd, x: &Assembly, y: &Subject) {
        self.segments.clear();
        self.agreeing = SiteCounts::default();
        let tiles = x.planes().0;
        let end = x.positions().end / 64;
        let mut tile = 1;
        while tile < end {
            let latest = self.segments.last().copied();
            let skipped = tile - latest.map_or(1, |latest| latest.last + 1);
            let near = latest.filter(|_| skipped <= LONGEST_UNALIGNED_RUN).map(|latest| latest.diagonal);
            let mut found = if let Some(diagonal) = near { follow(simd, x, y, tile, diagonal) } else { None };
            // Seeds are looked up only from the second poor tile on, since the next tile usually agrees again.
            if found.is_none() && (skipped > 0 || latest.is_none()) && tiles[tile].known != 0 {
                found = self.anchor(x, y, tile, near);
            }
            if let Some(diagonal) = found {
                if near != Some(diagonal) {
                    self.extend_backwards(simd, x, y, tile - skipped..tile, diagonal);
                }
                tile = self.extend(x, y, tile..end, diagonal);
            } else {
                tile += 1;
            }
        }
    }

    /// Adds the tiles that agree with a diagonal, one after the other. Returns the first that does not.
    #[inline(always)]
    fn extend(&mut self, x: &Assembly, y: &Subject, tiles: std::ops::Range<usize>, diagonal: Diagonal) -> usize {
        let mut sites = 0;
        let mut matches = 0;
        let mut tile = tiles.start;
        for &ours in &x.planes().0[tiles.clone()] {
            let theirs = diagonal.window(y.assembly, 64 * tile as i64);
            if y.surplus(ours, theirs) < 0 {
                break;
            }
            sites += (ours.known & theirs.known).count_ones() as u64;
            matches += ours.matches(theirs).count_ones() as u64;
            tile += 1;
        }
        self.agreeing.add(SiteCounts { sites: sites as f64, mismatches: (sites - matches) as f64 });
        match self.segments.last_mut() {
            Some(latest) if latest.diagonal == diagonal && tiles.start - latest.last <= LONGEST_UNALIGNED_RUN + 1 => {
                latest.last = tile - 1
            }
            _ => self.segments.push(DiagonalSegment { diagonal, first: tiles.start, last: tile - 1 }),
        }
        tile
    }

    /// The tiles before a new diagonal may have lacked only a seed.
    #[inline(always)]
    fn extend_backwards(
        &mut self,
        simd: impl Simd,
        x: &Assembly,
        y: &Subject,
        tiles: std::ops::Range<usize>,
        mut diagonal: Diagonal,
    ) {
        let mut found = Vec::new();
        let mut reached = tiles.end;
        for tile in tiles.rev() {
            if reached - tile > LONGEST_UNALIGNED_RUN + 1 {
                break;
            }
            if let Some(next) = follow(simd, x, y, tile, diagonal) {
                found.push((tile, next));
                diagonal = next;
                reached = tile;
            }
        }
        for (tile, diagonal) in found.into_iter().rev() {
            self.extend(x, y, tile..tile + 1, diagonal);
        }
    }

    /// The best diagonal that a tile's seeds propose; among equals, one that carries on from `latest`.
    #[inline(always)]
    fn anchor(&mut self, x: &Assembly, y: &Subject, tile: usize, latest: Option<Diagonal>) -> Option<Diagonal> {
        let span = y.seeding.span();
        self.seeds.clear();
        let starts = 64 * tile - span / 2..64 * (tile + 1) - span / 2;
        y.seeding.scan(
            x.planes(),
            starts,
            #[inline(always)]
            |seed| self.seeds.push(seed),
        );
        let mut best = None;
        let mut best_rank = (EXTRA_MATCHES_TO_ANCHOR as i32 - 1, true);
        y.table.find(
            &self.seeds,
            #[inline(always)]
            |seed, occurrences| {
                for occurrence in occurrences.iter().take(MOST_COPIES) {
                    let reverse = seed.flipped != occurrence.flipped();
                    let [ours, theirs] = [seed.position as i64, occurrence.position() as i64];
                    let diagonal = Diagonal {
                        reverse,
                        offset: if reverse { theirs + span as i64 - 1 + ours } else { theirs - ours },
                    };
                    let rank = (
                        y.surplus(x.planes().0[tile], diagonal.window(y.assembly, 64 * tile as i64)),
                        latest.is_some_and(|latest| latest.insertion_before(diagonal).is_some()),
                    );
                    if rank > best_rank {
                        best = Some(diagonal);
                        best_rank = rank;
                    }
                }
            },
        );
        best
    }
}

/// This diagonal or, after a short indel, one beside it, if the tile agrees with either.
#[inline(always)]
fn follow<S: Simd>(simd: S, x: &Assembly, y: &Subject, tile: usize, diagonal: Diagonal) -> Option<Diagonal> {
    let ours = x.planes().0[tile];
    let theirs = diagonal.window(y.assembly, 64 * tile as i64);
    if y.surplus(ours, theirs) >= 0 {
        return Some(diagonal);
    }
    // Each lane holds its matches above its shift, so that the highest tells both.
    let shifts = u64x8::from_fn(simd, |lane| lane as u64 + 1);
    let [pyrimidine, keto, known] =
        [u64x8::splat(simd, theirs.pyrimidine), u64x8::splat(simd, theirs.keto), u64x8::splat(simd, theirs.known)];
    let after =
        (known >> shifts) & ours.known & !(((pyrimidine >> shifts) ^ ours.pyrimidine) | ((keto >> shifts) ^ ours.keto));
    let before =
        (known << shifts) & ours.known & !(((pyrimidine << shifts) ^ ours.pyrimidine) | ((keto << shifts) ^ ours.keto));
    let middle = u64x8::splat(simd, LONGEST_SHIFT as u64);
    let best = ((after.count_ones() << 8) | (middle + shifts)).max((before.count_ones() << 8) | (middle - shifts));
    let shift = (best.reduce_max() & 0xFF) as i64 - LONGEST_SHIFT as i64;
    let diagonal = Diagonal { offset: diagonal.facing(shift), ..diagonal };
    (y.surplus(ours, diagonal.window(y.assembly, 64 * tile as i64)) >= 0).then_some(diagonal)
}
