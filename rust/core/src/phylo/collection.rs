//! Reads the genomes that are to be compared, and tells reads from contigs.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::assembly::Assembly;
use super::genome::{BATCH_BYTES, PreparedGenome};
use super::place::is_alignment;
use crate::index::Reference;
use crate::io::{Batch, Names, Reader, Source};
use crate::parallel::checkpoint;
use crate::seq::Alphabet;
use crate::sketch::{ReadSketcher, Sketch, compare};
use crate::{Error, Result};

/// Fewer records than this are contigs, even in FASTQ.
const FEWEST_READS: u64 = 100;
/// FASTA holds reads if no record is longer than this, which no assembler would leave...
const LONGEST_SHORT_READ: usize = 400;
/// ...or if its records cover each other this many times.
const LEAST_DEPTH_OF_LONG_READS: f64 = 2.5;
/// The depth is not even measured if a large genome has this share of the unique anchors that its length should give.
const UNIQUE_SHARE_OF_AN_ASSEMBLY: f64 = 0.75;
/// Large genomes that share less than this will probably need the sketches of their genes.
const ALIGNED_FRACTION_OF_RELATIVES: f64 = 0.2;

/// A file of a genome: one to open in its turn, or one that is open already.
pub enum GenomeFile {
    Path(PathBuf),
    Opened(Box<Reader>),
}

pub struct Collection {
    pub genomes: Vec<PreparedGenome>,
    /// The same records with their gaps, if they are an alignment and were asked for.
    pub(super) alignment: Option<Batch>,
    pub notes: Vec<String>,
    /// What the user should know if the gaps of `alignment` go unused.
    pub gap_note: Option<String>,
}

/// An assembly has a fixed cost, at which millions of shorter records would fill the memory before they are refused.
const FEWEST_BASES_TO_PACK: usize = 1000;

/// A record, while its file is read.
enum HeldBases {
    /// Among those of all short records.
    Short(Range<usize>),
    Packed(Box<Assembly>),
}

fn assembly_of(bases: &[u8]) -> Assembly {
    let mut assembly = Assembly::default();
    assembly.push(bases);
    assembly
}

impl Collection {
    pub fn from_reference(reference: &Reference) -> Self {
        let genome = |(number, name)| {
            PreparedGenome::of_assembly(name, Cow::Owned(Assembly::from_reference(reference, number)), None)
        };
        let genomes = reference.genome_names().into_par_iter().enumerate().map(genome).collect();
        Self { genomes, alignment: None, notes: Vec::new(), gap_note: None }
    }

    /// Each record is a genome. If the reader keeps gaps, an alignment of up to `most_cells` letters is kept too.
    pub fn from_records(reader: &mut Reader, most_cells: usize) -> Result<Self> {
        let mut batch = Batch::default();
        let mut names = Names::default();
        let mut records = Vec::new();
        let mut joined_names = String::new();
        let mut short_bases = Vec::new();
        let mut aligned = Some(Batch::default());
        let mut gaps = 0;
        let mut bases = Vec::new();
        while reader.fill(&mut batch, BATCH_BYTES)? {
            for record in batch.iter() {
                names.add(reader.name(), record)?;
                bases.clear();
                gaps += Alphabet::Dna.append(record.letters, &mut bases).unwrap_or(0);
                if bases.is_empty() {
                    let name = format!("record {}", record.name_text());
                    return Err(Error::in_record(reader.name(), name, "it has nothing but gaps"));
                }
                let name = joined_names.len();
                joined_names.push_str(&record.name_text());
                let held = if bases.len() < FEWEST_BASES_TO_PACK {
                    short_bases.extend_from_slice(&bases);
                    HeldBases::Short(short_bases.len() - bases.len()..short_bases.len())
                } else {
                    HeldBases::Packed(Box::new(assembly_of(&bases)))
                };
                records.push((name..joined_names.len(), held));
                aligned = aligned.filter(|rows| {
                    rows.letter_count() + record.letters.len() <= most_cells
                        && rows.iter().take(1).all(|first| first.letters.len() == record.letters.len())
                });
                aligned.iter_mut().for_each(|rows| rows.push(record));
            }
        }
        if records.is_empty() {
            return Err(reader.nothing_read());
        }
        let genome = |(name, held): (Range<usize>, HeldBases)| {
            let assembly = match held {
                HeldBases::Short(bases) => assembly_of(&short_bases[bases]),
                HeldBases::Packed(assembly) => *assembly,
            };
            checkpoint().map(|()| PreparedGenome::of_assembly(joined_names[name].into(), Cow::Owned(assembly), None))
        };
        Ok(Self {
            genomes: records.into_par_iter().map(genome).collect::<Result<_>>()?,
            alignment: aligned.filter(is_alignment),
            notes: reader.notes(),
            gap_note: reader.gap_note(gaps),
        })
    }

