//! Places streams of queries on all threads, and writes the results as they come.

use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::backbone::Backbone;
use super::jplace;
use super::lengths::AlignedBase;
use super::placement::{Geometry, Place, Placement, Ranks};
use super::placer::{Placer, QueryData};
use super::table_row::{TABLE_HEADER, TableRow};
use crate::Result;
use crate::align::{Fragments, fragment_name};
use crate::index::Seeded;
use crate::io::Batch;
use crate::parallel::{advance, in_order};
use crate::pmer::SpacedSeeds;
use crate::tree::Tree;

/// Each thread remembers the placements of about this many bytes of queries.
const CACHE_SIZE: usize = 48 << 20;
/// Larger references get no spaced seeds, whose table takes 16 bytes a base.
const MOST_SPACED_BASES: u64 = 100_000_000;

/// Reads or pairs to place one by one or, given a name, together as one sample.
pub struct QuerySet {
    pub sample: Option<String>,
    pub fragments: Fragments,
}

pub struct Outputs<W> {
    pub jplace: Option<W>,
    pub table: Option<W>,
    /// The names of the queries that do not belong.
    pub unplaced: Option<W>,
    /// Whether to return the rows of the table and the names of the unplaced.
    pub hold: bool,
    /// Whether to build the tree with the queries on it, which takes memory for each.
    pub graft: bool,
    pub ranks: Option<Ranks>,
    pub invocation: String,
}

#[derive(Default)]
pub struct Placed {
    pub queries: u64,
    pub placed: u64,
    /// For each edge, its weights times their queries' counts.
    pub mass: Vec<f64>,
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
    queries: u64,
    placed: u64,
    mass: Vec<(usize, f64)>,
    grafts: Vec<(String, Place)>,
}

/// What all threads share.
#[derive(Clone, Copy)]
struct SharedState<'a> {
    backbone: &'a Backbone,
    geometry: &'a Geometry<'a>,
    spaced: Option<&'a Seeded<SpacedSeeds>>,
    ranks: Option<&'a Ranks>,
    tabulate: bool,
    hold: bool,
    graft: bool,
}

pub fn place_stream<W: Write + Send>(
    backbone: &Backbone,
    sets: impl Iterator<Item = Result<QuerySet>>,
    outputs: Outputs<W>,
) -> Result<Placed> {
    let Outputs { mut jplace, mut table, mut unplaced, hold, graft, ranks, invocation } = outputs;
    let geometry = Geometry::new(&backbone.tree, &backbone.tips, ranks.as_ref());
    let spaced =
        (backbone.reference().bases() <= MOST_SPACED_BASES).then(|| backbone.aligner.index.spaced()).transpose()?;
    let shared = SharedState {
        backbone,
        geometry: &geometry,
        spaced,
        ranks: ranks.as_ref(),
        tabulate: table.is_some(),
        hold,
        graft,
    };
    let emit = |out: &mut Option<W>, bytes: &[u8]| out.as_mut().map_or(Ok(()), |out| out.write_all(bytes));
    emit(&mut jplace, &jplace::header(&backbone.tree, &invocation)?)?;
    emit(&mut table, TABLE_HEADER.as_bytes())?;
    let mut total = Placed { mass: vec![0.0; backbone.tree.root()], ..Placed::default() };
    let mut grafts = Vec::new();
    let mut notes = Vec::new();
    let mut write = |done: &mut BatchOutput| {
        emit(&mut jplace, &done.jplace[(total.placed == 0 && done.placed > 0) as usize..])?;
        emit(&mut table, &done.table)?;
        emit(&mut unplaced, done.unplaced.iter().flat_map(|name| [name, "\n"]).collect::<String>().as_bytes())?;
        if hold {
            total.rows.append(&mut done.rows);
            total.unplaced.append(&mut done.unplaced);
        }
        total.queries += done.queries;
        total.placed += done.placed;
        done.mass.iter().for_each(|&(edge, mass)| total.mass[edge] += mass);
        grafts.append(&mut done.grafts);
        *done = BatchOutput::default();
        Ok(())
    };
    for set in sets {
        let QuerySet { sample, mut fragments } = set?;
        match sample {
            Some(name) => write(&mut shared.place_together(&name, &mut fragments)?)?,
            None => shared.place_each(&mut fragments, &mut write)?,
        }
        notes.extend(fragments.notes());
    }
    emit(&mut jplace, jplace::FOOTER)?;
    Ok(Placed { grafted: graft.then(|| with_grafts(&backbone.tree, grafts)), notes, ..total })
}

