//! From a query's bases to what placement needs of it.

use super::backbone::{AlignedReferences, Backbone};
use super::column_profile::ColumnProfile;
use super::columns::Columns;
use super::least_squares::{LrdSums, thorough_mapper};
use super::lengths::AlignedBase;
use super::realign::{Guide, LONGEST_EXTENSION, MARGIN, Realigner};
use crate::align::genomes::{GenomeMapper, Scope};
use crate::align::{Alignment, LONGEST_SHORT_READ, Mapper, Op, ScoringMode};
use crate::index::Seeded;
use crate::pmer::SpacedSeeds;
use crate::seq::{Packed, UNKNOWN, code_of};

/// A read whose alignment to one reference could be chance still belongs, if one as good to the profile is
/// expected this seldom among all columns and references.
const MOST_CHANCE_ALIGNMENTS: f32 = 0.01;

/// What is known of a query: its bases by column, or its LRDs if there are no columns.
#[derive(Clone, Default)]
pub struct QueryData {
    pub bases_by_column: Vec<AlignedBase>,
    pub lrds: LrdSums,
}

impl QueryData {
    pub fn clear(&mut self) {
        self.bases_by_column.clear();
        self.lrds.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.bases_by_column.is_empty() && self.lrds.is_empty()
    }

    /// Sorts the bases. Where mates overlap, that of the first counts.
    pub fn settle(&mut self) {
        self.bases_by_column.sort_by_key(|seen| seen.column);
        self.bases_by_column.dedup_by_key(|seen| seen.column);
    }
}

/// One thread's way of finding queries in the references.
pub struct QueryAligner<'a> {
    backbone: &'a Backbone,
    short_reads: GenomeMapper<'a>,
    long_reads: Mapper<'a>,
    hits: Vec<Alignment>,
    realigner: Realigner,
    /// The query's codes on either strand, and those of the reference around a hit.
    strands: [Vec<u8>; 2],
    window: Packed,
    window_codes: Vec<u8>,
    pairs: Vec<[usize; 2]>,
}

impl<'a> QueryAligner<'a> {
    pub fn new(backbone: &'a Backbone, spaced: Option<&'a Seeded<SpacedSeeds>>) -> Self {
        let long_scoring = if spaced.is_some() { ScoringMode::Diverged } else { ScoringMode::SameSpecies };
        let short_reads = match backbone.aligned {
            Some(_) => GenomeMapper::new(backbone.aligner.context_with(spaced, ScoringMode::Diverged), Scope::Nearest),
            None => thorough_mapper(&backbone.aligner, spaced),
        };
        Self {
            backbone,
            short_reads,
            long_reads: Mapper::new(backbone.aligner.context_with(spaced, long_scoring)),
            hits: Vec::new(),
            realigner: Realigner::default(),
            strands: Default::default(),
            window: Packed::default(),
            window_codes: Vec::new(),
            pairs: Vec::new(),
        }
    }

    /// Adds one read or contig to a query, unless it does not belong.
    pub fn add(&mut self, bases: &[u8], query: &mut QueryData) {
        let Some(AlignedReferences { columns, likelihood, .. }) = &self.backbone.aligned else {
            return query.lrds.observe(&mut self.short_reads, bases, self.backbone.tips.len());
        };
        self.hits.clear();
        let mut beats_chance = true;
        if bases.len() > LONGEST_SHORT_READ {
            self.long_reads.map(bases, &mut self.hits);
        } else if !bases.is_empty() {
            self.hits.extend(self.short_reads.align_to_nearest(bases));
            beats_chance = self.hits.iter().all(|hit| self.short_reads.beats_chance(hit));
        }
        if self.hits.is_empty() {
            return;
        }
        let [forward, reverse] = &mut self.strands;
        forward.clear();
        forward.extend(bases.iter().map(|&letter| code_of(letter).unwrap_or(UNKNOWN)));
        reverse.clear();
        if self.hits.iter().any(|hit| hit.reverse) {
            reverse.extend(forward.iter().rev().map(|&code| if code == UNKNOWN { code } else { code ^ 3 }));
        }
        let before = query.bases_by_column.len();
        let nats = self.realign_hits(columns, &likelihood.profile, &mut query.bases_by_column, !beats_chance);
        // Both strands are searched.
        let places = 2.0 * likelihood.profile.common.len() as f32 * self.backbone.tips.len() as f32;
        if !beats_chance && nats < (places / MOST_CHANCE_ALIGNMENTS).ln() {
            query.bases_by_column.truncate(before);
        }
    }

    fn realign_hits(
        &mut self,
        columns: &Columns,
        profile: &ColumnProfile,
        out: &mut Vec<AlignedBase>,
        wants_odds: bool,
    ) -> f32 {
        let reference = self.backbone.reference();
        let len = self.strands[0].len();
        self.hits.sort_by_key(|hit| hit.read_range(len).start);
        let mut taken = 0;
        let mut nats = 0.0;
        for (number, hit) in self.hits.iter().enumerate() {
            let own = hit.read_range(len);
            // The bases between two hits are shared out.
            let end = self.hits.get(number + 1).map_or(len, |next| own.end.midpoint(next.read_range(len).start));
            let free = std::mem::replace(&mut taken, end).min(own.start)..end.max(own.end);
            let free = if hit.reverse { len - free.end..len - free.start } else { free };

            let contig = &reference.contigs[hit.contig];
            let reach = |unaligned: usize| unaligned.min(LONGEST_EXTENSION) + 2 * MARGIN;
            let start = (hit.start as usize).saturating_sub(reach(hit.query.start - free.start));
            let end = contig.len.min(hit.end as usize + reach(free.end - hit.query.end));
            reference.view(hit.contig, false).fetch(start as i64, end - start, &mut self.window);
            self.window.write_codes(&mut self.window_codes);
            self.pairs.clear();
            for (step, ours, theirs) in hit.steps().filter(|(step, ..)| step.op == Op::Match) {
                self.pairs
                    .extend((0..step.len as usize).map(|offset| [ours + offset, theirs as usize - start + offset]));
            }
            let guide = Guide {
                query: &self.strands[hit.reverse as usize],
                free,
                reference: &self.window_codes,
                columns: &columns.of_position[contig.offset..][start..end],
                pairs: &self.pairs,
            };
            nats += self.realigner.realign(profile, &guide, out, wants_odds);
        }
        nats
    }
}
