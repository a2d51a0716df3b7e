//! A reference tree with its sequences, prepared for placement. It can be saved.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice};
use rustc_hash::FxHashMap;

use super::calibration::{self, Calibration, Coefficients};
use super::columns::{Columns, is_alignment};
use super::least_squares::rescaled;
use super::leave_out::known_placements;
use super::likelihood::{Likelihood, Reconstruction};
use super::site_patterns::SitePatterns;
use crate::align::{Aligner, Options};
use crate::error::with_commas;
use crate::index::{Index, Reference, Seeded};
use crate::io::{Batch, Given, Reader};
use crate::pmer::SpacedSeeds;
use crate::seq::Alphabet;
use crate::store::{self, Kind, Stored};
use crate::tree::{Tree, newick};
use crate::{Error, Result};

const KIND: Kind = Kind { tag: b"PLACE\0\0\0", version: 2, description: "a prepared reference for placement" };
/// Likelihood takes 44 bytes for each node and column. These are the most for a given alignment (11 GB), and
/// for one of our own, beyond which distances are used.
const MOST_CELLS: usize = 250_000_000;
const MOST_OWN_CELLS: usize = 60_000_000;
/// Larger references get no spaced seeds, whose table takes 16 bytes a base.
const MOST_SPACED_BASES: u64 = 100_000_000;

/// What placement rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    GivenAlignment,
    OwnAlignment,
    /// Least squares on LRD distances.
    Distances,
    /// The tip of least LRD.
    Nearest,
}

const BASES: [Basis; 4] = [Basis::GivenAlignment, Basis::OwnAlignment, Basis::Distances, Basis::Nearest];

pub struct References {
    packed: Reference,
    /// The same records with their gaps, if they are an alignment.
    alignment: Option<Batch>,
}

impl From<Reference> for References {
    fn from(packed: Reference) -> Self {
        Self { packed, alignment: None }
    }
}

impl References {
    /// The reader must keep gaps. They are dropped, with a note, if the records are no alignment.
    pub fn read(reader: &mut Reader, notes: &mut Vec<String>) -> Result<Self> {
        let mut records = Batch::default();
        reader.fill(&mut records, usize::MAX)?;
        if let Some(blank) = records.iter().find(|record| record.letters.iter().all(|&letter| letter == b'-')) {
            return Err(Error::in_record(
                reader.name(),
                format!("record {}", blank.name_text()),
                "it has nothing but gaps",
            ));
        }
        let given = records.iter().map(|record| Given { name: record.name_text(), letters: record.letters.to_vec() });
        let mut ungapped = Reader::from_memory(reader.name(), given.collect(), Alphabet::Dna);
        let packed = Reference::from_records(&mut ungapped)?;
        let alignment = is_alignment(&records).then_some(records);
        notes.extend(reader.notes());
        notes.extend(
            ungapped
                .notes()
                .into_iter()
                .filter(|_| alignment.is_none())
                .map(|note| note + ", since the records differ in length"),
        );
        Ok(Self { packed, alignment })
    }
}

pub struct AlignedReferences {
    pub columns: Columns,
    pub likelihood: Likelihood,
    /// For short queries and for long ones.
    pub calibrations: [Calibration; 2],
}

impl AlignedReferences {
    /// `rows` has the codes of each tip. Without `coefficients`, they are learned.
    fn new(
        tree: &Tree,
        columns: Columns,
        rows: &[Vec<u8>],
        reconstruction: Reconstruction,
        coefficients: Option<[Coefficients; 2]>,
    ) -> Result<Self> {
        let likelihood = Likelihood::new(tree, reconstruction, rows)?;
        let coefficients = match coefficients {
            Some(saved) => saved,
            None => calibration::learn(&known_placements(tree, rows, &likelihood)?),
        };
        Ok(Self {
            columns,
            likelihood,
            calibrations: coefficients.map(|coefficients| Calibration::new(tree, coefficients)),
        })
    }
}

pub struct Backbone {
    /// With lengths in substitutions per site, unless the basis is `Nearest`.
    pub tree: Tree,
    pub basis: Basis,
    pub aligner: Aligner,
    /// The node of each genome.
    pub tips: Vec<usize>,
    /// None if the basis is `Distances` or `Nearest`.
    pub aligned: Option<AlignedReferences>,
}

impl Backbone {
    pub fn prepare(mut tree: Tree, References { packed, alignment }: References, nearest: bool) -> Result<Self> {
        let tips = match_tips(&tree, &packed)?;
        let nodes = tree.nodes.len();
        let columns = match &alignment {
            _ if nearest => None,
            Some(records) if nodes * records.get(0).letters.len() > MOST_CELLS => {
                let cause = format!(
                    "nodes times columns may be {} at most. Give the references unaligned",
                    with_commas(MOST_CELLS as u64)
                );
                return Err(Error::in_file("the references", cause));
            }
            Some(records) => Some(Columns::from_alignment(records, &packed)),
            None if nodes * packed.longest_genome() as usize > MOST_OWN_CELLS => None,
            None => {
                Some(Columns::by_aligning(&packed, &tree, &tips)?).filter(|columns| nodes * columns.width <= MOST_CELLS)
            }
        };
        let basis = match (&columns, alignment) {
            (Some(_), Some(_)) => Basis::GivenAlignment,
            (Some(_), None) => Basis::OwnAlignment,
            (None, _) if nearest => Basis::Nearest,
            (None, _) => Basis::Distances,
        };
        let fit = |columns: Columns| {
            let rows = columns.rows(&packed, &tips);
            let reconstruction = Reconstruction::fit(&mut tree, &SitePatterns::new(&rows))?;
            AlignedReferences::new(&tree, columns, &rows, reconstruction, None)
        };
        let aligned = columns.map(fit).transpose()?;
        let root = tree.root();
        tree.nodes[..root].iter_mut().for_each(|node| node.length = Some(node.length.unwrap_or(0.0).max(0.0)));
        let mut backbone = Self::assemble(tree, basis, packed, aligned)?;
        if basis == Basis::Distances {
            backbone.tree =
                newick::parse("the tree", &rescaled(&backbone.tree, &backbone.tips, &backbone.aligner)?.to_newick())?;
        }
        Ok(backbone)
    }

