//! Exact mode's answer for a read: which window, whether it belongs there, and how surely.

use super::alignment::Point;
use super::banded::MAX_ROWS;
use super::exact::{Rows, Scanner, Wanted, chance_lrd};
use super::extend::Extender;
use super::mapper::Target;
use super::quality::{BEST_MAPQ, beats_chance};
use super::seed::Candidate;
use super::{Alignment, Cigar, Op, Options, Query};

/// The alignment spans exactly the window, so that SAM shows which window it is.
pub fn align_to_best_window(
    target: Target,
    rows: &Rows,
    query: &Query,
    hints: &[Candidate],
    scanner: &mut Scanner,
    extender: &mut Extender,
) -> Option<Alignment> {
    let (Options { lrd: measure, max_lrd, .. }, len) = (&target.aligner.options, query.len());
    // A rival this much worse, by two and a half substitutions, no longer lowers the MAPQ.
    let margin = (5 * measure.p * measure.m) as u64;
    let highest = max_lrd.map_or(chance_lrd(*measure, len), |max_lrd| max_lrd.saturating_add(margin));
    scanner.scan(target, rows, query, hints, Wanted { contigs: 0..target.aligner.circular.len(), highest, margin });
    let &(lrd, place) =
        scanner.close.iter().min_by_key(|(lrd, place)| (lrd, place.contig, place.start, place.reverse))?;

    let Candidate { contig, reverse, start } = place;
    let (read, site, scoring) = (query.strand(reverse), target.site(contig), target.scoring(query));
    let belongs = match max_lrd {
        Some(max_lrd) => lrd <= *max_lrd,
        None => extender.extend_head(read, &site, place, scoring).is_some_and(|hit| beats_chance(&hit, query, target)),
    };
    if !belongs {
        return None;
    }
    let mut cigar = Cigar::gapless(len);
    if lrd > 0 && (3..MAX_ROWS).contains(&len) {
        // The first and last base always face the window's, since a gap at an end would move POS.
        let [from, to] = [1, len - 1].map(|query| Point { query, target: start + query as i64 });
        cigar = Cigar::gapless(1);
        extender.bridge(read, &site, from, to, scoring, &mut cigar);
        cigar.push(Op::Match, 1);
    }
    let is_rival = |other: &Candidate| {
        (other.contig, other.reverse) != (contig, reverse)
            || site.offset(start, other.start).unsigned_abs() >= measure.m as u64
    };
    let lead = scanner.close.iter().filter(|(_, other)| is_rival(other)).map(|(other, _)| other - lrd).min();
    let mapq = (BEST_MAPQ as u64 * lead.unwrap_or(margin.min(highest - lrd)) / margin) as u8;
    Some(Alignment {
        contig,
        reverse,
        start,
        end: start + len as i64,
        query: 0..len,
        cigar,
        mapq,
        ..Default::default()
    })
}
