//! LRD along diagonals: each p-mer of one genome looks for its twin within m of where its surroundings put it.
//!
//! Plain LRD measures offsets from the same position, which means nothing once a genome is rotated,
//! reversed or cut into contigs. Here x is walked in tiles of one machine word. A tile keeps the diagonal
//! (contig, strand and offset in y) of the one before if its bases agree there, and otherwise looks up its
//! seeds. Only runs of tiles on one diagonal, give or take indels, are counted, so what either genome
//! lacks does not enter. A tile costs some tens of nanoseconds, and a look-up a few hundred.

use std::ops::Range;

use fearless_simd::{prelude::*, u64x4};

use crate::Result;
use crate::index::{ContigView, Reference, SeedTable, Seeded};
use crate::lrd::DnaLrd;
use crate::pmer::{Seed, Seeding, WordSeeds};
use crate::seq::{Block, low_bits, run_starts};
use crate::simd::{inlined, vectorized};

/// Of 64 bases, this many must match for a tile to keep a diagonal, and this many to take up a new one.
/// By chance 16 do, or about 24 in the most AT-rich genomes.
const MATCHES_TO_KEEP: u32 = 39;
const MATCHES_TO_ANCHOR: u32 = 42;
/// A run bridges this many tiles that have no diagonal, and indels of this many bases. Bridging less would
/// leave out the fast-changing parts of distant pairs only, and so bend the tree.
const LONGEST_UNALIGNED_RUN: usize = 40;
const LONGEST_INDEL: i64 = 600;
/// An indel up to this long is crossed without a look-up.
const LONGEST_SHIFT: i32 = 6;
/// The copies of a repeat that are tried.
const MOST_COPIES: usize = 6;
/// After more identical tiles than this, bases are compared by whole words until one differs.
const IDENTICAL_TILES_BEFORE_SKIPPING: usize = 3;

/// Base i of x faces base `offset + i` of the contig or, in reverse, base `offset - i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diagonal {
    pub contig: u32,
    reverse: bool,
    offset: i64,
}

impl Diagonal {
    #[inline(always)]
    pub fn facing(self, position: i64) -> i64 {
        if self.reverse { self.offset - position } else { self.offset + position }
    }

    /// The 64 bases of the contig that face those of x from `position` on.
    #[inline(always)]
    fn window(self, contig: &ContigView, position: i64) -> Block {
        match self.reverse {
            false => contig.window(self.facing(position)),
            true => contig.window(self.facing(position + 63)).reverse_complement(),
        }
    }

    /// How many more bases x has than y between this diagonal and the next, if they are of one run.
    #[inline(always)]
    fn insertion_before(self, next: Self) -> Option<i64> {
        let inserted = if self.reverse { next.offset - self.offset } else { self.offset - next.offset };
        ((self.contig, self.reverse) == (next.contig, next.reverse) && inserted.abs() <= LONGEST_INDEL)
            .then_some(inserted)
    }
}

/// A genome in which twins are looked for.
pub struct Subject<'a> {
    reference: &'a Reference,
    words: Seeded<WordSeeds>,
}

impl<'a> Subject<'a> {
    pub fn new(reference: &'a Reference, genome: usize) -> Result<Self> {
        let len = reference.genomes[genome].len;
        let seeding = WordSeeds::for_reference(len);
        let table = SeedTable::build(reference.planes(), reference.positions_of(genome), &seeding, len / 4, |_| true)?;
        Ok(Self { reference, words: Seeded { seeding, table } })
    }

    #[inline(always)]
    fn site(&self, diagonal: Diagonal) -> ContigView<'a> {
        self.reference.view(diagonal.contig as usize, false)
    }
}

/// The counts of a tile of x and of the tiles merged into it. `pmers` leaves out those that an indel broke, so it
/// can be negative.
#[derive(Clone, Copy, Debug)]
pub struct TileCounts {
    pub position: i64,
    pub diagonal: Diagonal,
    pub twins: u32,
    pub pmers: i32,
}

#[derive(Clone, Copy)]
struct Tile {
    diagonal: Option<Diagonal>,
    twins: u64,
    known: u64,
    /// p-mers nearby that lack a twin because of an indel.
    broken: u32,
    number: usize,
    /// The twins and the p-mers of the tiles just before, which are on the same diagonal and are not kept.
    merged: [u32; 2],
}

impl Tile {
    const UNALIGNED: Self = Self { diagonal: None, twins: 0, known: 0, broken: 0, number: 0, merged: [0; 2] };
}

pub struct DiagonalWalker {
    lrd: DnaLrd,
    /// About how many bases may be merged into one `TileCounts`.
    resolution: usize,
    tiles: Vec<Tile>,
    seeds: Vec<Seed>,
}

