//! Any number of genomes, of which only the sketches are in memory. Bases are read when a genome is wanted.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::catalog::{Catalog, Contig, span};
use super::packer::{END_PADDING, Packer};
use super::reference::Reference;
use super::seeded::Index;
use crate::Result;
use crate::io::Reader;
use crate::parallel::checkpoint;
use crate::seq::{Block, Planes};
use crate::sketch::{AnchorTable, Sketch};
use crate::store::{Array, ArrayMut, Section};

/// While genomes are read, this many blocks (50 MB) are held. More go to a temporary file.
const HELD_BLOCKS: usize = 2 << 20;
/// Genomes that lie within this many blocks are read at once, since a stored file is verified 4 MiB at a time.
const BLOCKS_READ_AT_ONCE: usize = (8 << 20) / size_of::<Block>();

pub struct Database {
    pub catalog: Catalog,
    pub anchors: AnchorTable,
    pub(super) bases: Bases,
    index: Option<Arc<Index>>,
}

pub(super) enum Bases {
    Held(Array<Block>),
    Stored(Section<Block>),
    /// A temporary file, and how many blocks it has.
    Spilled(File, usize),
}

impl Bases {
    pub fn len(&self) -> usize {
        match self {
            Self::Held(blocks) => blocks.len(),
            Self::Stored(section) => section.len(),
            Self::Spilled(_, len) => *len,
        }
    }

    pub fn read_into(&self, first: usize, out: &mut [Block]) -> Result<()> {
        match self {
            Self::Held(blocks) => out.copy_from_slice(&blocks[first..][..out.len()]),
            Self::Stored(section) => section.read_into(first, out)?,
            Self::Spilled(file, _) => file.read_exact_at(cast_slice_mut(out), (first * size_of::<Block>()) as u64)?,
        }
        checkpoint()
    }
}

/// Sketches genomes as they are read, and moves their bases out of memory.
#[derive(Default)]
struct Intake {
    spill: Option<File>,
    sketches: Vec<Sketch>,
    sketched_contigs: usize,
}

impl Intake {
    fn pause(&mut self, packer: &mut Packer) -> Result<()> {
        if packer.blocks.len() < HELD_BLOCKS {
            return Ok(());
        }
        self.sketch_new(packer);
        let file = match &mut self.spill {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        packer.take_blocks(|blocks| Ok(file.write_all(cast_slice(blocks))?))
    }

    fn sketch_new(&mut self, packer: &mut Packer) {
        packer.blocks.extend(END_PADDING);
        let contigs = &packer.contigs[self.sketched_contigs..];
        self.sketches.extend(sketch_each(Planes(&packer.blocks), 64 * packer.taken, contigs));
        self.sketched_contigs = packer.contigs.len();
        packer.blocks.truncate(packer.blocks.len() - END_PADDING.len());
    }

    fn finish(mut self, mut packer: Packer) -> Result<Database> {
        self.sketch_new(&mut packer);
        let taken = packer.taken;
        let (catalog, blocks) = packer.finish();
        let bases = match self.spill {
            Some(mut file) => {
                file.write_all(cast_slice(&blocks)).map(|()| Bases::Spilled(file, taken + blocks.len()))?
            }
            None => Bases::Held(ArrayMut::copy_of(&blocks)?.freeze()?),
        };
        drop(blocks);
        let anchors = AnchorTable::new(self.sketches, catalog.bases())?;
        Ok(Database::new(catalog, anchors, bases))
    }
}

/// Of the genomes of some contigs. The planes start at position `origin`.
fn sketch_each(planes: Planes, origin: usize, contigs: &[Contig]) -> Vec<Sketch> {
    let sketch = |members: &[Contig]| {
        let positions = span(members);
        let spacing = AnchorTable::spacing_for(members.iter().map(|contig| contig.len as u64).sum());
        Sketch::new(planes, positions.start - origin..positions.end - origin, spacing)
    };
    contigs.par_chunk_by(|a, b| a.genome == b.genome).map(sketch).collect()
}

impl Database {
    pub(super) fn new(catalog: Catalog, anchors: AnchorTable, bases: Bases) -> Self {
        Self { catalog, anchors, bases, index: None }
    }

    /// Each record is a genome. Past 130 Mb, the bases go to a temporary file.
    pub fn from_records(reader: &mut Reader) -> Result<Self> {
        let mut intake = Intake::default();
        let mut packer = Packer::default();
        packer.add_records(reader, |packer: &mut Packer| intake.pause(packer))?;
        intake.finish(packer)
    }

    /// The same where each reader is a named genome.
    pub fn from_genomes(
        genomes: impl Iterator<Item = Result<(String, Reader)>>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut intake = Intake::default();
        let mut packer = Packer::default();
        packer.add_genomes(genomes, notes, |packer: &mut Packer| intake.pause(packer))?;
        intake.finish(packer)
    }

    pub fn from_reference(reference: &Reference) -> Result<Self> {
        let catalog = reference.catalog();
        let anchors = AnchorTable::new(sketch_each(reference.planes(), 0, &catalog.contigs), catalog.bases())?;
        Ok(Self::new(catalog, anchors, Bases::Held(reference.blocks())))
    }

    /// Keeps the index, so that a search of all genomes need not build one.
    pub fn from_index(index: Arc<Index>) -> Result<Self> {
        Ok(Self { index: Some(index.clone()), ..Self::from_reference(&index.reference)? })
    }

    pub fn index(&self) -> Option<Arc<Index>> {
        self.index.clone()
    }

    pub fn whole(&self) -> Result<Reference> {
        if let Bases::Held(blocks) = &self.bases {
            return Ok(Reference::new(self.catalog.clone(), blocks.clone()));
        }
        let mut blocks = ArrayMut::zeroed(self.bases.len())?;
        self.bases.read_into(0, &mut blocks)?;
        Ok(Reference::new(self.catalog.clone(), blocks.freeze()?))
    }

    /// Some genomes, which must be in ascending order.
    pub fn subset(&self, genomes: &[usize]) -> Result<Reference> {
        if genomes.len() == self.catalog.genomes.len() {
            return self.whole();
        }
        let blocks_of = |&genome: &usize| -> Range<usize> {
            let positions = span(self.catalog.contigs_of(genome));
            positions.start / 64..positions.end.div_ceil(64)
        };
        let mut packer = Packer::default();
        packer.blocks.try_reserve_exact(genomes.iter().map(|genome| blocks_of(genome).len() + 1).sum::<usize>() + 2)?;
        let mut read = Vec::new();
        let mut rest = genomes;
        while let Some(first) = rest.first().map(blocks_of) {
            let near = rest.partition_point(|genome| blocks_of(genome).end - first.start <= BLOCKS_READ_AT_ONCE);
            let (together, later) = rest.split_at(near.max(1));
            read.resize(blocks_of(&together[together.len() - 1]).end - first.start, Block::default());
            self.bases.read_into(first.start, &mut read)?;
            for genome in together {
                let blocks = &read[blocks_of(genome).start - first.start..][..blocks_of(genome).len()];
                packer.add_packed(&self.catalog.genomes[*genome].name, self.catalog.contigs_of(*genome), blocks);
            }
            rest = later;
        }
        Reference::from_packer(packer)
    }
}
