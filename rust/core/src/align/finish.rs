//! Makes a chosen alignment ready to report: gaps to the left, split at an origin, edits and LRD counted.

use super::aligner::MapContext;
use super::alignment::{Alignment, Cigar, Op, Step};
use super::kernel::edits_and_score;
use super::options::SeedMode;
use super::query::Query;
use super::trace::trace;
use crate::index::ContigView;
use crate::lrd::DnaLrd;
use crate::seq::Packed;
use crate::simd::vectorized;

/// A long read drifts off any one diagonal, so its LRD is summed over tiles of this many p-mers. It is part of
/// the definition of the `lr` tag.
const TILE: usize = 112;

#[derive(Default)]
pub struct Finisher {
    window: Packed,
    tile: Packed,
}

impl Finisher {
    /// Appends the alignment, or its parts on either side of an origin, longest first.
    pub fn finish(&mut self, context: MapContext, query: &Query, mut hit: Alignment, out: &mut Vec<Alignment>) {
        let read = query.strand(hit.reverse);
        let contig = context.contig(hit.contig);
        if hit.cigar.0.len() > 1 {
            shift_gaps_left(&mut hit, read, &contig);
        }
        let first = out.len();
        if hit.end > contig.len {
            split_at_origins(&hit, contig.len, out);
            out[first..].sort_by_key(|part| std::cmp::Reverse(part.query.len()));
        } else {
            out.push(hit);
        }
        let options = &context.aligner.options;
        let scoring = context.scoring(query);
        vectorized!(_ => for part in &mut out[first..] {
            (part.edits, part.score) = edits_and_score(part, read, &contig, scoring);
            part.lrd = if part.edits == 0 && part.query.len() == read.len() {
                0
            } else if query.is_long() && options.seeding != SeedMode::Exhaustive {
                self.tiled_lrd(part, read, &contig, options.lrd)
            } else {
                contig.fetch(part.diagonals()[0], read.len(), &mut self.window);
                options.lrd.between(read, &self.window)
            };
        });
        if options.max_divergence < 1.0 {
            let too_far = |part: &mut Alignment| part.edits as f64 > options.max_divergence * part.columns() as f64;
            for part in out.extract_if(first.., too_far) {
                let edits = part.edits;
                trace!(context, query, Result at part.place(), "dropped: {edits} edits exceed the maximum divergence");
            }
        }
    }

    /// Each tile of the aligned part is compared with the window at which the alignment puts its first base.
    fn tiled_lrd(&mut self, part: &Alignment, read: &Packed, contig: &ContigView, lrd: DnaLrd) -> u64 {
        let mut total = 0;
        let mut next = part.query.start;
        for (step, query, target) in part.steps() {
            while next < query + step.consumes().0 {
                let len = (part.query.end - next).min(TILE + lrd.p - 1);
                self.tile.fill(len, |offset| read.window((next + offset) as isize));
                contig.fetch(target + (next - query) as i64 * (step.op == Op::Match) as i64, len, &mut self.window);
                total += lrd.between(&self.tile, &self.window);
                next += TILE;
            }
        }
        total
    }
}

/// Variant callers expect a gap in a repeat at its leftmost place. A match is always left before it.
fn shift_gaps_left(hit: &mut Alignment, read: &Packed, contig: &ContigView) {
    let (mut query, mut target) = (hit.query.start, hit.start);
    let steps = &mut hit.cigar.0[..];
    for i in 0..steps.len() {
        let Step { op, len } = steps[i];
        let (read_bases, contig_bases) = steps[i].consumes();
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
                _ => contig.window(target - back - 64).matches(contig.window(target + len as i64 - back - 64)),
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
        (query, target) = (query + read_bases - shift as usize, target + contig_bases - shift);
    }
}

/// Appends a part for each turn that the alignment makes round a circular contig.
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
            let turn = target / circumference;
            let start = target % circumference;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::testing::{cigar_text, ungapped};
    use crate::simulate::reference;

    fn with_deletion(start: i64, before: usize, deleted: usize, after: usize) -> Alignment {
        let mut cigar = Cigar::ungapped(before);
        cigar.push(Op::Deletion, deleted);
        cigar.push(Op::Match, after);
        Alignment { cigar, end: start + (before + deleted + after) as i64, ..ungapped(start, before + after, 0) }
    }

    #[test]
    fn a_gap_moves_to_the_start_of_its_repeat() {
        let reference = reference(&[b"GATTCACACACAGGT".to_vec()]);
        let mut hit = with_deletion(0, 10, 2, 3);
        shift_gaps_left(&mut hit, &Packed::new(b"GATTCACACAGGT"), &reference.view(0, false));
        assert_eq!(cigar_text(&hit.cigar), "4M2D9M");
    }

    #[test]
    fn a_gap_across_the_origin_belongs_to_neither_part() {
        let mut parts = Vec::new();
        split_at_origins(&with_deletion(70, 28, 5, 40), 100, &mut parts);
        let outline: Vec<_> =
            parts.iter().map(|part| (part.start, part.query.clone(), cigar_text(&part.cigar))).collect();
        assert_eq!(outline, [(70, 0..28, "28M".into()), (3, 28..68, "40M".into())]);
    }
}
