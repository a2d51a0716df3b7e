//! Exact mode's answer for a read: which window, whether it belongs there, and its MAPQ.

use super::parameters::EXACT;
use super::scan::{Scanner, WindowFilter, chance_lrd};
use crate::align::aligner::MapContext;
use crate::align::alignment::{Alignment, Candidate, Cigar, Op, Point};
use crate::align::extend::Extender;
use crate::align::kernel::MAX_ROWS;
use crate::align::quality::{QUALITY, beats_chance};
use crate::align::query::Query;
use crate::align::trace::trace;
use crate::index::SavingsTable;

/// The alignment spans exactly the window, so that SAM shows which window it is.
pub fn align_to_best_window(
    context: MapContext,
    table: &SavingsTable,
    query: &Query,
    hints: &[Candidate],
    scanner: &mut Scanner,
    extender: &mut Extender,
) -> Option<Alignment> {
    let len = query.len();
    let users_limit = context.aligner.options.max_lrd;
    let margin = EXACT.mapq_substitutions.of(table.lrd.substitution());
    let max_lrd = users_limit.map_or(chance_lrd(table.lrd, len), |limit| limit.saturating_add(margin));
    let contigs = 0..context.reference().contigs.len();
    scanner.scan(context, table, query, hints, WindowFilter { contigs, max_lrd, margin });
    let windows = &scanner.windows;
    trace!(
        context,
        query,
        Scan,
        "{} window(s) of LRD at most {max_lrd}, and within {margin} of the least",
        windows.len()
    );
    let &(lrd, place) = windows.iter().min_by_key(|(lrd, place)| (lrd, place.contig, place.start, place.reverse))?;
    trace!(context, query, Scan at place, "the least LRD is {lrd}");

    let Candidate { contig, reverse, start } = place;
    let read = query.strand(reverse);
    let view = context.contig(contig);
    let scoring = context.scoring(query);
    let belongs = match users_limit {
        Some(limit) => lrd <= limit,
        None => {
            extender.extend_prefix(read, &view, place, scoring).is_some_and(|hit| beats_chance(&hit, query, context))
        }
    };
    if !belongs {
        return None;
    }
    let mut cigar = Cigar::ungapped(len);
    if lrd > 0 && (3..MAX_ROWS).contains(&len) {
        // The first and last base always face the window's, since a gap at an end would move POS.
        let [from, to] = [1, len - 1].map(|query| Point { query, target: start + query as i64 });
        cigar = Cigar::ungapped(1);
        extender.bridge(read, &view, from, to, scoring, &mut cigar);
        cigar.push(Op::Match, 1);
    }
    // A window less than m away shares its twins with the best, and is the same place.
    let is_rival = |other: &Candidate| {
        (other.contig, other.reverse) != (contig, reverse)
            || view.offset(start, other.start).unsigned_abs() >= table.lrd.m as u64
    };
    let rival_lrd = windows.iter().filter(|(_, other)| is_rival(other)).map(|&(lrd, _)| lrd).min();
    let lead = (rival_lrd.unwrap_or(max_lrd) - lrd).min(margin);
    let mapq = (QUALITY.max_mapq as u64 * lead / margin) as u8;
    trace!(
        context, query, Mapq at place,
        "MAPQ {mapq}: any other place has an LRD at least {lead} higher, and {margin} gives MAPQ {}", QUALITY.max_mapq
    );
    let end = start + len as i64;
    Some(Alignment { contig, reverse, start, end, query: 0..len, cigar, mapq, ..Default::default() })
}
