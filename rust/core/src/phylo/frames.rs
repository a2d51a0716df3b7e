//! Framed LRD: each p-mer of one genome looks for its twin within m of where its surroundings say it is.
//!
//! Plain LRD measures offsets from the same position, which means nothing once a genome is rotated,
//! reversed or cut into contigs. Here x is walked in tiles of one machine word. A tile keeps the frame
//! (contig, strand and diagonal in y) of the one before if its bases agree there, and otherwise looks up its
//! seeds. Only runs of tiles in one frame, give or take indels, are counted, so what either genome
//! lacks does not enter. A tile costs some tens of nanoseconds, and a look-up a few hundred.

use std::ops::Range;

use fearless_simd::{prelude::*, u64x4};

use crate::Result;
use crate::index::{Reference, SeedTable, Seeded, Site};
use crate::lrd::DnaLrd;
use crate::pmer::{Seed, Seeding, WordSeeds};
use crate::seq::{Block, low_bits, run_starts};
use crate::simd::{inlined, vectorized};

/// Of 64 bases, this many must match for a tile to keep a frame, and this many to take up a new one.
/// By chance 16 do, or about 24 in the most AT-rich genomes.
const TO_KEEP: u32 = 39;
const TO_ANCHOR: u32 = 42;
/// A run bridges this many tiles that have no frame, and indels of this many bases. Bridging less would
/// leave out the fast-changing parts of distant pairs only, and so bend the tree.
const LONGEST_LAPSE: usize = 40;
const LONGEST_INDEL: i64 = 600;
/// An indel up to this long is crossed without a look-up.
const LONGEST_SHIFT: i32 = 6;
/// The copies of a repeat that are tried.
const MOST_COPIES: usize = 6;

/// Base i of x faces base `diagonal + i` of the contig or, in reverse, base `diagonal - i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub contig: u32,
    reverse: bool,
    diagonal: i64,
}

impl Frame {
    #[inline(always)]
    pub fn facing(self, position: i64) -> i64 {
        if self.reverse { self.diagonal - position } else { self.diagonal + position }
    }

    /// The 64 bases of the contig that face those of x from `position` on.
    #[inline(always)]
    fn window(self, contig: &Site, position: i64) -> Block {
        match self.reverse {
            false => contig.window(self.facing(position)),
            true => contig.window(self.facing(position + 63)).reverse_complement(),
        }
    }

    /// How many more bases x has than y between this frame and the next, if they are of one run.
    #[inline(always)]
    fn insertion_before(self, next: Self) -> Option<i64> {
        let inserted = if self.reverse { next.diagonal - self.diagonal } else { self.diagonal - next.diagonal };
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
    fn site(&self, frame: Frame) -> Site<'a> {
        self.reference.site(frame.contig as usize, false)
    }
}

/// What a tile of x found, and those folded into it. `pmers` leaves out those that an indel broke, so it can be negative.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub position: i64,
    pub frame: Frame,
    pub twins: u32,
    pub pmers: i32,
}

#[derive(Clone, Copy)]
struct Tile {
    frame: Option<Frame>,
    twins: u64,
    known: u64,
    /// p-mers nearby that lack a twin because of an indel.
    broken: u32,
    number: usize,
    /// The twins and the p-mers of the tiles just before, which are in the same frame and are not kept.
    folded: [u32; 2],
}

impl Tile {
    const LOST: Self = Self { frame: None, twins: 0, known: 0, broken: 0, number: 0, folded: [0; 2] };
}

pub struct Walker {
    lrd: DnaLrd,
    /// About how many bases one visit may stand for.
    grain: usize,
    tiles: Vec<Tile>,
    seeds: Vec<Seed>,
}

/// One stretch of x against y.
#[derive(Clone, Copy)]
struct Walk<'a, S> {
    simd: S,
    /// Shifts whose ANDs turn a mask of equal bases into one of equal p-mers.
    doublings: [u64; 6],
    lrd: DnaLrd,
    x: Site<'a>,
    y: &'a Subject<'a>,
    start: i64,
    end: i64,
}

