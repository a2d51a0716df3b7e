//! Aligns the best chains, and their rivals, until every part of a long read has its place and its MAPQ.

use std::ops::Range;

use super::anchors::{AnchorSeeds, ChainAnchor};
use super::chain::{Chain, Chainer};
use super::fill::{ChainFiller, without_stray_ends};
use super::parameters::COVERING;
use crate::align::aligner::MapContext;
use crate::align::alignment::{Alignment, Candidate, Cigar, on_strand};
use crate::align::extend::Extender;
use crate::align::quality::{Odds, QUALITY, beats_chance, mapq, pick_best};
use crate::align::query::Query;
use crate::align::seed::SeedBound;
use crate::align::trace::{Rounded, trace};
use crate::parallel::checkpoint;

pub struct LongRead<'a, 'b> {
    pub context: MapContext<'a>,
    pub query: &'b Query,
    pub chainer: &'b mut Chainer<'a>,
    pub extender: &'b mut Extender,
}

struct AlignedChain {
    hit: Alignment,
    /// The runs of anchors that lie beyond a break, or outside the part of the read that was aligned.
    leftovers: Vec<Chain>,
}

impl<'a> LongRead<'a, '_> {
    /// Replaces `hits` with alignments of parts of the read that do not overlap, best first.
    pub fn align(&mut self, hits: &mut Vec<Alignment>) {
        hits.clear();
        let whole: Vec<Range<usize>> = std::iter::once(0..self.query.len()).collect();
        let open = self.cover(AnchorSeeds::RareWords, whole.clone(), hits);
        let unaligned: usize = open.iter().map(Range::len).sum();
        if self.chainer.repetitive_fraction < 1.0
            && self.chainer.repetitive_fraction > COVERING.repetitive_to_sample
            && COVERING.unaligned_to_sample.is_exceeded_by(unaligned, self.query.len())
        {
            trace!(
                self.context,
                self.query, Seed, "that leaves much unaligned: trying some hits of the frequent seeds"
            );
            self.cover(AnchorSeeds::AllWords, open, hits);
        }
        if let Some(spaced) = self.context.spaced.filter(|_| !self.is_well_aligned(hits)) {
            trace!(self.context, self.query, Seed, "that leaves much unaligned or diverged: starting again");
            let earlier = std::mem::take(hits);
            self.cover(AnchorSeeds::Spaced(spaced), whole, hits);
            // Among many copies, the spaced seeds may all be too frequent.
            if total_score(&earlier) > total_score(hits) {
                *hits = earlier;
            }
        }
        hits.sort_by_key(|hit| -hit.score);
    }

    fn is_well_aligned(&self, hits: &[Alignment]) -> bool {
        let aligned: usize = hits.iter().map(|hit| hit.query.len()).sum();
        let perfect_score = self.context.scoring(self.query).matched as i64 * aligned as i64;
        COVERING.sufficient_coverage.is_reached_by(aligned, self.query.len())
            && COVERING.sufficient_score.is_reached_by(total_score(hits), perfect_score)
    }

    /// The part of the read that a chain spans, counted on the read as given.
    fn span(&self, chain: &Chain) -> Range<usize> {
        let (first, last) = (self.chainer.chained[chain.anchors.start], self.chainer.chained[chain.anchors.end - 1]);
        on_strand(first.query as usize..(last.query + last.len) as usize, first.reverse, self.query.len())
    }

    /// Where a chain's first anchor lies.
    fn place(&self, chain: &Chain) -> Candidate {
        let ChainAnchor { reverse, target, .. } = self.chainer.chained[chain.anchors.start];
        let contig = self.context.reference().contig_at(target as usize);
        Candidate { reverse, contig, start: target - self.context.reference().contigs[contig].offset as i64 }
    }

    /// Adds alignments within the `open` parts of the read, which are in order. Returns the parts that are left.
    fn cover(
        &mut self,
        seeds: AnchorSeeds<'a>,
        mut open: Vec<Range<usize>>,
        hits: &mut Vec<Alignment>,
    ) -> Vec<Range<usize>> {
        self.chainer.chain(self.context, self.query, seeds);
        let mut next = 0;
        while next < self.chainer.chains.len() && !open.is_empty() && checkpoint().is_ok() {
            let chain = self.chainer.chains[next].clone();
            next += 1;
            let span = self.span(&chain);
            let touched =
                open.partition_point(|part| part.end <= span.start)..open.partition_point(|part| part.start < span.end);
            let Some(slot) = touched.max_by_key(|&slot| overlap(&open[slot], &span)) else { continue };
            let part = open[slot].clone();
            let Some(AlignedChain { hit, leftovers }) = self.best_place(&chain, next, &part) else { continue };
            for chain in leftovers {
                let at = next + self.chainer.chains[next..].partition_point(|other| other.score > chain.score);
                self.chainer.chains.insert(at, chain);
            }
            if beats_chance(&hit, self.query, self.context) {
                let taken = hit.read_range(self.query.len());
                let remaining = [part.start..taken.start, taken.end..part.end];
                open.splice(slot..=slot, remaining.into_iter().filter(|part| part.len() >= COVERING.min_part));
                hits.push(hit);
            }
        }
        open
    }

    /// Aligns a chain and its close rivals, which are among the chains from `next` on, within an open `part` of the
    /// read. The alignment score picks one.
    fn best_place(&mut self, chain: &Chain, next: usize, part: &Range<usize>) -> Option<AlignedChain> {
        let mut places = vec![self.align_chain(chain, part)?];
        // The best score among the rivals that are not aligned, as a fraction of this chain's.
        let mut unaligned_rival = 0.0f32;
        for (rank, rival) in self.rivals(chain, next, &places[0].hit).iter().enumerate() {
            let ratio = rival.score as f32 / chain.score as f32;
            if ratio >= COVERING.aligned_rival_score && rank < COVERING.max_aligned_rivals {
                let is_new = |new: &AlignedChain| places.iter().all(|old| !share_an_end(&new.hit, &old.hit));
                let place = self.align_chain(rival, part).filter(is_new);
                places.extend(place);
            } else {
                trace!(self.context, self.query, Chain at self.place(rival), "unaligned rival: score {}", rival.score);
                unaligned_rival = unaligned_rival.max(ratio);
            }
        }
        let best = pick_best(0..places.len(), |&i| places[i].hit.score as f32, self.query.tie_break_hash())?;
        let mut chosen = places.swap_remove(best);
        let odds = Odds::new(&chosen.hit, self.query, SeedBound::default(), self.context);
        let rivals: f32 = places.iter().map(|rival| odds.of(rival.hit.clipped_score)).sum();
        // Against places that were not aligned, the evidence is the bases that only this chain matches.
        let lead = (1.0 - unaligned_rival) * (1.0 - self.chainer.repetitive_fraction).sqrt() * chain.score as f32;
        let limit = (COVERING.mapq_per_point * lead).min(QUALITY.max_mapq as f32) as u8;
        chosen.hit.mapq = mapq(1.0, rivals + odds.chance).min(limit);
        trace!(
            self.context, self.query, Mapq at chosen.hit.place(),
            "MAPQ {}: the odds against this place are {} for {} other alignment(s) and {} for chance; \
             its chain's lead of {lead:.0} over unaligned rivals and skipped seeds allows at most {limit}",
            chosen.hit.mapq, Rounded(rivals), places.len(), Rounded(odds.chance)
        );
        Some(chosen)
    }

    /// The best chains from `next` on that compete for the bases which `chain` has aligned as `hit`.
    fn rivals(&self, chain: &Chain, next: usize, hit: &Alignment) -> Vec<Chain> {
        let aligned = hit.read_range(self.query.len());
        let span = self.span(chain);
        let contested = span.start.max(aligned.start)..span.end.min(aligned.end);
        self.chainer.chains[next..]
            .iter()
            .take_while(|rival| COVERING.rival_score.is_reached_by(rival.score, chain.score))
            .filter(|rival| {
                COVERING.rival_overlap.is_exceeded_by(overlap(&self.span(rival), &contested), contested.len())
            })
            .take(COVERING.max_aligned_rivals + 1)
            .cloned()
            .collect()
    }

    fn align_chain(&mut self, chain: &Chain, part: &Range<usize>) -> Option<AlignedChain> {
        let Candidate { reverse, contig, .. } = self.place(chain);
        let part = on_strand(part.clone(), reverse, self.query.len());
        let anchors = &self.chainer.chained[chain.anchors.clone()];
        let anchors_before = |end: usize| anchors.partition_point(|anchor| anchor.query + anchor.len / 2 < end as i64);
        let inside = anchors_before(part.start)..anchors_before(part.end);
        let trusted = without_stray_ends(anchors, inside.clone())?;
        trace!(
            self.context, self.query, Chain at self.place(chain),
            "{} anchor(s) over bases {:?} of the read: score {}", anchors.len(), self.span(chain), chain.score
        );

        let view = self.context.contig(contig);
        let mut filler = ChainFiller {
            read: self.query.strand(reverse),
            contig: view,
            scoring: self.context.scoring(self.query),
            extender: self.extender,
            cigar: Cigar::default(),
            score: 0,
        };
        let contig_offset = self.context.reference().contigs[contig].offset as i64;
        let (from, to, passed) = filler.fill(&anchors[trusted.clone()], contig_offset, &part)?;
        let start = view.wrap(from.target);
        let hit = Alignment {
            contig,
            reverse,
            start,
            end: start + to.target - from.target,
            query: from.query..to.query,
            cigar: filler.cigar,
            score: filler.score,
            clipped_score: filler.score,
            ..Default::default()
        };
        trace!(self.context, self.query, Extend at hit.place(), "{hit}");

        let first_unused = if passed < trusted.len() { trusted.start + passed } else { inside.end };
        let leftover = |run: Range<usize>| Chain {
            score: (chain.score as i64 * run.len() as i64 / anchors.len() as i64) as i32,
            anchors: chain.anchors.start + run.start..chain.anchors.start + run.end,
        };
        let runs = [0..inside.start, first_unused..anchors.len()].into_iter().filter(|run| run.len() > 1);
        Some(AlignedChain { hit, leftovers: runs.map(leftover).collect() })
    }
}

