//! A reference tree with its sequences, prepared for placement. It can be saved.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice};
use rustc_hash::FxHashMap;

use super::columns::{Columns, is_alignment};
use super::least_squares::rescaled;
use super::likelihood::{Likelihood, Reconstruction};
use super::site_patterns::SitePatterns;
use crate::align::{Aligner, Options};
use crate::error::with_commas;
use crate::index::{Index, Reference};
use crate::io::{Batch, Given, Reader};
use crate::seq::Alphabet;
use crate::store::{self, Kind, Stored};
use crate::tree::{Tree, newick};
use crate::{Error, Result};

const KIND: Kind = Kind { tag: b"PLACE\0\0\0", version: 1, description: "a prepared reference for placement" };
/// Likelihood takes 44 bytes for each node and column. These are the most for a given alignment (11 GB), and
/// for one of our own, beyond which distances are used.
const MOST_CELLS: usize = 250_000_000;
const MOST_OWN_CELLS: usize = 60_000_000;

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

pub struct Backbone {
    /// With lengths in substitutions per site, unless the basis is `Nearest`.
    pub tree: Tree,
    pub basis: Basis,
    pub aligner: Aligner,
    /// The node of each genome.
    pub tips: Vec<usize>,
    /// Both are there, or neither.
    pub columns: Option<Columns>,
    pub likelihood: Option<Likelihood>,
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
        let fit = |columns: &Columns| {
            let reconstruction = Reconstruction::fit(&mut tree, &SitePatterns::new(&columns.rows(&packed, &tips)))?;
            Likelihood::new(&tree, reconstruction)
        };
        let likelihood = columns.as_ref().map(fit).transpose()?;
        let root = tree.root();
        tree.nodes[..root].iter_mut().for_each(|node| node.length = Some(node.length.unwrap_or(0.0).max(0.0)));
        let mut backbone = Self::assemble(tree, basis, packed, columns, likelihood)?;
        if basis == Basis::Distances {
            backbone.tree =
                newick::parse("the tree", &rescaled(&backbone.tree, &backbone.tips, &backbone.aligner)?.to_newick())?;
        }
        Ok(backbone)
    }

    fn assemble(
        tree: Tree,
        basis: Basis,
        packed: Reference,
        columns: Option<Columns>,
        likelihood: Option<Likelihood>,
    ) -> Result<Self> {
        let tips = match_tips(&tree, &packed)?;
        Ok(Self {
            tree,
            basis,
            aligner: Aligner::new(Arc::new(Index::build(packed)?), Options::default())?,
            tips,
            columns,
            likelihood,
        })
    }

    pub fn reference(&self) -> &Reference {
        &self.aligner.index.reference
    }

    /// The references as aligned FASTA.
    pub fn write_alignment(&self, out: &mut impl Write) -> Result<()> {
        let columns = self.columns.as_ref().ok_or_else(|| {
            Error::Usage("there is no alignment to write, since these references are compared by LRD".into())
        })?;
        columns.write(self.reference(), out)
    }

    /// Seed tables and score tables are quick to rebuild, and are not stored.
    pub fn save(&self, out: impl Write) -> Result<()> {
        let reference = self.reference().sections();
        let newick = self.tree.to_newick();
        let basis = [self.basis as u8];
        let mut sections: Vec<&[u8]> =
            reference.iter().map(|section| &section[..]).chain([newick.as_bytes(), &basis]).collect();
        if let (Some(Columns { of_position, .. }), Some(likelihood)) = (&self.columns, &self.likelihood) {
            let Reconstruction { model, columns, bases, consensus } = &likelihood.reconstruction;
            sections.extend([
                bytes_of(model),
                cast_slice(of_position),
                cast_slice(columns),
                cast_slice(bases),
                consensus,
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
            return Self::assemble(tree, basis, packed, None, None);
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
        let likelihood = Likelihood::new(&tree, reconstruction)?;
        Self::assemble(tree, basis, packed, Some(columns), Some(likelihood))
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