impl<S: Simd> Walk<'_, S> {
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
    fn bases(&self, tile: usize, frame: Frame) -> [Block; 2] {
        [self.x.window(self.origin(tile)), frame.window(&self.y.site(frame), self.origin(tile))]
    }

    /// The tile in this frame or, after a short indel, in one beside it, if it agrees with either.
    #[inline(always)]
    fn follow(&self, tile: usize, frame: Frame) -> Option<Tile> {
        let [x, y] = self.bases(tile, frame);
        if agreement(x, y) >= TO_KEEP {
            return Some(self.count(tile, frame, [x, y]));
        }
        let mut best = (0, 0);
        for shift in 1..=LONGEST_SHIFT {
            best = best.max((x.matches(y.map(|plane| plane >> shift)).count_ones(), shift));
            best = best.max((x.matches(y.map(|plane| plane << shift)).count_ones(), -shift));
        }
        let frame = Frame { diagonal: frame.facing(best.1 as i64), ..frame };
        let bases = (best.0 + 2 >= TO_KEEP).then(|| self.bases(tile, frame))?;
        (agreement(bases[0], bases[1]) >= TO_KEEP).then(|| self.count(tile, frame, bases))
    }

    /// The last of the `tiles` that agree with this frame one after the other, with the others folded into it.
    #[inline(always)]
    fn glide(&self, tiles: Range<usize>, frame: Frame) -> Option<Tile> {
        let (contig, mut last, mut number, mut flawless) = (self.y.site(frame), Tile::LOST, tiles.start, 0);
        while number < tiles.end {
            let [x, y] = [self.x.window(self.origin(number)), frame.window(&contig, self.origin(number))];
            if agreement(x, y) < TO_KEEP {
                break;
            }
            let folded = [last.folded[0] + last.twins.count_ones(), last.folded[1] + last.known.count_ones()];
            last = Tile { folded, ..self.count(number, frame, [x, y]) };
            flawless = (flawless + 1) * (x.matches(y) == u64::MAX) as usize;
            // Strains agree for thousands of bases at a stretch.
            if flawless > 3 {
                let equal = self.equal_bases(&contig, frame, self.origin(number)..self.origin(tiles.end - 1));
                let skipped = equal.saturating_sub(64) / self.stride();
                let folded = folded.map(|count| count + (skipped * self.stride()) as u32);
                (last, flawless) = (Tile { number: number + skipped, folded, ..last }, 0);
            }
            number = last.number + 1;
        }
        last.frame.map(|_| last)
    }

    /// How many of these bases match without a break, counted in whole words.
    #[inline(always)]
    fn equal_bases(&self, contig: &Site, frame: Frame, Range { start, end }: Range<i64>) -> usize {
        let mut at = start;
        while at + 64 <= end && self.x.window(at).matches(frame.window(contig, at)) == u64::MAX {
            at += 64;
        }
        (at - start) as usize
    }

    /// Finds the twins, at four offsets to a vector.
    #[inline(always)]
    fn count(&self, tile: usize, frame: Frame, [x, y]: [Block; 2]) -> Tile {
        let counted =
            low_bits(self.stride().min((self.end - self.origin(tile)) as usize - self.reach())) << self.reach();
        if x.matches(y) == u64::MAX {
            return Tile { frame: Some(frame), twins: counted, known: counted, number: tile, ..Tile::LOST };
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
        let (mut lanes, [pyrimidine, keto, known]) = (splat(0), [splat(y.pyrimidine), splat(y.keto), splat(y.known)]);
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
        Tile { frame: Some(frame), twins, known, number: tile, ..Tile::LOST }
    }
}

/// How many of 64 bases match. Where some are unknown, the rest must match the better.
#[inline(always)]
fn agreement(x: Block, y: Block) -> u32 {
    x.matches(y).count_ones() + (x.known & y.known).count_zeros() * 9 / 16
}

impl Walker {
    /// `p + 2 * m` may be at most 40, so that a tile holds enough p-mers.
    pub fn new(lrd: DnaLrd, grain: usize) -> Self {
        Self { lrd, grain, tiles: Vec::new(), seeds: Vec::new() }
    }

    /// Visits the counted tiles of the p-mers that start in `range` on a contig of `x`.
    pub fn walk(
        &mut self,
        x: &Reference,
        contig: usize,
        range: Range<usize>,
        y: &Subject,
        mut visit: impl FnMut(Found),
    ) {
        let doublings = std::array::from_fn(|round| self.lrd.p.saturating_sub(1 << round).min(1 << round) as u64);
        vectorized!(simd => {
            let walk = &Walk { simd, doublings, lrd: self.lrd, x: x.site(contig, false), y, start: range.start as i64, end: range.end as i64 };
            self.find_frames(walk, x, x.contigs[contig].offset);
            let mut next = 0;
            while let Some(first) = (next..self.tiles.len()).find(|&tile| self.tiles[tile].frame.is_some()) {
                next = self.count_run(walk, first, &mut visit);
            }
        });
    }

    #[inline(always)]
    fn find_frames(&mut self, walk: &Walk<impl Simd>, x: &Reference, offset: usize) {
        self.tiles.clear();
        let (mut latest, mut lapse) = (None, 0);
        let count = ((walk.end - walk.start) as usize).div_ceil(walk.stride());
        let at_once = (self.grain / walk.stride()).clamp(1, count);
        while let Some(number) = Some(self.tiles.last().map_or(0, |last| last.number + 1)).filter(|&next| next < count)
        {
            let mut tile = None;
            if let Some(frame) = latest.filter(|_| lapse <= LONGEST_LAPSE) {
                tile = walk.follow(number, frame);
            }
            // One poor tile is mostly just that, and the next will agree again.
            if tile.is_none() && (lapse > 0 || latest.is_none()) {
                tile = self.anchor(walk, x, offset, number, latest);
            }
            self.tiles.push(tile.unwrap_or(Tile { number, ..Tile::LOST }));
            let Some(frame) = tile.and_then(|tile| tile.frame) else {
                lapse += 1;
                continue;
            };
            // The tiles just before may have lacked only a seed, unless this frame has failed there already.
            let untried = if latest == Some(frame) { 0 } else { lapse };
            let (mut behind, mut misses) = (frame, 0);
            for earlier in self.tiles.iter_mut().rev().skip(1).take(untried) {
                match walk.follow(earlier.number, behind) {
                    Some(tile) => (*earlier, behind, misses) = (tile, tile.frame.unwrap_or(behind), 0),
                    None if misses == LONGEST_LAPSE => break,
                    None => misses += 1,
                }
            }
            (latest, lapse) = (Some(frame), 0);
            self.tiles.extend(walk.glide(number + 1..count.min(number + 1 + at_once), frame));
        }
    }

