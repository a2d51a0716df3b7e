//! Placing two mates together: rescue, the likeliest pair of places, and a MAPQ for each mate.

use smallvec::SmallVec;

use super::gapless::{PIECE, find_piece};
use super::insert::IMPROPER;
use super::mapper::{Search, Target};
use super::quality::{Odds, beats_chance, beats_chance_within, draw_best, mapq};
use super::seed::Candidate;
use super::verify::Verifier;
use super::{Alignment, InsertSizes, Query};
use crate::simd::vectorized;

/// A mate keeps this many of its alignments, and looks for the other near this many.
const MOST_KEPT: usize = 32;
const MOST_RESCUES: usize = 8;
/// Pieces of a missing mate that are looked for.
const PIECES: usize = 6;
/// With more differences, a perfect place far from the mate would be about as likely.
const MOST_HELD_DIFFERENCES: u32 = 2;

pub struct Pairing<'a> {
    pub target: Target<'a>,
    pub inserts: &'a InsertSizes,
    pub verifier: &'a mut Verifier,
    pub candidates: &'a mut Vec<Candidate>,
}

/// What is known of one mate. Its first `anchors` alignments beat chance without the other's help.
struct Side {
    anchors: usize,
    /// A bit for each alignment near which the other mate has been found or looked for.
    explored: u64,
    /// The best merit among the alignments that were not kept.
    dropped: Option<i32>,
}

fn own_and_other<T>([first, second]: &mut [T; 2], side: usize) -> (&mut T, &mut T) {
    if side == 0 { (first, second) } else { (second, first) }
}

