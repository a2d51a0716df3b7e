//! Takes a read set through the stages.

use std::io::Write;
use std::sync::Arc;

use rayon::prelude::*;

use super::alignments::PieceAligner;
use super::census::{Census, take_census};
use super::evidence::{Hit, ReadEvidence};
use super::naming::name_sources;
use super::parameters::{ALIGNMENTS, SAMPLE};
use super::profile::{SampleSource, profile};
use super::reads::PackedReads;
use super::sample::Sample;
use super::screen::survivors;
use super::search::{FragmentMapper, Mapped, Searcher, index_for_sample};
use super::spool::{Replay, Spool};
use super::spread::Spread;
use super::totals::{Assignment, Totals};
use crate::Result;
use crate::align::{Fragments, Mode, Query, fragment_name};
use crate::index::{Database, Index, SavingsTable};
use crate::io::Batch;
use crate::parallel::in_order;
use crate::taxonomy::Taxonomy;

pub struct ScoreOptions<'a, W> {
    /// By default fast or sensitive, as the reads need.
    pub mode: Option<Mode>,
    pub taxonomy: Option<&'a Taxonomy>,
    /// Gets a line for every read or pair.
    pub assignments: Option<W>,
    pub seed: u64,
}

/// A genome that did not survive the screen has no reads, and the highest score.
#[derive(Clone, Debug, Default)]
pub struct GenomeScore {
    pub score: u64,
    pub reads_found: u64,
    pub reads_best: u64,
    pub reads_only: u64,
    pub identity: Option<f64>,
    pub breadth: f64,
}

pub struct Scores {
    /// In the order of the database.
    pub genomes: Vec<GenomeScore>,
    /// The winner first, then by share. There are none if nothing beats chance.
    pub sources: Vec<SampleSource>,
    /// A pair counts once.
    pub reads: u64,
    pub reads_found: u64,
    /// If the counts are scaled from a sample, its distinct reads or pairs.
    pub sampled: Option<usize>,
    pub bases: u64,
    /// How many genomes survived the screen.
    pub searched: usize,
    pub mode: Mode,
}

pub fn score_stream<W: Write + Send>(
    genomes: &Database,
    fragments: &mut Fragments,
    options: ScoreOptions<W>,
) -> Result<Scores> {
    let ScoreOptions { mode, taxonomy, assignments, seed } = options;
    let is_exact = mode == Some(Mode::Exact);
    if is_exact {
        SavingsTable::check_size(genomes.catalog.bases())?;
    }
    let mut spool = (is_exact || assignments.is_some()).then(Spool::new).transpose()?;
    let census = take_census(genomes, fragments, spool.as_mut())?;
    let kept = survivors(&census.sightings, &genomes.catalog.genomes);
    let full_index = match genomes.index().filter(|_| kept.len() == genomes.catalog.genomes.len()) {
        None if spool.is_some() => Some(Arc::new(Index::build(genomes.subset(&kept)?)?)),
        index => index,
    };
    let reads = &census.reservoir.reads;
    let searcher_for = |sample: &Sample, mode: Option<Mode>| {
        let for_sample = || index_for_sample(genomes.subset(&kept)?, reads, sample).map(Arc::new);
        Searcher::new(full_index.clone().map_or_else(for_sample, Ok)?, mode, reads, sample)
    };

    let mut sample = census.reservoir.draw(SAMPLE.usual_bases);
    let mut searcher = searcher_for(&sample, mode)?;
    let mut scores = score_sample(&searcher, &census, &sample, seed)?;
    if !sample.is_complete && scores.sources.iter().any(|source| !source.indistinguishable.is_empty()) {
        sample = census.reservoir.draw(SAMPLE.deep_bases);
        drop(searcher);
        searcher = searcher_for(&sample, Some(scores.mode))?;
        scores = score_sample(&searcher, &census, &sample, seed)?;
    }
    if let Some(spool) = spool.filter(|_| assignments.is_some() || !sample.is_complete) {
        let totals = total_all_reads(&searcher, spool.rewind()?, fragments.are_paired(), assignments)?;
        scores.take_totals(&totals, census.counts.ceiling);
        scores.sampled = None;
    }
    scores.renumber(&kept, genomes.catalog.genomes.len(), census.counts.ceiling);
    if let Some(taxonomy) = taxonomy {
        name_sources(genomes, taxonomy, &mut scores.sources)?;
    }
    Ok(scores)
}

