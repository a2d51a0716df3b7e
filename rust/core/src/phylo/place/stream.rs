//! Places streams of queries on all threads, and writes the results as they come.

use std::collections::BTreeMap;
use std::io::Write;

use rustc_hash::FxHashMap;

use super::backbone::Backbone;
use super::columns::{GAP, write_aligned};
use super::graft::with_grafts;
use super::jplace;
use super::lengths::AlignedBase;
use super::mass::TreeMass;
use super::naming::QueryNamer;
use super::placement::{Geometry, Place, Placement, TaxonKey};
use super::placer::Placer;
use super::query::{QueryAligner, QueryData};
use super::table_row::{TABLE_HEADER, TableRow};
use crate::Result;
use crate::align::{Fragments, fragment_name};
use crate::index::Seeded;
use crate::io::Batch;
use crate::parallel::{advance, in_order};
use crate::pmer::SpacedSeeds;
use crate::taxonomy::Taxonomy;
use crate::tree::Tree;

/// Each thread remembers the placements of about this many bytes of queries, at so many more for each.
const CACHE_SIZE: usize = 48 << 20;
const CACHE_ENTRY_SIZE: usize = 500;

/// Reads or pairs to place one by one or, given a name, together as one query.
pub struct QuerySet {
    pub sample: Option<String>,
    pub fragments: Fragments,
}

pub struct Outputs<W> {
    pub jplace: Option<W>,
    pub table: Option<W>,
    /// The names of the queries that do not belong.
    pub unplaced: Option<W>,
    /// The references and then the placed queries, as aligned FASTA.
    pub alignment: Option<W>,
    /// Whether to return the rows of the table and the names of the unplaced.
    pub hold: bool,
    /// Whether to build the tree with the queries on it, which takes memory for each.
    pub graft: bool,
    pub invocation: String,
}

impl<W> Default for Outputs<W> {
    fn default() -> Self {
        Self {
            jplace: None,
            table: None,
            unplaced: None,
            alignment: None,
            hold: false,
            graft: false,
            invocation: String::new(),
        }
    }
}

#[derive(Default)]
pub struct Placed {
    pub queries: u64,
    pub placed: u64,
    /// All that follows counts each query as often as its name says.
    pub unplaced_count: u64,
    /// Each query is shared among its places by their probabilities.
    pub mass: TreeMass,
    /// By the taxon that queries were given, if any.
    pub by_taxon: BTreeMap<Option<TaxonKey>, u64>,
    pub by_central_edge: BTreeMap<usize, u64>,
    pub grafted: Option<Tree>,
    pub rows: Vec<TableRow>,
    pub unplaced: Vec<String>,
    pub notes: Vec<String>,
}

/// What a batch adds to each output.
#[derive(Default)]
struct BatchOutput {
    jplace: Vec<u8>,
    table: Vec<u8>,
    rows: Vec<TableRow>,
    unplaced: Vec<String>,
    unplaced_count: u64,
    /// For each placed query, its count, its taxon and its central edge.
    placed: Vec<(u64, Option<TaxonKey>, usize)>,
    /// Each with its mass.
    places: Vec<(Place, f64)>,
    aligned: Vec<(String, Vec<AlignedBase>)>,
    grafts: Vec<(String, Place)>,
}

/// Which parts of a `BatchOutput` are wanted.
#[derive(Clone, Copy)]
struct WantedOutputs {
    jplace: bool,
    table: bool,
    rows: bool,
    alignment: bool,
    grafts: bool,
}

/// A query's placement, with its bases if the alignment is written.
struct PlacedQuery {
    placement: Placement,
    bases: Vec<AlignedBase>,
}

/// What all threads and all sets of queries share.
pub struct PlacementRun<'a> {
    backbone: &'a Backbone,
    geometry: Geometry<'a>,
    spaced: Option<&'a Seeded<SpacedSeeds>>,
    namer: Option<QueryNamer<'a>>,
}

impl<'a> PlacementRun<'a> {
    /// `taxonomy` has a lineage for each of the backbone's genomes.
    pub fn new(backbone: &'a Backbone, taxonomy: Option<Taxonomy>) -> Result<Self> {
        let spaced = backbone.spaced()?;
        let namer = taxonomy.map(|taxonomy| QueryNamer::new(backbone, spaced, taxonomy));
        Ok(Self { backbone, geometry: Geometry::new(&backbone.tree), spaced, namer })
    }

