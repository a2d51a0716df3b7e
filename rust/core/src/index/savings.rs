//! The table behind an exhaustive search for the window of least LRD.
//!
//! Call m minus a p-mer's cost its saving. For each p-mer, a row holds at each reference position the most that a
//! read's p-mer there could save: its own saving, plus what it would give each twin within m. Summing a read's rows
//! therefore bounds the saving of every window from above.

use super::reference::Reference;
use crate::error::with_commas;
use crate::lrd::DnaLrd;
use crate::parallel::checkpoint;
use crate::seq::{Packed, UNKNOWN};
use crate::{Error, Result};

/// Rows take 64 bytes a base at p = 3, and 256 from p = 4 on.
const MAX_BASES: u64 = 20_000_000;
/// Longer p-mers share the row of their first bases, which only loosens the bound.
const MAX_KEY_LEN: usize = 4;

pub struct SavingsTable {
    pub lrd: DnaLrd,
    /// The rows, one after another.
    pub savings: Vec<u8>,
    pub row_len: usize,
    /// Where each contig starts in a row. A circular one is there twice over.
    pub starts: Vec<usize>,
}

impl SavingsTable {
    /// This many windows are summed at a time, and each row is padded by as many.
    pub const CHUNK: usize = 128;

    /// Refuses a reference that is too large for an exhaustive search.
    pub fn check_size(bases: u64) -> Result<()> {
        if bases > MAX_BASES {
            let cause = format!(
                "exact mode is for organelle-sized references, and would take hours on {} bases (the limit is {}). \
                 Use the sensitive mode",
                with_commas(bases),
                with_commas(MAX_BASES)
            );
            return Err(Error::in_file("the reference", cause));
        }
        Ok(())
    }

    pub fn new(reference: &Reference, circular: &[bool], lrd: DnaLrd) -> Result<Self> {
        Self::check_size(reference.contigs.iter().map(|contig| contig.len as u64).sum())?;
        let lens = reference.contigs.iter().zip(circular).map(|(contig, &circular)| contig.len << circular as usize);
        let starts: Vec<usize> = lens.clone().scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
        let row_len = lens.clone().sum::<usize>() + Self::CHUNK;
        let mut savings = vec![0u8; row_len << (2 * lrd.p.min(MAX_KEY_LEN))];
        let mut window = Packed::default();
        for (contig, len) in lens.enumerate() {
            checkpoint()?;
            reference.view(contig, circular[contig]).fetch(0, len, &mut window);
            let mut previous = vec![None; 1 << (2 * MAX_KEY_LEN)];
            for (twin, key) in Self::keys(&window.codes(), lrd.p) {
                let row = &mut savings[key * row_len + starts[contig]..][..len];
                let earlier = previous[key].replace(twin);
                let reach = (twin + 1).saturating_sub(lrd.m)..len.min(twin + lrd.m);
                for (position, sum) in reach.clone().zip(&mut row[reach]) {
                    let saving = |twin: usize| lrd.m.saturating_sub(position.abs_diff(twin));
                    // The read's own p-mer saves only by its nearest twin, so add what this one improves.
                    let added = saving(twin) + saving(twin).saturating_sub(earlier.map_or(0, saving));
                    *sum = sum.saturating_add(added.min(255) as u8);
                }
            }
        }
        Ok(Self { lrd, savings, row_len, starts })
    }

    /// The position and the row of each p-mer, unless it starts with an unknown base.
    pub fn keys(codes: &[u8], p: usize) -> impl Iterator<Item = (usize, usize)> {
        let key = |bases: &[u8]| bases.iter().fold(0, |key, &code| 4 * key + code as usize);
        let starts = codes.windows(p).map(move |pmer| &pmer[..p.min(MAX_KEY_LEN)]).enumerate();
        starts.filter(|(_, bases)| !bases.contains(&UNKNOWN)).map(move |(position, bases)| (position, key(bases)))
    }
}