    /// The best frame that a tile's seeds propose; among equals, one that carries on from `latest`.
    #[inline(always)]
    fn anchor(
        &mut self,
        walk: &Walk<impl Simd>,
        x: &Reference,
        offset: usize,
        number: usize,
        latest: Option<Frame>,
    ) -> Option<Tile> {
        let Subject { reference, words: Seeded { seeding, table } } = walk.y;
        let (origin, span) = (walk.origin(number), seeding.span() as i64);
        let starts = [origin, origin + 65 - span].map(|position| offset + position.clamp(0, walk.x.len) as usize);
        self.seeds.clear();
        seeding.scan(
            x.planes(),
            starts[0]..starts[1],
            #[inline(always)]
            |seed| self.seeds.push(seed),
        );
        let (mut best, mut best_rank, mut tried) = (None, (TO_ANCHOR - 1, true), None);
        table.find(
            &self.seeds,
            #[inline(always)]
            |seed, occurrences| {
                for occurrence in occurrences.iter().take(MOST_COPIES) {
                    let (contig, reverse) =
                        (reference.contig_at(occurrence.position()), seed.flipped != occurrence.flipped());
                    let (ours, theirs) = (
                        (seed.position - offset) as i64,
                        (occurrence.position() - reference.contigs[contig].offset) as i64,
                    );
                    let frame = Frame {
                        contig: contig as u32,
                        reverse,
                        diagonal: if reverse { theirs + span - 1 + ours } else { theirs - ours },
                    };
                    if tried.replace(frame) != Some(frame) {
                        let [ours, theirs] = walk.bases(number, frame);
                        let rank = (
                            agreement(ours, theirs),
                            latest.is_some_and(|latest| latest.insertion_before(frame).is_some()),
                        );
                        if rank > best_rank {
                            (best, best_rank) = (Some(frame), rank);
                        }
                    }
                }
            },
        );
        let frame = best?;
        Some(walk.count(number, frame, walk.bases(number, frame)))
    }

    /// Counts the run that begins at tile `first`, and returns the tile after it.
    #[inline(always)]
    fn count_run(&mut self, walk: &Walk<impl Simd>, first: usize, visit: &mut impl FnMut(Found)) -> usize {
        let (mut last, count) = (first, self.tiles.len());
        while let Some(frame) = self.tiles[last].frame {
            if self.tiles.get(last + 1).is_some_and(|next| next.frame == Some(frame)) {
                last += 1;
                continue;
            }
            let ahead =
                (last + 1..count.min(last + 2 + LONGEST_LAPSE)).find_map(|tile| Some((tile, self.tiles[tile].frame?)));
            let Some((next, next_frame, inserted)) =
                ahead.and_then(|(tile, next)| Some((tile, next, frame.insertion_before(next)?)))
            else {
                break;
            };
            if next > last + 1 || inserted != 0 {
                // Somewhere in these tiles one frame gives way to the other, so each is tried in both.
                let mut missed = 0;
                for tile in &mut self.tiles[last..=next] {
                    if inserted == 0 && tile.frame.is_some() {
                        continue;
                    }
                    let a = walk.count(tile.number, frame, walk.bases(tile.number, frame));
                    let b = if inserted == 0 {
                        a
                    } else {
                        walk.count(tile.number, next_frame, walk.bases(tile.number, next_frame))
                    };
                    tile.twins |= a.twins | b.twins;
                    tile.known |= tile.twins | a.known & b.known;
                    missed += (tile.known & !tile.twins).count_ones() as i64;
                }
                if inserted != 0 {
                    self.tiles[last].broken = missed.min(walk.lrd.p as i64 - 1 + inserted.max(0)) as u32;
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
            let mut frame = None;
            for tile in &self.tiles[first..=last] {
                frame = tile.frame.or(frame);
                let pmers = (tile.known.count_ones() + tile.folded[1]) as i32 - tile.broken as i32;
                if let Some(frame) = frame {
                    visit(Found {
                        position: walk.origin(tile.number) + walk.reach() as i64,
                        frame,
                        twins: tile.twins.count_ones() + tile.folded[0],
                        pmers,
                    });
                }
            }
        }
        last + 1
    }
}
