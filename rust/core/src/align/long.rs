//! Long reads and contigs: aligns along the best chains until every part of the read has its place.

use std::ops::Range;

use super::alignment::{Point, on_strand};
use super::banded::MAX_ROWS;
use super::chain::{Anchor, Chain, Chainer};
use super::extend::{Extender, LONGEST_DRIFT};
use super::gapless::Tally;
use super::mapper::Target;
use super::quality::{BEST_MAPQ, Odds, beats_chance, draw_best, mapq};
use super::seed::Proof;
use super::{Alignment, Cigar, Op, Query, Scoring};
use crate::index::Site;
use crate::parallel::checkpoint;
use crate::seq::Packed;
use crate::simd::vectorized;

/// Rival chains that are aligned too, if they score at least `CLOSE` of the best.
const MOST_RIVALS: usize = 3;
const CLOSE: f32 = 0.8;
/// An alignment ends where the bases between two anchors lose as much as this many matches earn.
const BREAK: i32 = 150;
/// A part of the read shorter than this gets no record of its own.
const SHORTEST_PART: usize = 40;

pub struct LongRead<'a, 'b> {
    pub target: Target<'a>,
    pub query: &'b Query,
    pub chainer: &'b mut Chainer<'a>,
    pub extender: &'b mut Extender,
}

impl LongRead<'_, '_> {
    /// Fills `hits` with alignments of parts of the read that do not overlap, best first.
    pub fn align(&mut self, hits: &mut Vec<Alignment>) {
        hits.clear();
        let blind_share = self.chainer.chain(self.query, None);
        self.cover(blind_share, hits);
        let aligned: usize = hits.iter().map(|hit| hit.query.len()).sum();
        let score: i64 = hits.iter().map(|hit| hit.score as i64).sum();
        let is_close =
            20 * aligned >= 19 * self.query.len() && 4 * score >= 3 * self.scoring().matched as i64 * aligned as i64;
        if self.target.spaced.is_some() && !is_close {
            hits.clear();
            let blind_share = self.chainer.chain(self.query, self.target.spaced);
            self.cover(blind_share, hits);
        }
        hits.sort_by_key(|hit| -hit.score);
    }

