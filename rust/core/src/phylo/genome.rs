//! One genome, as it is kept for comparing: whole if it is small, and otherwise as a sketch.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::assembly::Assembly;
use crate::Result;
use crate::io::{Batch, Reader, Source};
use crate::seq::Alphabet;
use crate::sketch::{Checksums, ReadSketch, Sketch, Sketched, Spacing, sketch_genes};

/// A genome with more known bases is compared through its sketch. A whole pair of this size costs 30 µs.
pub const LARGEST_SMALL_GENOME: u64 = 460_000;
/// The spacing of a large genome's anchors, unless that gives fewer or more of them than this.
const USUAL_SPACING: u64 = 1024;
const FEWEST_ANCHORS: u64 = 2048;
const MOST_ANCHORS: u64 = 32_768;
/// An assembly may hold its genome this many times.
const MOST_HAPLOTYPES: usize = 6;
/// Files are read in batches of about this many bytes, which stay in the cache until they are packed.
pub(super) const BATCH_BYTES: usize = 1 << 16;

pub struct PreparedGenome {
    pub name: String,
    /// Its contigs or reads, and their letters.
    pub records: u64,
    pub len: u64,
    /// The known bases, and the A and T among them. Reads have none.
    pub(super) known: u64,
    pub(super) at: u64,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// The sketch is made only to compare it with reads.
    Small(Assembly, OnceLock<Sketch>),
    Large(LargeGenome),
    Reads(ReadSketch),
}

pub(super) struct LargeGenome {
    pub sketch: Sketch,
    pub checksums: Checksums,
    /// Made only if some pair is too far apart for the sketch.
    genes: OnceLock<Sketch>,
    origin: BaseStorage,
}

/// Where a large genome's bases are, for the few comparisons that need them.
enum BaseStorage {
    Memory(Assembly),
    File(PathBuf),
}

impl PreparedGenome {
    /// With the `file` that it came from, a large assembly is not kept but read again when needed.
    pub(super) fn of_assembly(name: String, assembly: Cow<Assembly>, file: Option<PathBuf>) -> Self {
        let (known, at) = assembly.known_and_at();
        let records = assembly.contigs.len() as u64;
        let len = assembly.contigs.iter().map(|contig| contig.len() as u64).sum();
        let content = if known <= LARGEST_SMALL_GENOME {
            Content::Small(assembly.into_owned(), OnceLock::new())
        } else {
            let widest = 1 << (known / FEWEST_ANCHORS).ilog2();
            let spacing = USUAL_SPACING.min(widest).max((known / MOST_ANCHORS).next_power_of_two());
            let (sketch, anchors) = Sketch::with_anchors(
                assembly.planes(),
                assembly.positions(),
                Spacing::new(spacing as u32),
                MOST_HAPLOTYPES,
            );
            Content::Large(LargeGenome {
                sketch,
                checksums: Checksums::new(assembly.planes(), &anchors),
                genes: OnceLock::new(),
                origin: file.map_or_else(|| BaseStorage::Memory(assembly.into_owned()), BaseStorage::File),
            })
        };
        Self { name, records, len, known, at, content }
    }

    pub(super) fn of_reads(name: String, sketch: ReadSketch, records: u64, len: u64) -> Self {
        Self { name, records, len, known: 0, at: 0, content: Content::Reads(sketch) }
    }

    /// The depth and the error rate, if this is a set of reads.
    pub fn depth_and_errors(&self) -> Option<(f64, f64)> {
        let Content::Reads(sketch) = &self.content else { return None };
        Some((sketch.depth(self.len as f64 / self.records as f64), sketch.error_rate))
    }

    /// The shorter of two genomes is laid along the longer. No strand or start changes this order.
    pub(super) fn order(&self) -> (u64, u64, &str) {
        (self.known, self.at, &self.name)
    }

    pub(super) fn is_reads(&self) -> bool {
        matches!(self.content, Content::Reads(_))
    }

    pub(super) fn is_too_noisy(&self) -> bool {
        matches!(&self.content, Content::Reads(sketch) if sketch.is_too_noisy())
    }

    pub(super) fn share_of_at(&self) -> f64 {
        self.at as f64 / self.known.max(1) as f64
    }

    pub(super) fn small(&self) -> Option<&Assembly> {
        if let Content::Small(assembly, _) = &self.content { Some(assembly) } else { None }
    }

    pub(super) fn large(&self) -> Option<&LargeGenome> {
        if let Content::Large(large) = &self.content { Some(large) } else { None }
    }

    /// None for reads.
    pub(super) fn assembly(&self) -> Result<Option<Cow<'_, Assembly>>> {
        match &self.content {
            Content::Small(assembly, _) => Ok(Some(Cow::Borrowed(assembly))),
            Content::Large(large) => large.assembly().map(Some),
            Content::Reads(_) => Ok(None),
        }
    }

    pub(super) fn sketch(&self) -> &dyn Sketched {
        match &self.content {
            Content::Small(assembly, sketch) => {
                sketch.get_or_init(|| Sketch::new(assembly.planes(), assembly.positions(), Spacing::DENSEST))
            }
            Content::Large(large) => &large.sketch,
            Content::Reads(sketch) => sketch,
        }
    }
}

impl LargeGenome {
    fn assembly(&self) -> Result<Cow<'_, Assembly>> {
        match &self.origin {
            BaseStorage::Memory(assembly) => Ok(Cow::Borrowed(assembly)),
            BaseStorage::File(path) => {
                let mut reader = Reader::new(Source::open(path)?, Alphabet::Dna)?;
                let mut batch = Batch::default();
                let mut assembly = Assembly::default();
                while reader.fill(&mut batch, BATCH_BYTES)? {
                    batch.iter().for_each(|record| assembly.push(record.letters));
                }
                Ok(Cow::Owned(assembly))
            }
        }
    }

    pub fn genes(&self) -> Result<&Sketch> {
        match self.genes.get() {
            Some(genes) => Ok(genes),
            None => Ok(self.genes_of(&*self.assembly()?)),
        }
    }

    /// The same, from the bases while they are at hand.
    pub fn genes_of(&self, assembly: &Assembly) -> &Sketch {
        self.genes.get_or_init(|| {
            let mut genes = sketch_genes(assembly.planes(), assembly.positions());
            while genes.hashes.len() as u64 > MOST_ANCHORS {
                genes.thin(Spacing::new(genes.spacing.bases() + genes.spacing.bases() / 4));
            }
            genes
        })
    }
}