/// Genomes are numbered as the searcher has them.
fn score_sample(searcher: &Searcher, census: &Census, sample: &Sample, seed: u64) -> Result<Scores> {
    let context = searcher.context()?;
    let reads = &census.reservoir.reads;
    let mut totals = Totals::new(context.reference());
    let mut evidence = ReadEvidence::new(context.reference());
    let mut assignment = Assignment::default();
    searcher.map_sample(reads, sample, |drawn, mapped| {
        for (&drawn, pieces) in drawn.iter().zip(mapped.fragments()) {
            totals.add(mapped, pieces, drawn.weight, &mut assignment);
            evidence.add(drawn, mapped, pieces);
        }
    })?;
    let mut scores = Scores {
        genomes: vec![GenomeScore::default(); evidence.hits.len()],
        sources: profile(&evidence, reads, context, census.counts.fragments, seed),
        reads: census.counts.fragments,
        reads_found: 0,
        sampled: (!sample.is_complete).then_some(sample.drawn.len()),
        bases: census.counts.bases,
        searched: evidence.hits.len(),
        mode: searcher.mode,
    };
    scores.take_totals(&totals, census.counts.ceiling);

    let pieces = ALIGNMENTS.least_other_pieces + ALIGNMENTS.other_pieces / evidence.hits.len().max(1);
    let scale = census.counts.fragments as f64 / evidence.weight;
    let sources = &scores.sources;
    scores.genomes.par_iter_mut().enumerate().for_each_init(
        || PieceAligner::new(&evidence, reads, context),
        |aligner, (genome, score)| {
            let of_source = sources.iter().find(|source| source.genome == genome).map(|source| source.identity);
            score.identity = of_source.or_else(|| {
                let hits: Vec<_> = evidence.hits[genome].iter().map(|hit| (*hit, evidence.weight_of(hit))).collect();
                Some(aligner.identity(&hits, pieces)?.of_reads)
            });
            if !sample.is_complete {
                score.breadth = score.breadth.max(expected_breadth(&evidence, genome, scale));
            }
        },
    );
    Ok(scores)
}

/// What all reads would cover, if they fall at random on the part of the genome that the sample reaches.
fn expected_breadth(evidence: &ReadEvidence, genome: usize, scale: f64) -> f64 {
    let hits = &evidence.hits[genome];
    let is_uniform = |hit: &&Hit| evidence.fragments[evidence.fragment_number(hit)].is_uniform;
    let uniform: Vec<Hit> = hits.iter().filter(is_uniform).copied().collect();
    let spread = Spread::new(&evidence.fragment_positions(&uniform), evidence.reference.positions_of(genome));
    let reach = if uniform.is_empty() { 1.0 } else { spread.reach };
    let credited = |hit: &Hit| evidence.weight_of(hit) * spread.credit(evidence.position(hit));
    let bases: f64 = hits.iter().map(|hit| credited(hit) * evidence.piece(hit).len as f64).sum();
    -reach * (-scale * bases / (reach * evidence.reference.genomes[genome].len as f64)).exp_m1()
}

/// The second pass, which aligns every read.
fn total_all_reads(
    searcher: &Searcher,
    mut replay: Replay,
    are_paired: bool,
    mut assignments: Option<impl Write + Send>,
) -> Result<Totals<'_>> {
    let context = searcher.context()?;
    let mates = 1 + are_paired as usize;
    let worker = || {
        let mut mapper = FragmentMapper::new(context);
        let mut reads = PackedReads::default();
        let mut queries = [Query::default(), Query::default()];
        move |batch: &mut Batch, (named, mapped): &mut (Batch, Mapped)| {
            let mut fragments = Vec::new();
            reads.load(batch, &mut queries[..mates], |fragment, _| fragments.push(fragment));
            mapped.clear();
            fragments.into_iter().for_each(|fragment| mapper.map(&reads, fragment, mapped));
            std::mem::swap(named, batch);
            Ok(())
        }
    };
    let mut totals = Totals::new(context.reference());
    let mut assignment = Assignment::default();
    let mut lines = Assignment::HEADER.to_vec();
    let mut flush =
        |lines: &mut Vec<u8>| assignments.as_mut().map_or(Ok(()), |out| out.write_all(&std::mem::take(lines)));
    flush(&mut lines)?;
    in_order(
        |batch| replay.fill(batch),
        worker,
        |(named, mapped)| {
            lines.clear();
            for (read, pieces) in named.iter().step_by(mates).zip(mapped.fragments()) {
                totals.add(mapped, pieces, 1.0, &mut assignment);
                let name = if are_paired { fragment_name(read.name) } else { read.name };
                assignment.write(name, context.reference(), &mut lines)?;
            }
            Ok(flush(&mut lines)?)
        },
    )?;
    Ok(totals)
}

impl Scores {
    fn take_totals(&mut self, totals: &Totals, ceiling: u64) {
        self.reads_found = totals.found.round() as u64;
        for (number, (genome, sums)) in self.genomes.iter_mut().zip(&totals.genomes).enumerate() {
            genome.score = ceiling.saturating_sub(sums.saving.round() as u64);
            genome.reads_found = sums.found.round() as u64;
            genome.reads_best = sums.best.round() as u64;
            genome.reads_only = sums.only.round() as u64;
            genome.breadth = totals.breadth(number);
        }
    }

    /// From the numbers of the `kept` genomes to those of all.
    fn renumber(&mut self, kept: &[usize], count: usize, ceiling: u64) {
        let all = vec![GenomeScore { score: ceiling, ..GenomeScore::default() }; count];
        for (&number, genome) in kept.iter().zip(std::mem::replace(&mut self.genomes, all)) {
            self.genomes[number] = genome;
        }
        for source in &mut self.sources {
            let rivals = source.deficits.iter_mut().map(|(rival, _)| rival);
            let numbers = source.indistinguishable.iter_mut().chain(rivals).chain([&mut source.genome]);
            numbers.for_each(|genome| *genome = kept[*genome]);
        }
    }
}
