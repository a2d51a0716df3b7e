//! Reads contigs, and packs them one after another.

use rustc_hash::FxHashSet;

use super::catalog::{Catalog, Contig};
use crate::io::{Batch, Names, Reader};
use crate::seq::{Block, pack_into};
use crate::simd::vectorized;
use crate::{Error, Result};

/// A table entry has 36 bits for a position. Each contig also takes up to 64 of them as padding.
const MAX_POSITIONS: usize = 1 << 36;
/// The blank blocks after the last contig, which let a window start at any base.
pub(super) const END_PADDING: [Block; 2] = [Block { pyrimidine: 0, keto: 0, known: 0 }; 2];

/// Called whenever all genomes so far are complete. It may take their blocks.
pub(super) trait Pause: FnMut(&mut Packer) -> Result<()> {}
impl<F: FnMut(&mut Packer) -> Result<()>> Pause for F {}

#[derive(Default)]
pub(super) struct Packer {
    pub contigs: Vec<Contig>,
    pub blocks: Vec<Block>,
    /// How many blocks were taken from the front of `blocks`.
    pub taken: usize,
    names: Vec<String>,
    composition: [u64; 4],
}

impl Packer {
    /// Each record is a genome.
    pub fn add_records(&mut self, reader: &mut Reader, pause: impl Pause) -> Result<()> {
        self.add(reader, |contig| contig, pause)?;
        self.names = self.contigs.iter().map(|contig| contig.name.clone()).collect();
        Ok(())
    }

    /// Each reader is a named genome. If genomes share contig names, all become `genome#contig`.
    pub fn add_genomes(
        &mut self,
        genomes: impl Iterator<Item = Result<(String, Reader)>>,
        notes: &mut Vec<String>,
        mut pause: impl Pause,
    ) -> Result<()> {
        for (number, genome) in genomes.enumerate() {
            let (name, mut reader) = genome?;
            self.add(&mut reader, |_| number, |_: &mut Self| Ok(()))?;
            notes.extend(reader.notes());
            self.names.push(name);
            pause(self)?;
        }
        let distinct: FxHashSet<&str> = self.contigs.iter().map(|contig| &contig.name[..]).collect();
        if distinct.len() < self.contigs.len() {
            for contig in &mut self.contigs {
                contig.name = format!("{}#{}", self.names[contig.genome].replace([' ', '\t'], "_"), contig.name);
            }
        }
        Ok(())
    }

    /// Appends a genome that is packed already, and whose first contig starts `blocks`.
    pub fn add_packed(&mut self, name: &str, contigs: &[Contig], blocks: &[Block]) {
        let offset = self.start_contig();
        let genome = self.names.len();
        let moved =
            |contig: &Contig| Contig { offset: offset + contig.offset - contigs[0].offset, genome, ..contig.clone() };
        self.contigs.extend(contigs.iter().map(moved));
        self.blocks.extend_from_slice(blocks);
        self.names.push(name.into());
    }

    fn add(&mut self, reader: &mut Reader, genome: impl Fn(usize) -> usize, mut pause: impl Pause) -> Result<()> {
        let mut batch = Batch::default();
        let mut names = Names::default();
        let before = self.contigs.len();
        while reader.fill(&mut batch, 1 << 18)? {
            self.contigs.try_reserve(batch.len())?;
            self.blocks.try_reserve(batch.letter_count() / 64 + 2 * batch.len())?;
            for record in batch.iter() {
                names.add(reader.name(), record)?;
                let offset = self.start_contig();
                let len = record.letters.len();
                if offset + len >= MAX_POSITIONS {
                    return Err(Error::in_file(reader.name(), "the reference is larger than 68 Gb. Split it"));
                }
                self.contigs.push(Contig { name: record.name_text(), offset, len, genome: genome(self.contigs.len()) });
                pack_into(record.letters, &mut self.blocks);
            }
            pause(self)?;
        }
        if self.contigs.len() == before { Err(reader.nothing_read()) } else { Ok(()) }
    }

    /// Returns its offset. An unknown base between contigs keeps any seed from spanning two.
    fn start_contig(&mut self) -> usize {
        if self.blocks.last().is_none_or(|block| block.known >> 63 == 1) {
            self.blocks.push(Block::default());
        }
        64 * (self.taken + self.blocks.len())
    }

    /// Shows `take` all blocks but the last, which the next contig's start depends on, and drops them.
    pub fn take_blocks(&mut self, take: impl FnOnce(&[Block]) -> Result<()>) -> Result<()> {
        let count = self.blocks.len() - 1;
        take(&self.blocks[..count])?;
        self.count_bases(count);
        self.blocks.drain(..count);
        self.taken += count;
        Ok(())
    }

    fn count_bases(&mut self, blocks: usize) {
        vectorized!(_ => for block in &self.blocks[..blocks] {
            self.composition.iter_mut().zip(block.composition()).for_each(|(total, count)| *total += count as u64);
        });
    }

    /// With the blocks that were not taken.
    pub fn finish(mut self) -> (Catalog, Vec<Block>) {
        self.count_bases(self.blocks.len());
        self.blocks.extend(END_PADDING);
        (Catalog::new(self.contigs, self.names, self.composition), self.blocks)
    }
}
