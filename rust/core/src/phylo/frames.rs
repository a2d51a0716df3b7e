//! Framed LRD: each p-mer of one genome looks for its twin within m of where its surroundings say it is.
//!
//! Plain LRD measures offsets from the same position, which means nothing once a genome is rotated,
//! reversed or cut into contigs. Here x is walked in tiles of one machine word. A tile keeps the frame
//! (contig, strand and diagonal in y) of the one before if its bases agree there, and otherwise looks up its
//! seeds. Only runs of tiles in one frame, give or take short indels, are counted, so what either genome
//! lacks does not enter. A tile costs some tens of nanoseconds, and a look-up a few hundred.

use std::ops::Range;

use crate::Result;
use crate::index::{Reference, SeedTable, Seeded, Site};
use crate::lrd::DnaLrd;
use crate::pmer::{Seed, Seeding, WordSeeds};
use crate::seq::{Block, low_bits, run_starts};
use crate::simd::vectorized;

/// Of 64 bases, this many must match for a tile to keep a frame, and this many to take up a new one.
/// By chance 16 do, or about 24 in the most AT-rich genomes.
const TO_KEEP: u32 = 39;
const TO_ANCHOR: u32 = 42;
/// A run bridges this many tiles that have no frame, and indels of this many bases.
const LONGEST_LAPSE: usize = 12;
const LONGEST_INDEL: i64 = 60;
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

    /// How many more bases x has than y between this frame and the next, if they are of one run.
    #[inline(always)]
    fn insertion_before(self, next: Self) -> Option<i64> {
        let inserted =
            if self.reverse { next.diagonal - self.diagonal } else { self.diagonal - next.diagonal };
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
        let table =
            SeedTable::build(reference.planes(), reference.positions_of(genome), &seeding, len / 4, |_| {
                true
            })?;
        Ok(Self { reference, words: Seeded { seeding, table } })
    }

    /// The 64 bases that face those of x from `position` on.
    #[inline(always)]
    fn window(&self, frame: Frame, position: i64) -> Block {
        let site = self.reference.site(frame.contig as usize, false);
        match frame.reverse {
            false => site.window(frame.facing(position)),
            true => site.window(frame.facing(position + 63)).reverse_complement(),
        }
    }
}

/// What one tile of x found. `pmers` leaves out those that an indel broke, so it can be negative.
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
}

pub struct Walker {
    lrd: DnaLrd,
    tiles: Vec<Tile>,
    seeds: Vec<Seed>,
}

/// One stretch of x against y.
#[derive(Clone, Copy)]
struct Walk<'a> {
    lrd: DnaLrd,
    x: Site<'a>,
    y: &'a Subject<'a>,
    start: i64,
    end: i64,
}

impl Walk<'_> {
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

    /// The tile in a frame, and how many of 64 bases match there.
    #[inline(always)]
    fn compare(&self, tile: usize, frame: Frame) -> (Tile, u32) {
        let (p, origin) = (self.lrd.p, self.origin(tile));
        let (x, y) = (self.x.window(origin), self.y.window(frame, origin));
        let counted =
            low_bits(self.stride().min((self.end - origin) as usize - self.reach())) << self.reach();
        let (matches, known) = (x.matches(y), x.known & y.known);
        if matches == u64::MAX {
            return (Tile { frame: Some(frame), twins: counted, known: counted, broken: 0 }, 64);
        }
        let mut twins = run_starts(matches, p);
        for offset in 1..self.lrd.m {
            twins |= run_starts(x.matches(y.map(|plane| plane >> offset)), p);
            twins |= run_starts(x.matches(y.map(|plane| plane << offset)), p);
        }
        let tile = Tile {
            frame: Some(frame),
            twins: twins & counted,
            known: (twins | run_starts(known, p)) & counted,
            broken: 0,
        };
        // Where bases are unknown, the rest must match the better.
        (tile, matches.count_ones() + (64 - known.count_ones()) * 9 / 16)
    }
}

impl Walker {
    /// `p + 2 * m` may be at most 40, so that a tile holds enough p-mers.
    pub fn new(lrd: DnaLrd) -> Self {
        Self { lrd, tiles: Vec::new(), seeds: Vec::new() }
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
        let walk = Walk {
            lrd: self.lrd,
            x: x.site(contig, false),
            y,
            start: range.start as i64,
            end: range.end as i64,
        };
        vectorized!(_ => {
            self.find_frames(walk, x, x.contigs[contig].offset);
            let mut next = 0;
            while let Some(first) = (next..self.tiles.len()).find(|&tile| self.tiles[tile].frame.is_some()) {
                next = self.count_run(walk, first, &mut visit);
            }
        });
    }