    /// Each genome has a name and its files: one of contigs, or any number of reads. `expect_far_pairs` only saves time.
    pub fn from_files(files: Vec<(String, Vec<GenomeFile>)>, expect_far_pairs: bool) -> Result<Self> {
        let first: OnceLock<Sketch> = OnceLock::new();
        let is_diverse = AtomicBool::new(false);
        let read = |loader: &mut Loader, (name, files)| {
            let mut notes = Vec::new();
            let genome = loader.read(name, files, &mut notes)?;
            if genome.is_too_noisy() {
                let cause = "these reads have over 2% errors, and are too few to vote them out. Give more reads, or an assembly";
                return Err(Error::in_file(&genome.name, cause));
            }
            // Sketching the genes now spares reading the file again.
            if let Some(large) = genome.large().filter(|_| expect_far_pairs) {
                let first = first.get_or_init(|| large.sketch.clone());
                if is_diverse.load(Relaxed)
                    || compare(first, &large.sketch).aligned_fraction < ALIGNED_FRACTION_OF_RELATIVES
                {
                    is_diverse.store(true, Relaxed);
                    large.genes_of(&loader.assembly);
                }
            }
            Ok((genome, notes))
        };
        // All are read before an error is told, so that it is the first in order, whatever the threads.
        let loaded: Vec<Result<_>> = files.into_par_iter().map_init(Loader::default, read).collect();
        let (genomes, notes): (_, Vec<Vec<String>>) = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Self { genomes, alignment: None, notes: notes.concat(), gap_note: None })
    }

    /// Among the known bases of the assemblies, or a half if there are none.
    pub fn share_of_at(&self) -> f64 {
        let known: u64 = self.genomes.iter().map(|genome| genome.known).sum();
        if known == 0 { 0.5 } else { self.genomes.iter().map(|genome| genome.at).sum::<u64>() as f64 / known as f64 }
    }

    pub fn has_alignment(&self) -> bool {
        self.alignment.is_some()
    }

    pub fn names(&self) -> Vec<String> {
        self.genomes.iter().map(|genome| genome.name.clone()).collect()
    }
}

/// A thread's memory for reading one genome after another.
#[derive(Default)]
struct Loader {
    batch: Batch,
    assembly: Assembly,
}

impl Loader {
    fn read(&mut self, name: String, files: Vec<GenomeFile>, notes: &mut Vec<String>) -> Result<PreparedGenome> {
        checkpoint()?;
        let path = match &files[..] {
            [GenomeFile::Path(path)] if path.is_file() => Some(path.clone()),
            _ => None,
        };
        let mut records = 0;
        let mut len = 0;
        let mut longest = 0;
        let mut reads: Option<ReadSketcher> = None;
        self.assembly.clear();
        for file in files {
            let mut reader = match file {
                GenomeFile::Path(path) => Reader::new(Source::open(&path)?, Alphabet::Dna)?,
                GenomeFile::Opened(reader) => *reader,
            };
            while reader.fill(&mut self.batch, BATCH_BYTES)? {
                for record in self.batch.iter() {
                    self.assembly.push(record.letters);
                    longest = record.letters.len().max(longest);
                }
                records += self.batch.len() as u64;
                len += self.batch.letter_count() as u64;
                if reads.is_some() || records >= FEWEST_READS && !self.batch.get(0).qualities.is_empty() {
                    reads.get_or_insert_default().add(self.assembly.planes(), self.assembly.positions());
                    self.assembly.clear();
                }
            }
            if records == 0 {
                return Err(reader.nothing_read());
            }
            notes.extend(reader.notes());
        }
        if let Some(reads) = reads {
            return Ok(PreparedGenome::of_reads(name, reads.finish(), records, len));
        }
        let genome = PreparedGenome::of_assembly(name, Cow::Borrowed(&self.assembly), path);
        let unique_share = genome.large().map_or(0.0, |large| {
            large.sketch.hashes.len() as f64 * large.sketch.spacing.bases() as f64 / genome.known as f64
        });
        if records < FEWEST_READS || longest > LONGEST_SHORT_READ && unique_share >= UNIQUE_SHARE_OF_AN_ASSEMBLY {
            return Ok(genome);
        }
        let mut reads = ReadSketcher::default();
        reads.add(self.assembly.planes(), self.assembly.positions());
        let reads = PreparedGenome::of_reads(genome.name.clone(), reads.finish(), records, len);
        let is_deep = reads.depth_and_errors().is_some_and(|(depth, _)| depth >= LEAST_DEPTH_OF_LONG_READS);
        Ok(if longest <= LONGEST_SHORT_READ || is_deep { reads } else { genome })
    }
}