    fn assemble(tree: Tree, basis: Basis, packed: Reference, aligned: Option<AlignedReferences>) -> Result<Self> {
        let tips = match_tips(&tree, &packed)?;
        Ok(Self {
            tree,
            basis,
            aligner: Aligner::new(Arc::new(Index::build(packed)?), Options::default())?,
            tips,
            aligned,
        })
    }

    pub fn reference(&self) -> &Reference {
        &self.aligner.index.reference
    }

    /// Built on first use.
    pub fn spaced(&self) -> Result<Option<&Seeded<SpacedSeeds>>> {
        (self.reference().bases() <= MOST_SPACED_BASES).then(|| self.aligner.index.spaced()).transpose()
    }

    /// The references as aligned FASTA.
    pub fn write_alignment(&self, out: &mut impl Write) -> Result<()> {
        let aligned = self.aligned.as_ref().ok_or_else(|| {
            Error::Usage("there is no alignment to write, since these references are compared by LRD".into())
        })?;
        aligned.columns.write(self.reference(), out)
    }

    /// Seed tables and score tables are quick to rebuild, and are not stored.
    pub fn save(&self, out: impl Write) -> Result<()> {
        let reference = self.reference().sections();
        let newick = self.tree.to_newick();
        let basis = [self.basis as u8];
        let mut sections: Vec<&[u8]> =
            reference.iter().map(|section| &section[..]).chain([newick.as_bytes(), &basis]).collect();
        let coefficients: Vec<Coefficients> =
            self.aligned.iter().flat_map(|aligned| &aligned.calibrations).map(|each| each.coefficients).collect();
        if let Some(AlignedReferences { columns: Columns { of_position, .. }, likelihood, .. }) = &self.aligned {
            let Reconstruction { model, columns, bases, consensus } = &likelihood.reconstruction;
            sections.extend([
                bytes_of(model),
                cast_slice(of_position),
                cast_slice(columns),
                cast_slice(bases),
                consensus,
                cast_slice(&coefficients),
            ]);
        }
        store::write(out, &KIND, &sections)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut stored = Stored::open(path, &KIND)?;
        let packed = Reference::load(&mut stored)?;
        let tree = newick::parse("the saved tree", &stored.lines()?.join("\n"))?;
        let basis = *BASES.get(stored.fixed::<u8, 1>()?[0] as usize).ok_or_else(|| stored.damaged())?;
        if matches!(basis, Basis::Distances | Basis::Nearest) {
            return Self::assemble(tree, basis, packed, None);
        }
        let [model] = stored.fixed()?;
        let of_position = stored.array()?.to_vec();
        let reconstruction = Reconstruction {
            model,
            columns: stored.array()?.to_vec(),
            bases: stored.array()?,
            consensus: stored.array()?.to_vec(),
        };
        let columns = Columns { of_position, width: reconstruction.columns.len() };
        // Version 1 has no calibration, but all that is needed to learn one.
        let coefficients = (stored.version() > 1).then(|| stored.fixed()).transpose()?;
        let rows = columns.rows(&packed, &match_tips(&tree, &packed)?);
        let aligned = AlignedReferences::new(&tree, columns, &rows, reconstruction, coefficients)?;
        Self::assemble(tree, basis, packed, Some(aligned))
    }
}

/// The node of each genome. Every tip must have a genome, and every genome a tip.
fn match_tips(tree: &Tree, reference: &Reference) -> Result<Vec<usize>> {
    let mut unmatched: FxHashMap<&str, usize> = tree.tips().map(|tip| (&tree.nodes[tip].name[..], tip)).collect();
    let tips: Vec<Option<usize>> = reference.genomes.iter().map(|genome| unmatched.remove(&genome.name[..])).collect();
    let extra =
        reference.genomes.iter().zip(&tips).filter(|(_, tip)| tip.is_none()).map(|(genome, _)| &genome.name[..]);
    let lacking = tree.tips().map(|tip| &tree.nodes[tip].name[..]).filter(|name| unmatched.contains_key(name));
    let list = |what: &str, names: Vec<&str>| {
        let more = if names.len() > 10 { ", ..." } else { "" };
        (!names.is_empty()).then(|| {
            format!("{} {what}: {}{more}", with_commas(names.len() as u64), names[..names.len().min(10)].join(", "))
        })
    };
    let faults: Vec<String> =
        [list("tip(s) have no sequence", lacking.collect()), list("sequence(s) are not in the tree", extra.collect())]
            .into_iter()
            .flatten()
            .collect();
    if faults.is_empty() {
        Ok(tips.into_iter().flatten().collect())
    } else {
        Err(Error::in_file("the tree and the references", faults.join("; ")))
    }
}
