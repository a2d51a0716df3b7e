//! Scores a stream of reads on all threads, and draws up the result.

use std::io::Write;
use std::sync::Arc;

use rayon::prelude::*;

use super::tally::{Fitted, Piece, Tally};
use super::{mixture, verdict};
use crate::Result;
use crate::align::genomes::{GenomeMapper, Scope, is_close, pieces};
use crate::align::{
    Aligner, Fragments, MapContext, Mode, Options, ScoringMode, SeedMode, fragment_name, spaced_for_sample,
};
use crate::index::Index;
use crate::io::Batch;
use crate::parallel::{advance, in_order};

/// The first reads, up to this many bytes, decide whether spaced seeds are needed.
const PREVIEW: usize = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Winner,
    /// A further source in a mixed sample.
    Present,
    Absent,
}

#[derive(Clone, Debug)]
pub struct GenomeScore {
    pub genome: usize,
    pub call: Call,
    pub score: u64,
    pub reads_found: u64,
    pub reads_best: u64,
    pub reads_only: u64,
    pub identity: Option<f64>,
    pub breadth: f64,
    /// For the winner and further sources: their share of the reads that were found.
    pub share: Option<f64>,
}

pub struct Scores {
    /// Best first. If nothing beats chance, none is the winner.
    pub genomes: Vec<GenomeScore>,
    pub support: Option<f64>,
    /// A pair counts once.
    pub reads: u64,
    pub reads_found: u64,
    pub bases: u64,
    pub mode: Mode,
    /// How many reads fit exactly this set of genomes best.
    pub ties: Vec<(Vec<u32>, u64)>,
}

/// Without a `mode`, spaced seeds are used if the first reads gain from them.
pub fn score_stream(
    index: Arc<Index>,
    mode: Option<Mode>,
    fragments: &mut Fragments,
    mut assignments: Option<impl Write + Send>,
    seed: u64,
) -> Result<Scores> {
    let aligner = Aligner::new(index, Options::preset(mode.unwrap_or_default()))?;
    let mode = mode.map_or_else(|| choose_mode(&aligner, fragments), Ok)?;
    let spaced = (mode == Mode::Sensitive).then(|| aligner.index.spaced()).transpose()?;
    // Whatever the seeds, chance is judged with the scores for diverged reads.
    let context = aligner.context_with(spaced, ScoringMode::Diverged);
    let mates = 1 + fragments.are_paired() as usize;
    let worker = || {
        let mut fitter = GenomeMapper::new(context, Scope::EveryGenome);
        move |batch: &mut Batch, (fitted, bases): &mut (Fitted, usize)| {
            fit_batch(&mut fitter, batch, mates, mode, fitted);
            *bases = batch.letter_count();
            advance(batch.len());
            Ok(())
        }
    };
    let (mut tally, mut lines) = (Tally::new(&aligner.index.reference), Vec::new());
    assignments.as_mut().map_or(Ok(()), |out| out.write_all(b"read\tgenome\tlrd\tnext_lrd\n"))?;
    in_order(
        |batch| fragments.fill(batch),
        worker,
        |(fitted, bases)| {
            lines.clear();
            tally.bases += *bases as u64;
            tally.add(fitted, assignments.is_some().then_some(&mut lines))?;
            Ok(assignments.as_mut().map_or(Ok(()), |out| out.write_all(&lines))?)
        },
    )?;
    Ok(conclude(tally, context, mode, seed))
}

fn fit_batch(fitter: &mut GenomeMapper, batch: &Batch, mates: usize, mode: Mode, fitted: &mut Fitted) {
    let Fitted { fits, pieces: all_pieces, text, fragments } = fitted;
    fits.clear();
    all_pieces.clear();
    text.clear();
    fragments.clear();
    for first in (0..batch.len()).step_by(mates) {
        for read in (first..first + mates).map(|read| batch.get(read).letters) {
            for bases in pieces(read.len(), mode.seeding()).map(|piece| &read[piece]) {
                fitter.map(bases);
                all_pieces.push(Piece {
                    len: bases.len(),
                    fits: fits.len()..fits.len() + fitter.hits.len(),
                    bases: text.len(),
                });
                fits.extend_from_slice(&fitter.hits);
                text.extend_from_slice(bases);
            }
        }
        let name = if mates > 1 { fragment_name(batch.get(first).name) } else { batch.get(first).name };
        fragments.push((text.len()..text.len() + name.len(), all_pieces.len()));
        text.extend_from_slice(name);
    }
}