/// One stretch of x against y.
#[derive(Clone, Copy)]
struct Stretch<'a, S> {
    simd: S,
    /// Shifts whose ANDs turn a mask of equal bases into one of equal p-mers.
    doublings: [u64; 6],
    lrd: DnaLrd,
    x: ContigView<'a>,
    y: &'a Subject<'a>,
    start: i64,
    end: i64,
}

impl<S: Simd> Stretch<'_, S> {
    #[inline(always)]
    fn reach(&self) -> usize {
        self.lrd.m - 1
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        64 - 2 * self.reach() - (self.lrd.p - 1)
    }

    /// Where a tile's word begins: `reach` before its first p-mer.
    #[inline(always)]
    fn origin(&self, tile: usize) -> i64 {
        self.start + (tile * self.stride()) as i64 - self.reach() as i64
    }

    /// The tile's bases and those that they face.
    #[inline(always)]
    fn bases(&self, tile: usize, diagonal: Diagonal) -> [Block; 2] {
        [self.x.window(self.origin(tile)), diagonal.window(&self.y.site(diagonal), self.origin(tile))]
    }

    /// The tile on this diagonal or, after a short indel, on one beside it, if it agrees with either.
    #[inline(always)]
    fn follow(&self, tile: usize, diagonal: Diagonal) -> Option<Tile> {
        let [x, y] = self.bases(tile, diagonal);
        if agreement(x, y) >= MATCHES_TO_KEEP {
            return Some(self.count(tile, diagonal, [x, y]));
        }
        let mut best = (0, 0);
        for shift in 1..=LONGEST_SHIFT {
            best = best.max((x.matches(y.map(|plane| plane >> shift)).count_ones(), shift));
            best = best.max((x.matches(y.map(|plane| plane << shift)).count_ones(), -shift));
        }
        let diagonal = Diagonal { offset: diagonal.facing(best.1 as i64), ..diagonal };
        let bases = (best.0 + 2 >= MATCHES_TO_KEEP).then(|| self.bases(tile, diagonal))?;
        (agreement(bases[0], bases[1]) >= MATCHES_TO_KEEP).then(|| self.count(tile, diagonal, bases))
    }

    /// The last of the `tiles` that agree with this diagonal one after the other, with the others merged into it.
    #[inline(always)]
    fn extend_without_gaps(&self, tiles: Range<usize>, diagonal: Diagonal) -> Option<Tile> {
        let contig = self.y.site(diagonal);
        let mut last = Tile::UNALIGNED;
        let mut number = tiles.start;
        let mut identical_tiles = 0;
        while number < tiles.end {
            let [x, y] = [self.x.window(self.origin(number)), diagonal.window(&contig, self.origin(number))];
            if agreement(x, y) < MATCHES_TO_KEEP {
                break;
            }
            let merged = [last.merged[0] + last.twins.count_ones(), last.merged[1] + last.known.count_ones()];
            last = Tile { merged, ..self.count(number, diagonal, [x, y]) };
            identical_tiles = (identical_tiles + 1) * (x.matches(y) == u64::MAX) as usize;
            // Strains agree for thousands of bases at a stretch.
            if identical_tiles > IDENTICAL_TILES_BEFORE_SKIPPING {
                let equal = self.equal_bases(&contig, diagonal, self.origin(number)..self.origin(tiles.end - 1));
                let skipped = equal.saturating_sub(64) / self.stride();
                let merged = merged.map(|count| count + (skipped * self.stride()) as u32);
                last = Tile { number: number + skipped, merged, ..last };
                identical_tiles = 0;
            }
            number = last.number + 1;
        }
        last.diagonal.map(|_| last)
    }

    /// How many of these bases match without a break, counted in whole words.
    #[inline(always)]
    fn equal_bases(&self, contig: &ContigView, diagonal: Diagonal, Range { start, end }: Range<i64>) -> usize {
        let mut at = start;
        while at + 64 <= end && self.x.window(at).matches(diagonal.window(contig, at)) == u64::MAX {
            at += 64;
        }
        (at - start) as usize
    }

    /// Finds the twins, at four offsets to a vector.
    #[inline(always)]
    fn count(&self, tile: usize, diagonal: Diagonal, [x, y]: [Block; 2]) -> Tile {
        let counted =
            low_bits(self.stride().min((self.end - self.origin(tile)) as usize - self.reach())) << self.reach();
        if x.matches(y) == u64::MAX {
            return Tile { diagonal: Some(diagonal), twins: counted, known: counted, number: tile, ..Tile::UNALIGNED };
        }
        let splat = |plane: u64| u64x4::splat(self.simd, plane);
        let pmers = inlined(
            #[inline(always)]
            |pyrimidine: u64x4<S>, keto: u64x4<S>, known: u64x4<S>| {
                let mut equal = known & x.known & !((pyrimidine ^ x.pyrimidine) | (keto ^ x.keto));
                for (round, &step) in self.doublings.iter().enumerate() {
                    if round < 4 || step > 0 {
                        equal &= equal >> splat(step);
                    }
                }
                equal
            },
        );
        let mut lanes = splat(0);
        let [pyrimidine, keto, known] = [splat(y.pyrimidine), splat(y.keto), splat(y.known)];
        for first in (0..self.lrd.m.div_ceil(4) as u64).map(|group| 4 * group) {
            let offsets =
                u64x4::load_array(self.simd, [0, 1, 2, 3].map(|lane| (first + lane).min(self.reach() as u64)));
            lanes |= pmers(pyrimidine >> offsets, keto >> offsets, known >> offsets);
            lanes |= pmers(pyrimidine << offsets, keto << offsets, known << offsets);
        }
        let twins = (lanes[0] | lanes[1] | lanes[2] | lanes[3]) & counted;
        let known = if x.known & y.known == u64::MAX {
            counted
        } else {
            twins | run_starts(x.known & y.known, self.lrd.p) & counted
        };
        Tile { diagonal: Some(diagonal), twins, known, number: tile, ..Tile::UNALIGNED }
    }
}