    pub fn place<W: Write + Send>(
        &self,
        sets: impl Iterator<Item = Result<QuerySet>>,
        mut outputs: Outputs<W>,
    ) -> Result<Placed> {
        let tree = &self.backbone.tree;
        let wanted = WantedOutputs {
            jplace: outputs.jplace.is_some(),
            table: outputs.table.is_some(),
            rows: outputs.hold,
            alignment: outputs.alignment.is_some(),
            grafts: outputs.graft,
        };
        if let Some(out) = &mut outputs.alignment {
            self.backbone.write_alignment(out)?;
        }
        if let Some(out) = &mut outputs.jplace {
            out.write_all(&jplace::header(tree, &outputs.invocation, self.is_calibrated())?)?;
        }
        emit(&mut outputs.table, TABLE_HEADER.as_bytes())?;
        let mut total = Placed { mass: TreeMass::new(tree.root()), ..Placed::default() };
        let mut grafts = Vec::new();
        for set in sets {
            let QuerySet { sample, mut fragments } = set?;
            let mut write = |done: &mut BatchOutput| {
                grafts.append(&mut done.grafts);
                self.write_batch(std::mem::take(done), &mut outputs, &mut total)
            };
            match sample {
                Some(name) => write(&mut self.place_together(&name, &mut fragments, wanted)?)?,
                None => self.place_each(&mut fragments, wanted, write)?,
            }
            total.notes.extend(fragments.notes());
        }
        emit(&mut outputs.jplace, jplace::FOOTER)?;
        Ok(Placed { grafted: outputs.graft.then(|| with_grafts(tree, grafts)), ..total })
    }

    fn is_calibrated(&self) -> bool {
        self.backbone.aligned.is_some()
    }

    fn width(&self) -> usize {
        self.backbone.aligned.as_ref().map_or(0, |aligned| aligned.columns.width)
    }

    fn write_batch<W: Write>(&self, mut done: BatchOutput, outputs: &mut Outputs<W>, total: &mut Placed) -> Result<()> {
        let is_first = total.placed == 0 && !done.jplace.is_empty();
        emit(&mut outputs.jplace, &done.jplace[is_first as usize..])?;
        emit(&mut outputs.table, &done.table)?;
        emit(&mut outputs.unplaced, done.unplaced.iter().flat_map(|name| [name, "\n"]).collect::<String>().as_bytes())?;
        for (name, bases) in &done.aligned {
            let mut row = vec![GAP; self.width()];
            bases.iter().for_each(|seen| row[seen.column as usize] = seen.base);
            let mut record = Vec::new();
            write_aligned(&mut record, name, &row);
            emit(&mut outputs.alignment, &record)?;
        }
        total.queries += (done.placed.len() + done.unplaced.len()) as u64;
        total.placed += done.placed.len() as u64;
        total.unplaced_count = total.unplaced_count.saturating_add(done.unplaced_count);
        for (count, taxon, central_edge) in done.placed {
            for sum in
                [total.by_taxon.entry(taxon).or_default(), total.by_central_edge.entry(central_edge).or_default()]
            {
                *sum = sum.saturating_add(count);
            }
        }
        for (Place { edge, distal, .. }, mass) in done.places {
            let length = self.backbone.tree.nodes[edge].length.filter(|&length| length > 0.0);
            total.mass.add(edge, length.map_or(0.0, |length| distal / length), mass);
        }
        if outputs.hold {
            total.rows.append(&mut done.rows);
            total.unplaced.append(&mut done.unplaced);
        }
        Ok(())
    }