/// Spaced seeds cost ten times as much. They are used if words find too few of the first reads to judge by, if
/// those that they find are far from every genome, or if spaced seeds would find 5% more.
fn choose_mode(aligner: &Aligner, fragments: &mut Fragments) -> Result<Mode> {
    let mut fitter = GenomeMapper::new(aligner.context_with(None, ScoringMode::Diverged), Scope::EveryGenome);
    let (mut found, mut close, mut missed, mut sample) = (0, 0, 0, Batch::default());
    fragments.preview(PREVIEW, |batch| {
        for read in batch.iter() {
            for letters in
                pieces(read.letters.len(), SeedMode::Words).map(|piece| &read.letters[piece]).take(PREVIEW / 1000)
            {
                fitter.map(letters);
                *if fitter.hits.is_empty() { &mut missed } else { &mut found } += 1;
                close += fitter.hits.iter().any(|fit| is_close(fit.lrd, letters.len())) as usize;
                if fitter.hits.is_empty() && sample.len() < 1000 {
                    sample.push(crate::io::Record { letters, qualities: &[], ..read });
                }
            }
        }
        Ok(true)
    })?;
    if 2 * close <= found || found < 20.min(missed) {
        return Ok(Mode::Sensitive);
    } else if 20 * missed <= found {
        return Ok(Mode::Fast);
    }
    let spaced = spaced_for_sample(&aligner.index, &sample)?;
    let mut fitter = GenomeMapper::new(aligner.context_with(Some(&spaced), ScoringMode::Diverged), Scope::EveryGenome);
    let gained = sample.iter().filter(|read| {
        fitter.map(read.letters);
        !fitter.hits.is_empty()
    });
    Ok(if 20 * gained.count() * missed > found * sample.len() { Mode::Sensitive } else { Mode::Fast })
}

fn conclude(tally: Tally, context: MapContext, mode: Mode, seed: u64) -> Scores {
    let mut order = verdict::by_score(&tally);
    let mut leaders = verdict::leaders(&tally, &order);
    leaders.retain(|&genome| verdict::beats_chance(&tally, genome));
    let winner = verdict::winner(&tally, &leaders);
    let sources = winner.map_or_else(Vec::new, |winner| mixture::sources(&tally, winner));
    let rank = |genome: usize| sources.iter().position(|&(source, _)| source == genome);
    order.sort_by_key(|&genome| rank(genome).unwrap_or(usize::MAX));
    let describe = |fitter: &mut GenomeMapper, genome: usize| {
        let totals = tally.totals[genome];
        let rivals: Vec<usize> = sources.iter().map(|source| source.0).filter(|_| rank(genome).is_some()).collect();
        GenomeScore {
            genome,
            call: rank(genome).map_or(Call::Absent, |rank| if rank == 0 { Call::Winner } else { Call::Present }),
            score: tally.ceiling - totals.saving,
            reads_found: totals.found,
            reads_best: totals.best,
            reads_only: totals.only,
            identity: identity(
                &tally,
                fitter,
                genome,
                &rivals,
                if rivals.is_empty() { 10_000 / order.len() + 20 } else { usize::MAX },
            ),
            breadth: tally.breadth(genome),
            share: rank(genome).map(|rank| sources[rank].1),
        }
    };
    let mut ties: Vec<_> = tally.ties.iter().map(|(genomes, &count)| (genomes.clone(), count)).collect();
    ties.sort();
    Scores {
        genomes: order
            .par_iter()
            .map_init(|| GenomeMapper::new(context, Scope::EveryGenome), |fitter, &genome| describe(fitter, genome))
            .collect(),
        support: winner.map(|winner| verdict::support(&tally, winner, &leaders, seed)),
        reads: tally.fragments,
        reads_found: tally.found_fragments,
        bases: tally.bases,
        mode,
        ties,
    }
}

/// From gapped alignments of up to `most` sampled pieces, leaving out those that fit one of `rivals` better.
fn identity(tally: &Tally, fitter: &mut GenomeMapper, genome: usize, rivals: &[usize], most: usize) -> Option<f64> {
    let alignments = tally.sample.iter().filter_map(|(bases, fits)| {
        let fit = fits.iter().find(|fit| fit.genome as usize == genome && fit.found)?;
        let outdone = fits.iter().any(|other| other.lrd < fit.lrd && rivals.contains(&(other.genome as usize)));
        if outdone { None } else { fitter.realign(bases, fit.place) }
    });
    let (edits, columns) =
        alignments.take(most).fold((0, 0), |(edits, columns), hit| (edits + hit.edits as u64, columns + hit.columns()));
    (columns > 0).then(|| 1.0 - edits as f64 / columns as f64)
}