/// How many of 64 bases match. Where some are unknown, the rest must match the better.
#[inline(always)]
fn agreement(x: Block, y: Block) -> u32 {
    x.matches(y).count_ones() + (x.known & y.known).count_zeros() * 9 / 16
}

impl DiagonalWalker {
    /// `p + 2 * m` may be at most 40, so that a tile holds enough p-mers.
    pub fn new(lrd: DnaLrd, resolution: usize) -> Self {
        Self { lrd, resolution, tiles: Vec::new(), seeds: Vec::new() }
    }

    /// Visits the counted tiles of the p-mers that start in `range` on a contig of `x`.
    pub fn walk(
        &mut self,
        x: &Reference,
        contig: usize,
        range: Range<usize>,
        y: &Subject,
        mut visit: impl FnMut(TileCounts),
    ) {
        let doublings = std::array::from_fn(|round| self.lrd.p.saturating_sub(1 << round).min(1 << round) as u64);
        vectorized!(simd => {
            let stretch = &Stretch { simd, doublings, lrd: self.lrd, x: x.view(contig, false), y, start: range.start as i64, end: range.end as i64 };
            self.find_diagonals(stretch, x, x.contigs[contig].offset);
            let mut next = 0;
            while let Some(first) = (next..self.tiles.len()).find(|&tile| self.tiles[tile].diagonal.is_some()) {
                next = self.count_run(stretch, first, &mut visit);
            }
        });
    }

    #[inline(always)]
    fn find_diagonals(&mut self, stretch: &Stretch<impl Simd>, x: &Reference, offset: usize) {
        self.tiles.clear();
        let mut latest = None;
        let mut unaligned = 0;
        let count = ((stretch.end - stretch.start) as usize).div_ceil(stretch.stride());
        let at_once = (self.resolution / stretch.stride()).clamp(1, count);
        while let Some(number) = Some(self.tiles.last().map_or(0, |last| last.number + 1)).filter(|&next| next < count)
        {
            let mut tile = None;
            if let Some(diagonal) = latest.filter(|_| unaligned <= LONGEST_UNALIGNED_RUN) {
                tile = stretch.follow(number, diagonal);
            }
            // Seeds are looked up only from the second poor tile on, since the next tile usually agrees again.
            if tile.is_none() && (unaligned > 0 || latest.is_none()) {
                tile = self.anchor(stretch, x, offset, number, latest);
            }
            self.tiles.push(tile.unwrap_or(Tile { number, ..Tile::UNALIGNED }));
            let Some(diagonal) = tile.and_then(|tile| tile.diagonal) else {
                unaligned += 1;
                continue;
            };
            // The tiles just before may have lacked only a seed, unless this diagonal has failed there already.
            let untried = if latest == Some(diagonal) { 0 } else { unaligned };
            let mut behind = diagonal;
            let mut misses = 0;
            for earlier in self.tiles.iter_mut().rev().skip(1).take(untried) {
                match stretch.follow(earlier.number, behind) {
                    Some(tile) => {
                        *earlier = tile;
                        behind = tile.diagonal.unwrap_or(behind);
                        misses = 0;
                    }
                    None if misses == LONGEST_UNALIGNED_RUN => break,
                    None => misses += 1,
                }
            }
            latest = Some(diagonal);
            unaligned = 0;
            self.tiles.extend(stretch.extend_without_gaps(number + 1..count.min(number + 1 + at_once), diagonal));
        }
    }