impl SharedState<'_> {
    fn place_each(
        self,
        fragments: &mut Fragments,
        write: impl FnMut(&mut BatchOutput) -> Result<()> + Send,
    ) -> Result<()> {
        let mates = 1 + fragments.are_paired() as usize;
        let worker = || {
            let mut placer = Placer::new(self.backbone, self.geometry, self.spaced);
            let mut query = QueryData::default();
            let mut cache = FxHashMap::<Vec<u8>, Option<Placement>>::default();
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
                        reads().for_each(|letters| placer.observe(letters, &mut query));
                        cached += key.len() + 400;
                        cache.insert(key.clone(), placer.place(&mut query));
                    }
                    let name = if mates > 1 { fragment_name(batch.get(first).name) } else { batch.get(first).name };
                    self.record(&String::from_utf8_lossy(name), cache[&key].as_ref(), done)?;
                }
                advance(batch.len());
                Ok(())
            }
        };
        in_order(|batch| fragments.fill(batch), worker, write)
    }

    /// The sample's base in a column is the one that most of its reads have.
    fn place_together(self, name: &str, fragments: &mut Fragments) -> Result<BatchOutput> {
        let placer = || Placer::new(self.backbone, self.geometry, self.spaced);
        let worker = || {
            let mut placer = placer();
            move |batch: &mut Batch, query: &mut QueryData| {
                query.clear();
                batch.iter().for_each(|read| placer.observe(read.letters, query));
                advance(batch.len());
                Ok(())
            }
        };
        let mut whole = QueryData::default();
        let mut votes = vec![[0u32; 4]; self.backbone.columns.as_ref().map_or(0, |columns| columns.width)];
        in_order(
            |batch| fragments.fill(batch),
            worker,
            |query| {
                query.bases_by_column.iter().for_each(|seen| votes[seen.column as usize][seen.base as usize] += 1);
                whole.lrds.absorb(&query.lrds);
                Ok(())
            },
        )?;
        let majority = |(column, votes): (u32, &[u32; 4])| {
            (0..4)
                .find(|&base| 2 * votes[base as usize] as u64 > votes.iter().map(|&n| n as u64).sum())
                .map(|base| AlignedBase { column, base })
        };
        whole.bases_by_column.extend((0..).zip(&votes).filter_map(majority));
        let mut done = BatchOutput::default();
        self.record(name, placer().place(&mut whole).as_ref(), &mut done)?;
        Ok(done)
    }

    fn record(self, name: &str, placement: Option<&Placement>, done: &mut BatchOutput) -> Result<()> {
        done.queries += 1;
        let Some(placement) = placement else {
            done.unplaced.push(name.into());
            return Ok(());
        };
        // As VSEARCH and USEARCH write the abundance of a dereplicated sequence.
        let count = name.split(';').find_map(|field| field.strip_prefix("size=")?.parse().ok()).unwrap_or(1);
        done.placed += 1;
        done.mass.extend(placement.places.iter().map(|place| (place.edge, place.weight * count as f64)));
        jplace::write_placement(&mut done.jplace, name, count, placement)?;
        let row = || TableRow::new(name, count, placement, &self.backbone.tree, self.ranks);
        if self.tabulate {
            row().write(&mut done.table)?;
        }
        done.rows.extend(self.hold.then(row));
        done.grafts.extend(self.graft.then(|| (name.into(), placement.places[0])));
        Ok(())
    }
}

/// Each query hangs from its best place. A name that the tree has already gets a number.
fn with_grafts(tree: &Tree, mut grafts: Vec<(String, Place)>) -> Tree {
    grafts.sort_by(|(_, a), (_, b)| a.edge.cmp(&b.edge).then(a.distal.total_cmp(&b.distal)));
    let mut names: Vec<String> = tree.nodes.iter().map(|node| node.name.clone()).collect();
    let mut taken: FxHashSet<String> = tree.tips().map(|tip| names[tip].clone()).collect();
    let mut edges = Vec::new();
    let mut grafts = grafts.into_iter().peekable();
    let mut copies = FxHashMap::<String, usize>::default();
    for (node, parent, length) in tree.edges() {
        let mut below = node;
        let mut height = 0.0;
        while let Some((name, place)) = grafts.next_if(|(_, place)| place.edge == node) {
            // Queries at one point share a node, so that a deep sample does not become a ladder.
            if below == node || place.distal > height {
                edges.push((below, names.len(), place.distal - height));
                below = names.len();
                height = place.distal;
                names.push(String::new());
            }
            let mut unique = name.clone();
            while !taken.insert(unique.clone()) {
                unique = format!("{name}_{}", *copies.entry(name.clone()).and_modify(|copy| *copy += 1).or_insert(2));
            }
            edges.push((names.len(), below, place.pendant));
            names.push(unique);
        }
        edges.push((below, parent, length - height));
    }
    Tree::from_edges(&names, &edges, tree.root())
}
