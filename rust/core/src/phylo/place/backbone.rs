//! A reference tree with its sequences, prepared for placement. It can be saved.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{bytes_of, cast_slice};
use rustc_hash::FxHashMap;

use super::columns::{Columns, is_alignment};
use super::lengths::{Emissions, nearest_step};
use super::model::Model;
use super::pruning::{Bases, Column, Pruning};
use super::tables::{PENDANTS, Tables};
use crate::align::{Aligner, Options};
use crate::error::with_commas;
use crate::index::{Index, Reference};
use crate::io::{Batch, Given, Reader};
use crate::seq::{Alphabet, UNKNOWN};
use crate::store::{self, Array, ArrayMut, Kind, Stored};
use crate::tree::{Tree, newick};
use crate::{Error, Result};

const KIND: Kind = Kind { tag: b"PLACE\0\0\0", version: 1, description: "a prepared reference for placement" };
/// Likelihood takes 44 bytes for each node and column. These are the most for a given alignment (11 GB), and
/// for one of our own, beyond which distances are used.
const MOST_CELLS: usize = 250_000_000;
const MOST_OWN_CELLS: usize = 60_000_000;
/// The pendant lengths of the tables, in mean terminal branch lengths.
const PENDANT_SCALES: [f64; PENDANTS] = [0.2, 1.0, 3.5];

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

/// Everything that likelihood needs.
pub struct Likelihood {
    pub model: Model,
    pub column_of: Array<u32>,
    pub columns: Vec<Column>,
    /// Node by node.
    bases: Array<Bases>,
    consensus: Vec<u8>,
    pub emissions: Emissions,
    pub tables: Tables,
    pub tree_log_likelihood: f64,
}

impl Likelihood {
    fn fit(tree: &mut Tree, reference: &Reference, tips: &[usize], columns: Columns) -> Result<Self> {
        let mut rows = vec![Vec::new(); tree.nodes.len()];
        tips.iter().enumerate().for_each(|(genome, &tip)| rows[tip] = columns.row(reference, genome));
        let mut counts = vec![[0u32; 5]; columns.width];
        rows.iter().for_each(|row| row.iter().zip(&mut counts).for_each(|(&code, counts)| counts[code as usize] += 1));
        let consensus = counts
            .iter()
            .map(|counts| (0..=UNKNOWN).max_by_key(|&code| counts[code as usize]).unwrap_or(UNKNOWN))
            .collect();
        let model = Model::fit(tree, &rows)?;
        // Saving rounds the lengths, and a saved reference must place as this one does.
        *tree = newick::parse("the tree", &tree.to_newick())?;
        let (bases, rates) = Pruning::new(tree, &rows, &model).ancestors()?;
        Self::new(tree, model, ArrayMut::copy_of(&columns.of_position)?.freeze()?, rates, bases.freeze()?, consensus)
    }

    fn new(
        tree: &Tree,
        model: Model,
        column_of: Array<u32>,
        columns: Vec<Column>,
        bases: Array<Bases>,
        consensus: Vec<u8>,
    ) -> Result<Self> {
        let terminal = tree.tips().filter_map(|tip| tree.nodes[tip].length).sum::<f64>() / tree.tips().count() as f64;
        let emissions = Emissions::new(&model, &columns);
        let steps = PENDANT_SCALES.map(|scale| nearest_step(scale * terminal.clamp(0.002, 0.1)));
        let tables = Tables::new(tree, &bases, consensus.clone(), &emissions, steps)?;
        let tree_log_likelihood = columns.iter().map(|column| column.log_likelihood as f64).sum();
        Ok(Self { model, column_of, columns, bases, consensus, emissions, tables, tree_log_likelihood })
    }

    pub fn bases_of(&self, node: usize) -> &[Bases] {
        &self.bases[node * self.columns.len()..][..self.columns.len()]
    }
}

pub struct Backbone {
    /// With lengths in substitutions per site, unless the basis is `Nearest`.
    pub tree: Tree,
    pub basis: Basis,
    pub aligner: Aligner,
    /// The node of each genome.
    pub tips: Vec<usize>,
    pub likelihood: Option<Likelihood>,
}

impl Backbone {
    pub fn prepare(mut tree: Tree, References { packed, alignment }: References, nearest: bool) -> Result<Self> {
        let (tips, nodes) = (match_tips(&tree, &packed)?, tree.nodes.len());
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
            (None, _) => {
                if nearest {
                    Basis::Nearest
                } else {
                    Basis::Distances
                }
            }
        };
        let likelihood = columns.map(|columns| Likelihood::fit(&mut tree, &packed, &tips, columns)).transpose()?;
        let root = tree.root();
        tree.nodes[..root].iter_mut().for_each(|node| node.length = Some(node.length.unwrap_or(0.0).max(0.0)));
        let mut backbone = Self::assemble(tree, basis, packed, likelihood)?;
        if basis == Basis::Distances {
            backbone.tree = newick::parse("the tree", &super::squares::rescaled(&backbone)?.to_newick())?;
        }
        Ok(backbone)
    }

    fn assemble(tree: Tree, basis: Basis, packed: Reference, likelihood: Option<Likelihood>) -> Result<Self> {
        let tips = match_tips(&tree, &packed)?;
        Ok(Self {
            tree,
            basis,
            aligner: Aligner::new(Arc::new(Index::build(packed)?), Options::default())?,
            tips,
            likelihood,
        })
    }

    pub fn reference(&self) -> &Reference {
        &self.aligner.index.reference
    }

    /// Seed tables and score tables are quick to rebuild, and are not stored.
    pub fn save(&self, out: impl Write) -> Result<()> {
        let (reference, newick, basis) = (self.reference().sections(), self.tree.to_newick(), [self.basis as u8]);
        let mut sections: Vec<&[u8]> =
            reference.iter().map(|section| &section[..]).chain([newick.as_bytes(), &basis]).collect();
        if let Some(Likelihood { model, column_of, columns, bases, consensus, .. }) = &self.likelihood {
            sections.extend([
                bytes_of(model),
                cast_slice(column_of),
                cast_slice(columns),
                cast_slice(bases),
                consensus,
            ]);
        }
        store::write(out, &KIND, &sections)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut stored = Stored::open(path, &KIND)?;
        let (packed, tree) =
            (Reference::load(&mut stored)?, newick::parse("the saved tree", &stored.lines()?.join("\n"))?);
        let basis = *BASES.get(stored.fixed::<u8, 1>()?[0] as usize).ok_or_else(|| stored.damaged())?;
        let mut likelihood = None;
        if matches!(basis, Basis::GivenAlignment | Basis::OwnAlignment) {
            let ([model], column_of, columns) = (stored.fixed()?, stored.array()?, stored.array()?.to_vec());
            likelihood =
                Some(Likelihood::new(&tree, model, column_of, columns, stored.array()?, stored.array()?.to_vec())?);
        }
        Self::assemble(tree, basis, packed, likelihood)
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