impl Pairing<'_> {
    /// Each mate's alignment, with its MAPQ.
    pub fn resolve(&mut self, mates: &mut [Search; 2]) -> [Option<Alignment>; 2] {
        let mut sides = mates.each_mut().map(|mate| self.shortlist(mate));
        for (ours, side) in sides.iter_mut().enumerate() {
            let (mate, other) = own_and_other(mates, ours);
            side.explored = self.rescue(&mate.hits[..side.anchors], mate, other);
        }
        for ours in 0..2 {
            let (mate, other) = own_and_other(mates, ours);
            self.drop_chance_hits(mate, sides[ours].anchors, &other.hits[..sides[1 - ours].anchors]);
        }
        if mates.iter().any(|mate| mate.hits.is_empty()) {
            return mates.each_mut().map(|mate| mate.choose(self.target));
        }
        self.choose(mates, &sides)
    }

    /// Whether a read fits so well beside its mate's only place that no copy of it elsewhere could draw the pair
    /// away. A read in a repeat then needs no more seeds.
    pub fn is_held_by_mate(&mut self, mates: &mut [Search; 2], side: usize) -> bool {
        let (read, mate) = own_and_other(mates, side);
        let scoring = self.target.scoring(&read.query);
        let ([anchor], Some(lead), PIECE..) = (&mate.hits[..], mate.lead(scoring), read.query.len()) else {
            return false;
        };
        self.look_beside(anchor, &read.query);
        self.verify(read);
        let fits =
            |hit: &Alignment| scoring.differences(read.query.len(), hit.merit) <= lead.min(MOST_HELD_DIFFERENCES);
        read.hits.iter().any(|hit| fits(hit) && self.proper_size(anchor, hit).is_some())
    }

    fn shortlist(&self, mate: &mut Search) -> Side {
        let Search { query, hits, .. } = mate;
        let is_anchor = |hit: &Alignment| beats_chance(hit, query, self.target);
        if hits.len() > 1 {
            // Rotating first lets every copy of a repeat be among those kept.
            let turn = query.lot() % hits.len();
            hits.rotate_left(turn);
            hits.sort_by_key(|hit| -hit.merit);
        }
        let dropped = hits.get(MOST_KEPT).map(|hit| hit.merit);
        hits.truncate(MOST_KEPT);
        Side { anchors: hits.iter().take_while(|hit| is_anchor(hit)).count(), explored: 0, dropped }
    }

    fn proper_size(&self, a: &Alignment, b: &Alignment) -> Option<i64> {
        self.inserts.proper_size(a, b, &self.target.site(a.contig))
    }

    /// Looks for the other mate near the good `anchors` that have no partner.
    fn rescue(&mut self, anchors: &[Alignment], mate: &Search, other: &mut Search) -> u64 {
        let (len, scoring) = (other.query.len(), self.target.scoring(&mate.query));
        let (mut explored, mut rescues) = (0, 0);
        for (rank, anchor) in anchors.iter().enumerate() {
            let partnered = other.hits.iter().any(|hit| self.proper_size(anchor, hit).is_some());
            let contends = anchor.merit + 4 * scoring.substitution_loss() >= anchors[0].merit;
            if !partnered && contends && rescues < MOST_RESCUES && len >= PIECE {
                rescues += 1;
                self.look_beside(anchor, &other.query);
            } else if !partnered {
                continue;
            }
            explored |= 1 << rank;
        }
        self.verify(other);
        explored
    }

    /// Proposes the places of a mate that would make a proper pair with the `anchor`.
    fn look_beside(&mut self, anchor: &Alignment, query: &Query) {
        let (site, starts) = (self.target.site(anchor.contig), self.inserts.mate_starts(anchor, query.len()));
        let (contig, reverse) = (anchor.contig, !anchor.reverse);
        vectorized!(_ => for offset in (0..PIECES).map(|piece| (piece * (query.len() - PIECE) / (PIECES - 1)) as i64) {
            let piece = query.strand(reverse).window(offset as isize);
            let positions = starts.start + offset..starts.end + offset;
            find_piece(&site, piece, positions, |at| self.candidates.push(Candidate { contig, reverse, start: at - offset }));
        });
    }

    fn verify(&mut self, mate: &mut Search) {
        self.candidates.sort_unstable();
        self.candidates.dedup();
        self.verifier.verify_apart(self.target, &mate.query, self.candidates, &mut mate.hits);
        self.candidates.clear();
    }

    /// A weak alignment stays only beside an anchor of the other mate, where chance has far less room.
    fn drop_chance_hits(&self, mate: &mut Search, anchors: usize, partners: &[Alignment]) {
        let Search { query, hits, .. } = mate;
        let mut rank = 0;
        hits.retain(|hit| {
            rank += 1;
            rank <= anchors || {
                let partnered = partners.iter().any(|partner| self.proper_size(hit, partner).is_some());
                let space = if partnered {
                    (self.inserts.proper.end - self.inserts.proper.start) as u64
                } else {
                    self.target.bases()
                };
                beats_chance_within(space, hit, query, self.target)
            }
        });
    }

    fn choose(&self, mates: &mut [Search; 2], sides: &[Side; 2]) -> [Option<Alignment>; 2] {
        let odds = [0, 1].map(|ours| {
            let mut odds = mates[ours].odds(self.target);
            odds.unseen += sides[ours].dropped.map_or(0.0, |merit| odds.of(merit));
            odds
        });
        let likelihoods = |ours: usize| -> SmallVec<[f32; 8]> {
            mates[ours].hits.iter().map(|hit| odds[ours].of(hit.merit)).collect()
        };
        let own = [likelihoods(0), likelihoods(1)];
        let joint = |[i, j]: [usize; 2]| {
            let size = self.proper_size(&mates[0].hits[i], &mates[1].hits[j]);
            own[0][i] * own[1][j] * size.map_or(IMPROPER, |size| self.inserts.odds(size))
        };
        let pairs = (0..own[0].len()).flat_map(|i| (0..own[1].len()).map(move |j| [i, j]));
        let weighted: SmallVec<[([usize; 2], f32); 4]> = pairs.map(|pair| (pair, joint(pair))).collect();
        let Some(&(chosen, _)) = draw_best(weighted.iter(), |(_, weight)| *weight, mates[0].query.lot()) else {
            return [None, None];
        };

        // The likelihood of alignment i of one mate together with an unseen place of the other.
        let with_unseen = |ours: usize, i: usize| {
            let explored = i < 64 && sides[ours].explored >> i & 1 == 1;
            let Odds { unseen, stray, .. } = odds[1 - ours];
            own[ours][i] * (unseen * if explored { IMPROPER } else { 1.0 } + stray * IMPROPER)
        };
        let mapqs = [0, 1].map(|ours| {
            let mut support = [0.0; 2];
            weighted.iter().for_each(|(pair, weight)| support[(pair[ours] == chosen[ours]) as usize] += weight);
            (0..own[ours].len()).for_each(|i| support[(i == chosen[ours]) as usize] += with_unseen(ours, i));
            let elsewhere: f32 = (0..own[1 - ours].len()).map(|j| with_unseen(1 - ours, j)).sum();
            let neither = odds[0].unseen * odds[1].unseen + odds[0].stray * odds[1].stray;
            mapq(support[1], support[0] + elsewhere + neither)
        });
        [0, 1].map(|ours| Some(Alignment { mapq: mapqs[ours], ..mates[ours].hits.swap_remove(chosen[ours]) }))
    }
}