    fn scoring(&self) -> &'static Scoring {
        self.target.scoring(self.query)
    }

    /// The part of the read that a chain spans, counted on the read as given.
    fn span(&self, chain: &Chain) -> Range<usize> {
        let (first, last) = (self.chainer.linked[chain.anchors.start], self.chainer.linked[chain.anchors.end - 1]);
        on_strand(first.query as usize..(last.query + last.len) as usize, first.reverse, self.query.len())
    }

    fn cover(&mut self, blind_share: f32, hits: &mut Vec<Alignment>) {
        let (len, mut next) = (self.query.len(), 0);
        // The parts of the read that are still unaligned, in order.
        let mut open: Vec<Range<usize>> = std::iter::once(0..len).collect();
        while next < self.chainer.chains.len() && !open.is_empty() && checkpoint().is_ok() {
            let chain = self.chainer.chains[next].clone();
            next += 1;
            let span = self.span(&chain);
            let near =
                open.partition_point(|part| part.end <= span.start)..open.partition_point(|part| part.start < span.end);
            let Some(slot) = near.max_by_key(|&slot| overlap(&open[slot], &span)) else { continue };
            let Some((hit, rest)) = self.best_place(&chain, next, open[slot].clone(), blind_share) else {
                continue;
            };
            // What is left of a chain that broke gets a turn of its own.
            for chain in rest {
                let at = next + self.chainer.chains[next..].partition_point(|other| other.score > chain.score);
                self.chainer.chains.insert(at, chain);
            }
            if beats_chance(&hit, self.query, self.target) {
                let (taken, part) = (hit.read_range(len), open[slot].clone());
                let left = [part.start..taken.start, taken.end..part.end];
                open.splice(slot..=slot, left.into_iter().filter(|part| part.len() >= SHORTEST_PART));
                hits.push(hit);
            }
        }
    }

    /// Aligns a chain and its close rivals within an open part of the read, and picks by alignment score.
    fn best_place(
        &mut self,
        chain: &Chain,
        next: usize,
        part: Range<usize>,
        blind_share: f32,
    ) -> Option<(Alignment, Vec<Chain>)> {
        let mut places = vec![self.align_chain(chain, &part)?];
        let claimed = places[0].0.read_range(self.query.len());
        let span = self.span(chain);
        let span = span.start.max(claimed.start)..span.end.min(claimed.end);
        let contends = |rival: &&Chain| 2 * overlap(&self.span(rival), &span) > span.len();
        let strong = self.chainer.chains[next..].iter().take_while(|rival| 2 * rival.score >= chain.score);
        let rivals: Vec<Chain> = strong.filter(contends).take(MOST_RIVALS + 1).cloned().collect();
        let mut distant = 0.0f32;
        for (rank, rival) in rivals.iter().enumerate() {
            let ratio = rival.score as f32 / chain.score as f32;
            if ratio >= CLOSE && rank < MOST_RIVALS {
                let is_new = |(hit, _): &(Alignment, _)| places.iter().all(|(other, _)| !share_an_end(hit, other));
                let place = self.align_chain(rival, &part).filter(is_new);
                places.extend(place);
            } else {
                distant = distant.max(ratio);
            }
        }
        let best = draw_best(0..places.len(), |&i| places[i].0.score as f32, self.query.lot())?;
        let (mut hit, rest) = places.swap_remove(best);
        let odds = Odds::new(&hit, self.query, Proof::default(), self.target);
        let aligned_rivals: f32 = places.iter().map(|(rival, _)| odds.of(rival.merit)).sum();
        // Where seeds alone must tell, the bases that only this chain matches are the evidence.
        let lead = (1.0 - distant) * (1.0 - blind_share).sqrt() * chain.score as f32;
        hit.mapq = mapq(1.0, aligned_rivals + odds.stray).min((0.6 * lead).min(BEST_MAPQ as f32) as u8);
        Some((hit, rest))
    }

    /// Also returns the stretches of the chain that lie beyond a break, or outside this part of the read.
    fn align_chain(&mut self, chain: &Chain, part: &Range<usize>) -> Option<(Alignment, Vec<Chain>)> {
        let (linked, scoring) = (&self.chainer.linked, self.scoring());
        let Anchor { reverse, target, .. } = linked[chain.anchors.start];
        let part = on_strand(part.clone(), reverse, self.query.len());
        let anchors = &linked[chain.anchors.clone()];
        let inside = anchors.partition_point(|anchor| anchor.query + anchor.len / 2 < part.start as i64)
            ..anchors.partition_point(|anchor| anchor.query + anchor.len / 2 < part.end as i64);
        let firm = without_stray_ends(anchors, inside.clone())?;

        let reference = &self.target.aligner.index.reference;
        let contig = reference.contig_at(target as usize);
        let (read, site) = (self.query.strand(reverse), self.target.site(contig));
        let mut walk = Walk { read, site, scoring, extender: self.extender, cigar: Cigar::default(), score: 0 };
        let (from, to, used) = walk.along(&anchors[firm.clone()], reference.contigs[contig].offset as i64, &part)?;

        let beyond = if firm.start + used < firm.end { firm.start + used } else { inside.end };
        let rest =
            [0..inside.start, beyond..anchors.len()].into_iter().filter(|rest| rest.len() > 1).map(|rest| Chain {
                score: (chain.score as i64 * rest.len() as i64 / anchors.len() as i64) as i32,
                anchors: chain.anchors.start + rest.start..chain.anchors.start + rest.end,
            });
        let (start, Walk { cigar, score, .. }) = (site.wrap(from.target), walk);
        let (end, query) = (start + to.target - from.target, from.query..to.query);
        Some((
            Alignment { contig, reverse, start, end, query, cigar, score, merit: score, ..Default::default() },
            rest.collect(),
        ))
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

fn share_an_end(a: &Alignment, b: &Alignment) -> bool {
    (a.contig, a.reverse) == (b.contig, b.reverse) && (0..2).any(|end| a.diagonals()[end] == b.diagonals()[end])
}

/// A few bases at the end of a chain, off the diagonal of the rest, are more likely chance or a tandem
/// repeat than a long indel. Extension recovers them if they are real.
fn without_stray_ends(anchors: &[Anchor], range: Range<usize>) -> Option<Range<usize>> {
    fn stray<'a>(anchors: impl Iterator<Item = &'a Anchor> + Clone) -> usize {
        let (mut matched, mut count) = (0, 0);
        for (i, (outer, inner)) in anchors.clone().zip(anchors.skip(1)).enumerate() {
            matched += outer.len;
            let (indel, apart) = ((outer.diagonal() - inner.diagonal()).abs(), (outer.query - inner.query).abs());
            if matched > 100 {
                break;
            } else if 2 * indel > matched || apart > 20 * matched + inner.len {
                count = i + 1;
            }
        }
        count
    }
    let start = range.start + stray(anchors[range.clone()].iter());
    let end = range.end - stray(anchors[start..range.end].iter().rev());
    (start < end).then_some(start..end)
}