    #[inline(always)]
    fn find_frames(&mut self, walk: Walk, x: &Reference, offset: usize) {
        const LOST: Tile = Tile { frame: None, twins: 0, known: 0, broken: 0 };
        self.tiles.clear();
        let (mut latest, mut lapse) = (None, 0);
        for number in 0..((walk.end - walk.start) as usize).div_ceil(walk.stride()) {
            let kept = latest.filter(|_| lapse <= LONGEST_LAPSE).map(
                #[inline(always)]
                |frame| walk.compare(number, frame),
            );
            let tile = match kept {
                Some((tile, TO_KEEP..)) => Some(tile),
                _ => self.anchor(walk, x, offset, number, latest),
            };
            self.tiles.push(tile.unwrap_or(LOST));
            let Some(frame) = tile.and_then(|tile| tile.frame) else {
                lapse += 1;
                continue;
            };
            // The tiles just before may have lacked only a seed.
            for earlier in (number - lapse..number).rev().take(2 * LONGEST_LAPSE) {
                match walk.compare(earlier, frame) {
                    (tile, TO_KEEP..) => self.tiles[earlier] = tile,
                    _ if number - earlier > LONGEST_LAPSE => break,
                    _ => {}
                }
            }
            (latest, lapse) = (Some(frame), 0);
        }
    }

    /// The best frame that a tile's seeds propose; among equals, one that carries on from `latest`.
    #[inline(always)]
    fn anchor(
        &mut self,
        walk: Walk,
        x: &Reference,
        offset: usize,
        number: usize,
        latest: Option<Frame>,
    ) -> Option<Tile> {
        let Subject { reference, words: Seeded { seeding, table } } = walk.y;
        let (origin, span) = (walk.origin(number), seeding.span() as i64);
        let starts =
            [origin, origin + 65 - span].map(|position| offset + position.clamp(0, walk.x.len) as usize);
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
                        let (tile, matches) = walk.compare(number, frame);
                        let rank =
                            (matches, latest.is_some_and(|latest| latest.insertion_before(frame).is_some()));
                        if rank > best_rank {
                            (best, best_rank) = (Some(tile), rank);
                        }
                    }
                }
            },
        );
        best
    }

    /// Counts the run that begins at tile `first`, and returns the tile after it.
    #[inline(always)]
    fn count_run(&mut self, walk: Walk, first: usize, visit: &mut impl FnMut(Found)) -> usize {
        let (mut last, count) = (first, self.tiles.len());
        while let Some(frame) = self.tiles[last].frame {
            let ahead = (last + 1..count.min(last + 2 + LONGEST_LAPSE))
                .find_map(|tile| Some((tile, self.tiles[tile].frame?)));
            let Some((next, next_frame, inserted)) =
                ahead.and_then(|(tile, next)| Some((tile, next, frame.insertion_before(next)?)))
            else {
                break;
            };
            if next > last + 1 || inserted != 0 {
                // Somewhere in these tiles one frame gives way to the other, so each is tried in both.
                let mut missed = 0;
                for number in last..=next {
                    let [a, b] = [walk.compare(number, frame).0, walk.compare(number, next_frame).0];
                    let tile = &mut self.tiles[number];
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
        if last > first || count <= 2 {
            // A run that stops short of the stretch's end stops somewhere in its last tile: at the last twin.
            if first > 0 {
                self.tiles[first].known &= !low_bits(self.tiles[first].twins.trailing_zeros() as usize);
            }
            if last + 1 < count {
                self.tiles[last].known &= low_bits(64 - self.tiles[last].twins.leading_zeros() as usize);
            }
            let mut frame = None;
            for (number, tile) in (first..).zip(&self.tiles[first..=last]) {
                frame = tile.frame.or(frame);
                let pmers = tile.known.count_ones() as i32 - tile.broken as i32;
                if let Some(frame) = frame {
                    visit(Found {
                        position: walk.origin(number) + walk.reach() as i64,
                        frame,
                        twins: tile.twins.count_ones(),
                        pmers,
                    });
                }
            }
        }
        last + 1
    }
}
