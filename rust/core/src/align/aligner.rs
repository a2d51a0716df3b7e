//! What all threads share: the index and the options.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::options::{Circular, Options, SeedMode};
use super::query::Query;
use super::scoring::{Scoring, ScoringMode};
use super::trace::Trace;
use crate::index::{ContigView, Index, Reference, SavingsTable, Seeded};
use crate::pmer::SpacedSeeds;
use crate::{Error, Result};

pub struct Aligner {
    pub index: Arc<Index>,
    pub options: Options,
    /// For each contig.
    pub circular: Vec<bool>,
    /// Present if the search is exhaustive.
    pub(super) savings: Option<SavingsTable>,
}

impl Aligner {
    /// Builds the tables that the seeding needs now, while there are threads to do it.
    pub fn new(index: Arc<Index>, options: Options) -> Result<Self> {
        let circular = circular_contigs(&index.reference, &options.circular)?;
        if !(1..=1000).contains(&options.lrd.p) || !(1..=1_000_000).contains(&options.lrd.m) {
            return Err(Error::Usage("to align, p must be from 1 to 1,000 and m from 1 to 1,000,000".into()));
        }
        let savings = match options.seeding {
            SeedMode::Words => None,
            SeedMode::Spaced => index.spaced().map(|_| None)?,
            SeedMode::Exhaustive => Some(SavingsTable::new(&index.reference, &circular, options.lrd)?),
        };
        Ok(Self { index, options, circular, savings })
    }

    /// With the seeding and scoring of the options.
    pub fn context(&self) -> Result<MapContext<'_>> {
        let spaced = (self.options.seeding == SeedMode::Spaced).then(|| self.index.spaced()).transpose()?;
        Ok(self.context_with(spaced, self.options.scoring))
    }

    /// With these spaced seeds and this scoring, whatever the options say.
    pub fn context_with<'a>(&'a self, spaced: Option<&'a Seeded<SpacedSeeds>>, scoring: ScoringMode) -> MapContext<'a> {
        MapContext { aligner: self, spaced, scoring, trace: None }
    }
}

fn circular_contigs(reference: &Reference, choice: &Circular) -> Result<Vec<bool>> {
    let mut circular = vec![matches!(choice, Circular::All); reference.contigs.len()];
    if let Circular::Named(names) = choice {
        let numbers: FxHashMap<&str, usize> =
            reference.contigs.iter().map(|contig| &contig.name[..]).zip(0..).collect();
        for name in names {
            let unknown = || Error::in_file("the reference", format!("it has no contig {name:?} to make circular"));
            circular[*numbers.get(&name[..]).ok_or_else(unknown)?] = true;
        }
    }
    Ok(circular)
}

/// What every stage is given.
#[derive(Clone, Copy)]
pub struct MapContext<'a> {
    pub aligner: &'a Aligner,
    /// Tried where contiguous seeds fail.
    pub spaced: Option<&'a Seeded<SpacedSeeds>>,
    pub(super) scoring: ScoringMode,
    pub(super) trace: Option<&'a Trace>,
}

impl<'a> MapContext<'a> {
    #[inline(always)]
    pub fn reference(&self) -> &'a Reference {
        &self.aligner.index.reference
    }

    #[inline(always)]
    pub fn contig(&self, number: usize) -> ContigView<'a> {
        self.reference().view(number, self.aligner.circular[number])
    }

    #[inline(always)]
    pub fn scoring(&self, query: &Query) -> &'static Scoring {
        self.scoring.scores(query.is_long())
    }
}
