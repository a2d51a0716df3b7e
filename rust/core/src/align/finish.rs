//! Makes a chosen alignment ready to report: gaps to the left, split at an origin, edits and LRD counted.

use super::gapless::Tally;
use super::mapper::Target;
use super::{Alignment, Cigar, Op, Query, Scoring, Step};
use crate::index::Site;
use crate::lrd::DnaLrd;
use crate::seq::Packed;
use crate::simd::vectorized;

/// A long read drifts off any one diagonal, so its LRD is summed over tiles of this many p-mers.
const TILE: usize = 112;

#[derive(Default)]
pub struct Finisher {
    window: Packed,
    tile: Packed,
}

impl Finisher {
    /// Appends the alignment, or its parts on either side of an origin, longest first.
    pub fn finish(&mut self, target: Target, query: &Query, mut hit: Alignment, out: &mut Vec<Alignment>) {
        let (read, site) = (query.strand(hit.reverse), target.site(hit.contig));
        if hit.cigar.0.len() > 1 {
            shift_gaps_left(&mut hit, read, &site);
        }
        let first = out.len();
        if hit.end > site.len {
            split_at_origins(&hit, site.len, out);
            out[first..].sort_by_key(|part| std::cmp::Reverse(part.query.len()));
        } else {
            out.push(hit);
        }
        let (options, scoring) = (&target.aligner.options, target.scoring(query));
        vectorized!(_ => for part in &mut out[first..] {
            (part.edits, part.score) = measure(part, read, &site, scoring);
            part.lrd = if part.edits == 0 && part.query.len() == read.len() {
                0
            } else if query.is_long() && options.mode != super::Mode::Exact {
                self.tiled_lrd(part, read, &site, options.lrd)
            } else {
                site.fetch(part.diagonals()[0], read.len(), &mut self.window);
                options.lrd.between(read, &self.window)
            };
        });
        if options.max_divergence < 1.0 {
            let too_far = |part: &mut Alignment| part.edits as f64 > options.max_divergence * part.columns() as f64;
            out.extract_if(first.., too_far).for_each(drop);
        }
    }

    /// Each tile of the aligned part is compared with the window at which the alignment puts its first base.
    fn tiled_lrd(&mut self, part: &Alignment, read: &Packed, site: &Site, lrd: DnaLrd) -> u64 {
        let (mut total, mut next) = (0, part.query.start);
        for (step, query, target) in part.steps() {
            while next < query + step.consumes().0 {
                let len = (part.query.end - next).min(TILE + lrd.p - 1);
                self.tile.fill(len, |offset| read.window((next + offset) as isize));
                site.fetch(target + (next - query) as i64 * (step.op == Op::Match) as i64, len, &mut self.window);
                total += lrd.between(&self.tile, &self.window);
                next += TILE;
            }
        }
        total
    }
}

/// An alignment's edits, and its score.
#[inline(always)]
pub fn measure(hit: &Alignment, read: &Packed, site: &Site, scoring: &Scoring) -> (u32, i32) {
    let (mut tally, mut gap_bases, mut gap_cost) = (Tally::default(), 0, 0);
    for (step, query, target) in hit.steps() {
        if step.op == Op::Match {
            tally.add_stretch(read, query, site, target, step.len as usize);
        } else {
            (gap_bases, gap_cost) = (gap_bases + step.len, gap_cost + scoring.gap(step.len as usize));
        }
    }
    (tally.mismatches() + gap_bases, tally.score(scoring) - gap_cost)
}

/// Variant callers expect a gap in a repeat at its leftmost place. A match is always left before it.
fn shift_gaps_left(hit: &mut Alignment, read: &Packed, site: &Site) {
    let (mut query, mut target) = (hit.query.start, hit.start);
    let steps = &mut hit.cigar.0[..];
    for i in 0..steps.len() {
        let Step { op, len } = steps[i];
        let (taken, passed) = steps[i].consumes();
        let mut shift = 0;
        if op != Op::Match
            && i > 0
            && steps[i - 1].op == Op::Match
            && steps.get(i + 1).is_some_and(|next| next.op == Op::Match)
        {
            // The gap can move over each base that recurs at the gap's far end.
            let room = steps[i - 1].len as i64 - 1;
            let before = |back: i64| match op {
                Op::Insertion => read
                    .window((query as i64 - back - 64) as isize)
                    .matches(read.window((query as i64 + len as i64 - back - 64) as isize)),
                _ => site.window(target - back - 64).matches(site.window(target + len as i64 - back - 64)),
            };
            while shift < room {
                let run = before(shift).leading_ones() as i64;
                shift = room.min(shift + run);
                if run < 64 {
                    break;
                }
            }
            steps[i - 1].len -= shift as u32;
            steps[i + 1].len += shift as u32;
        }
        (query, target) = (query + taken - shift as usize, target + passed - shift);
    }
}

fn split_at_origins(hit: &Alignment, circumference: i64, out: &mut Vec<Alignment>) {
    let mut current_turn = None;
    let mut gaps = Cigar::default();
    for (step, mut query, mut target) in hit.steps() {
        if step.op != Op::Match {
            // Gaps are added only between two matches of one part.
            gaps.push(step.op, step.len as usize);
            continue;
        }
        let end = target + step.len as i64;
        while target < end {
            let (turn, start) = (target / circumference, target % circumference);
            let len = (end - target).min(circumference - start);
            if current_turn.replace(turn) != Some(turn) {
                out.push(Alignment { start, query: query..query, cigar: Cigar::default(), ..*hit });
                gaps.0.clear();
            }
            (query, target) = (query + len as usize, target + len);
            if let Some(part) = out.last_mut() {
                part.cigar.extend(&std::mem::take(&mut gaps).0);
                part.cigar.push(Op::Match, len as usize);
                (part.query.end, part.end) = (query, start + len);
            }
        }
    }
}