    fn place_each(
        &self,
        fragments: &mut Fragments,
        wanted: WantedOutputs,
        write: impl FnMut(&mut BatchOutput) -> Result<()> + Send,
    ) -> Result<()> {
        let mates = 1 + fragments.are_paired() as usize;
        let worker = || {
            let mut aligner = QueryAligner::new(self.backbone, self.spaced);
            let mut placer = Placer::new(self.backbone, &self.geometry, self.namer.as_ref());
            let mut query = QueryData::default();
            let mut cache = FxHashMap::<Vec<u8>, Option<PlacedQuery>>::default();
            let mut cached = 0;
            let mut key = Vec::new();
            move |batch: &mut Batch, done: &mut BatchOutput| {
                for first in (0..batch.len()).step_by(mates) {
                    let reads = || (first..first + mates).map(|read| batch.get(read).letters);
                    key.clear();
                    reads().for_each(|letters| key.extend(letters.iter().chain(b" ")));
                    if !cache.contains_key(&key) {
                        if cached > CACHE_SIZE {
                            cache.clear();
                            cached = 0;
                        }
                        query.clear();
                        reads().for_each(|letters| aligner.add(letters, &mut query));
                        let placed = PlacedQuery::new(&mut placer, &mut query, wanted);
                        cached +=
                            key.len() + CACHE_ENTRY_SIZE + placed.as_ref().map_or(0, |it| size_of_val(&it.bases[..]));
                        cache.insert(key.clone(), placed);
                    }
                    let name = if mates > 1 { fragment_name(batch.get(first).name) } else { batch.get(first).name };
                    self.record(&String::from_utf8_lossy(name), cache[&key].as_ref(), wanted, done)?;
                }
                advance(batch.len());
                Ok(())
            }
        };
        in_order(|batch| fragments.fill(batch), worker, write)
    }

    /// The query's base in a column is the one that most of its reads have.
    fn place_together(&self, name: &str, fragments: &mut Fragments, wanted: WantedOutputs) -> Result<BatchOutput> {
        let worker = || {
            let mut aligner = QueryAligner::new(self.backbone, self.spaced);
            move |batch: &mut Batch, query: &mut QueryData| {
                query.clear();
                batch.iter().for_each(|read| aligner.add(read.letters, query));
                advance(batch.len());
                Ok(())
            }
        };
        let mut whole = QueryData::default();
        let mut votes = vec![[0u32; 4]; self.width()];
        let count_votes = |query: &mut QueryData| {
            query.bases_by_column.iter().for_each(|seen| votes[seen.column as usize][seen.base as usize] += 1);
            whole.lrds.absorb(&query.lrds);
            Ok(())
        };
        in_order(|batch| fragments.fill(batch), worker, count_votes)?;
        let majority = |(column, votes): (u32, &[u32; 4])| {
            (0..4)
                .find(|&base| 2 * votes[base as usize] as u64 > votes.iter().map(|&n| n as u64).sum())
                .map(|base| AlignedBase { column, base })
        };
        whole.bases_by_column.extend((0..).zip(&votes).filter_map(majority));
        let mut placer = Placer::new(self.backbone, &self.geometry, self.namer.as_ref());
        let mut done = BatchOutput::default();
        self.record(name, PlacedQuery::new(&mut placer, &mut whole, wanted).as_ref(), wanted, &mut done)?;
        Ok(done)
    }

    fn record(
        &self,
        name: &str,
        placed: Option<&PlacedQuery>,
        wanted: WantedOutputs,
        done: &mut BatchOutput,
    ) -> Result<()> {
        // As VSEARCH and USEARCH write the abundance of a dereplicated sequence.
        let count = name.split(';').find_map(|field| field.strip_prefix("size=")?.parse().ok()).unwrap_or(1);
        let Some(PlacedQuery { placement, bases }) = placed else {
            done.unplaced.push(name.into());
            done.unplaced_count = done.unplaced_count.saturating_add(count);
            return Ok(());
        };
        done.placed.push((count, placement.name.taxon, placement.central));
        let listed: f64 = placement.places.iter().map(|place| place.probability).sum();
        done.places.extend(placement.places.iter().map(|&place| (place, count as f64 * place.probability / listed)));
        if wanted.jplace {
            jplace::write_placement(&mut done.jplace, name, count, placement, self.is_calibrated())?;
        }
        let row = || TableRow::new(name, count, placement, self.backbone, self.namer.as_ref());
        if wanted.table {
            row().write(&mut done.table)?;
        }
        done.rows.extend(wanted.rows.then(row));
        done.aligned.extend(wanted.alignment.then(|| (name.into(), bases.clone())));
        done.grafts.extend(wanted.grafts.then(|| (name.into(), placement.places[0])));
        Ok(())
    }
}

impl PlacedQuery {
    fn new(placer: &mut Placer, query: &mut QueryData, wanted: WantedOutputs) -> Option<Self> {
        let placement = placer.place(query)?;
        Some(Self { placement, bases: if wanted.alignment { query.bases_by_column.clone() } else { Vec::new() } })
    }
}

fn emit(out: &mut Option<impl Write>, bytes: &[u8]) -> std::io::Result<()> {
    out.as_mut().map_or(Ok(()), |out| out.write_all(bytes))
}