fn total_score(hits: &[Alignment]) -> i64 {
    hits.iter().map(|hit| hit.score as i64).sum()
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

fn share_an_end(a: &Alignment, b: &Alignment) -> bool {
    (a.contig, a.reverse) == (b.contig, b.reverse) && (0..2).any(|end| a.diagonals()[end] == b.diagonals()[end])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::options::Mode;
    use crate::align::testing::{aligner, query, substituted};
    use crate::simulate::random_dna;

    /// The contig, diagonal and MAPQ of each part.
    fn parts(contigs: &[Vec<u8>], bases: &[u8]) -> Vec<(usize, i64, u8)> {
        let aligner = aligner(contigs, Mode::Fast);
        let context = aligner.context().unwrap();
        let chainer = &mut Chainer::new(&aligner.index);
        let mut hits = Vec::new();
        LongRead { context, query: &query(bases), chainer, extender: &mut Extender::default() }.align(&mut hits);
        hits.iter().map(|hit| (hit.contig, hit.diagonals()[0], hit.mapq)).collect()
    }

    #[test]
    fn each_part_of_a_chimera_has_its_own_mapq() {
        let mut rng = fastrand::Rng::with_seed(13);
        let [unique, repeat] = [2000, 1000].map(|len| random_dna(&mut rng, len));
        let read = [&unique[..], &repeat].concat();
        let found = parts(&[unique, repeat.clone(), repeat], &read);
        assert_eq!((found.len(), found[0]), (2, (0, 0, 60)));
        assert!(matches!(found[1], (1 | 2, -2000, 0)));
    }

    #[test]
    fn a_few_bases_tell_two_copies_apart() {
        let read = random_dna(&mut fastrand::Rng::with_seed(14), 3000);
        assert_eq!(parts(&[substituted(&read, [500, 1500, 2500]), read.clone()], &read), [(1, 0, 60)]);
    }
}