    /// The best diagonal that a tile's seeds propose; among equals, one that carries on from `latest`.
    #[inline(always)]
    fn anchor(
        &mut self,
        stretch: &Stretch<impl Simd>,
        x: &Reference,
        offset: usize,
        number: usize,
        latest: Option<Diagonal>,
    ) -> Option<Tile> {
        let Subject { reference, words: Seeded { seeding, table } } = stretch.y;
        let origin = stretch.origin(number);
        let span = seeding.span() as i64;
        let starts = [origin, origin + 65 - span].map(|position| offset + position.clamp(0, stretch.x.len) as usize);
        self.seeds.clear();
        seeding.scan(
            x.planes(),
            starts[0]..starts[1],
            #[inline(always)]
            |seed| self.seeds.push(seed),
        );
        let mut best = None;
        let mut best_rank = (MATCHES_TO_ANCHOR - 1, true);
        let mut tried = None;
        table.find(
            &self.seeds,
            #[inline(always)]
            |seed, occurrences| {
                for occurrence in occurrences.iter().take(MOST_COPIES) {
                    let contig = reference.contig_at(occurrence.position());
                    let reverse = seed.flipped != occurrence.flipped();
                    let (ours, theirs) = (
                        (seed.position - offset) as i64,
                        (occurrence.position() - reference.contigs[contig].offset) as i64,
                    );
                    let diagonal = Diagonal {
                        contig: contig as u32,
                        reverse,
                        offset: if reverse { theirs + span - 1 + ours } else { theirs - ours },
                    };
                    if tried.replace(diagonal) != Some(diagonal) {
                        let [ours, theirs] = stretch.bases(number, diagonal);
                        let rank = (
                            agreement(ours, theirs),
                            latest.is_some_and(|latest| latest.insertion_before(diagonal).is_some()),
                        );
                        if rank > best_rank {
                            best = Some(diagonal);
                            best_rank = rank;
                        }
                    }
                }
            },
        );
        let diagonal = best?;
        Some(stretch.count(number, diagonal, stretch.bases(number, diagonal)))
    }

    /// Counts the run that begins at tile `first`, and returns the tile after it.
    #[inline(always)]
    fn count_run(&mut self, stretch: &Stretch<impl Simd>, first: usize, visit: &mut impl FnMut(TileCounts)) -> usize {
        let mut last = first;
        let count = self.tiles.len();
        while let Some(diagonal) = self.tiles[last].diagonal {
            if self.tiles.get(last + 1).is_some_and(|next| next.diagonal == Some(diagonal)) {
                last += 1;
                continue;
            }
            let ahead = (last + 1..count.min(last + 2 + LONGEST_UNALIGNED_RUN))
                .find_map(|tile| Some((tile, self.tiles[tile].diagonal?)));
            let Some((next, next_diagonal, inserted)) =
                ahead.and_then(|(tile, next)| Some((tile, next, diagonal.insertion_before(next)?)))
            else {
                break;
            };
            if next > last + 1 || inserted != 0 {
                // Somewhere in these tiles one diagonal gives way to the other, so each is tried on both.
                let mut missed = 0;
                for tile in &mut self.tiles[last..=next] {
                    if inserted == 0 && tile.diagonal.is_some() {
                        continue;
                    }
                    let a = stretch.count(tile.number, diagonal, stretch.bases(tile.number, diagonal));
                    let b = if inserted == 0 {
                        a
                    } else {
                        stretch.count(tile.number, next_diagonal, stretch.bases(tile.number, next_diagonal))
                    };
                    tile.twins |= a.twins | b.twins;
                    tile.known |= tile.twins | a.known & b.known;
                    missed += (tile.known & !tile.twins).count_ones() as i64;
                }
                if inserted != 0 {
                    self.tiles[last].broken = missed.min(stretch.lrd.p as i64 - 1 + inserted.max(0)) as u32;
                }
            }
            last = next;
        }
        // A lone tile is more likely a short repeat than a homologue.
        if last > first || self.tiles[count - 1].number < 2 {
            // A run that stops short of the stretch's end stops somewhere in its last tile: at the last twin.
            if first > 0 {
                self.tiles[first].known &= !low_bits(self.tiles[first].twins.trailing_zeros() as usize);
            }
            if last + 1 < count {
                self.tiles[last].known &= low_bits(64 - self.tiles[last].twins.leading_zeros() as usize);
            }
            let mut diagonal = None;
            for tile in &self.tiles[first..=last] {
                diagonal = tile.diagonal.or(diagonal);
                let pmers = (tile.known.count_ones() + tile.merged[1]) as i32 - tile.broken as i32;
                if let Some(diagonal) = diagonal {
                    visit(TileCounts {
                        position: stretch.origin(tile.number) + stretch.reach() as i64,
                        diagonal,
                        twins: tile.twins.count_ones() + tile.merged[0],
                        pmers,
                    });
                }
            }
        }
        last + 1
    }
}