/// An alignment that grows along a chain.
struct Walk<'a> {
    read: &'a Packed,
    site: Site<'a>,
    scoring: &'a Scoring,
    extender: &'a mut Extender,
    cigar: Cigar,
    score: i32,
}

impl Walk<'_> {
    /// Returns where the alignment starts and ends, and how many anchors it passed before any break.
    fn along(&mut self, anchors: &[Anchor], contig_offset: i64, part: &Range<usize>) -> Option<(Point, Point, usize)> {
        // The ends of an anchor may lie in a repeat or beside a gap, so only its core is trusted.
        let core = |anchor: &Anchor| {
            let trim = (anchor.len / 2).min(8);
            [anchor.query + trim, anchor.query + anchor.len - trim].map(|query| {
                let query = query.clamp(part.start as i64, part.end as i64);
                Point { query: query as usize, target: query + anchor.diagonal() - contig_offset }
            })
        };
        let mut at = core(&anchors[0])[0];
        let mut backwards = Cigar::default();
        let (from, score) = self.extender.reach(self.read, &self.site, at, part.start, self.scoring, &mut backwards);
        self.cigar.extend(backwards.0.iter().rev());
        self.score = score;
        let mut used = anchors.len();
        for (i, anchor) in anchors.iter().enumerate() {
            let [mut first, last] = core(anchor);
            let behind = (at.query as i64 - first.query as i64).max(at.target - first.target).max(0);
            first = Point { query: first.query + behind as usize, target: first.target + behind };
            if first.query > last.query || is_detour(anchors, i, at) {
                continue;
            }
            if !self.join(at, first) {
                used = i;
                break;
            }
            self.score += self.tally(first, last.query - first.query).score(self.scoring);
            self.cigar.push(Op::Match, last.query - first.query);
            at = last;
        }
        let (to, score) = self.extender.reach(self.read, &self.site, at, part.end, self.scoring, &mut self.cigar);
        self.score += score;
        let (mut from, mut to) = (from, to);
        self.score += self.cigar.trim_gaps(&mut from, &mut to, self.scoring);
        (!self.cigar.0.is_empty()).then_some((from, to, used))
    }

    fn tally(&self, from: Point, len: usize) -> Tally {
        let mut tally = Tally::default();
        vectorized!(_ => tally.add_stretch(self.read, from.query, &self.site, from.target, len));
        tally
    }

    /// Aligns the bases between two points, unless they are unrelated.
    fn join(&mut self, from: Point, to: Point) -> bool {
        let (rows, drift) = (to.query - from.query, to.target - from.target - (to.query - from.query) as i64);
        if drift == 0 {
            let tally = self.tally(from, rows);
            // Two gaps cost more than two substitutions.
            if tally.mismatches() <= 2 {
                self.cigar.push(Op::Match, rows);
                self.score += tally.score(self.scoring);
                return true;
            }
        }
        if rows > MAX_ROWS || drift.abs() > LONGEST_DRIFT {
            return false;
        }
        let (steps, last) = (self.cigar.0.len(), self.cigar.0.last().copied());
        let score = self.extender.bridge(self.read, &self.site, from, to, self.scoring, &mut self.cigar);
        // One long indel is an event like any other, and does not count against the bases around it.
        let related = score + self.scoring.gap(drift.unsigned_abs() as usize) > -BREAK * self.scoring.matched;
        if related {
            self.score += score;
        } else {
            self.cigar.0.truncate(steps.saturating_sub(1));
            self.cigar.0.extend(last);
        }
        related
    }
}

/// Whether anchor `i` leaves the diagonal that the alignment is on, only for the next few to return.
fn is_detour(anchors: &[Anchor], i: usize, at: Point) -> bool {
    let Some(previous) = i.checked_sub(1).map(|previous| anchors[previous].diagonal()) else { return false };
    let out = anchors[i].diagonal() - previous;
    out.abs() > 4
        && anchors[i].len < 60
        && anchors[i + 1..]
            .iter()
            .take(3)
            .any(|next| next.query < at.query as i64 + 500 && 2 * (next.diagonal() - previous).abs() < out.abs())
}
