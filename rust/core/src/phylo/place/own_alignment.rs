//! Aligns the references to each other, along their tree.
//!
//! Columns are classes of homologous bases, so genomes may be rotated, reversed or in contigs. Each reference,
//! longest first, is aligned to its nearest relatives among those before it and takes their columns. What none of
//! them has gets new columns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::columns::{Columns, each_aligned_pair};
use crate::Result;
use crate::align::{Aligner, Alignment, Candidate, Extender, Mode, Options, Scoring};
use crate::index::{Index, Reference};
use crate::io::{Given, Reader};
use crate::parallel::checkpoint;
use crate::seq::Alphabet;
use crate::tree::Tree;

/// Each reference is aligned to this many relatives, since the nearest may lack parts of it.
const RELATIVES: usize = 3;
/// The search for relatives gives up after this many nodes, so that its time does not grow with the tree.
const MOST_NODES_SEARCHED: usize = 2000;
/// A gene that lies end to end on a relative with this share of a perfect score, about 5% divergence, needs no seeds.
const CLOSE_SCORE: f64 = 0.9;

impl Columns {
    /// `tips` has the node of each genome.
    pub fn by_aligning(reference: &Reference, tree: &Tree, tips: &[usize]) -> Result<Self> {
        let order = longest_first(reference);
        let mut turn_of_node = vec![usize::MAX; tree.nodes.len()];
        order.iter().enumerate().for_each(|(turn, &genome)| turn_of_node[tips[genome]] = turn);
        let with_relatives = |(turn, &genome): (usize, &usize)| {
            let mut turns = nearest_earlier(tree, tips[genome], &turn_of_node, turn.min(RELATIVES));
            // Near relatives may all be partial, and the longest is not.
            turns.extend((turn > 0 && !turns.contains(&0)).then_some(0));
            (genome, turns.into_iter().map(|turn| order[turn]).collect())
        };
        Self::by_plan(reference, &order.par_iter().enumerate().map(with_relatives).collect::<Vec<_>>())
    }

    /// `plan` has each genome with its relatives, nearest first. They must come before it.
    pub fn by_plan(reference: &Reference, plan: &[(usize, Vec<usize>)]) -> Result<Self> {
        let align = |extender: &mut Extender, (genome, relatives): &(usize, Vec<usize>)| {
            checkpoint()?;
            match relatives.first().and_then(|&nearest| align_end_to_end(extender, reference, *genome, nearest)) {
                Some(hit) => Ok(vec![vec![hit]]),
                None => align_by_seeds(reference, *genome, relatives),
            }
        };
        let alignments: Vec<Vec<Vec<Alignment>>> =
            plan.par_iter().map_init(Extender::default, align).collect::<Result<_>>()?;

        let mut columns = Self { of_position: vec![u32::MAX; reference.positions().end], width: 0 };
        for ((genome, _), alignments) in plan.iter().zip(alignments) {
            for (contig, hits) in reference.contigs[reference.genomes[*genome].contigs.clone()].iter().zip(alignments) {
                for hit in &hits {
                    each_aligned_pair(hit, contig.len, |ours, theirs| {
                        let column = columns.of_position[reference.contigs[hit.contig].offset + theirs];
                        columns.of_position[contig.offset + ours] = column ^ hit.reverse as u32;
                    });
                }
                let own = &mut columns.of_position[contig.offset..][..contig.len];
                for slot in own.iter_mut().filter(|slot| **slot == u32::MAX) {
                    *slot = 2 * columns.width as u32;
                    columns.width += 1;
                }
            }
        }
        Ok(columns.in_order(reference))
    }

    /// The same columns, in the order and on the strand of the longest genome. A column that it lacks lies beside
    /// its neighbour in the longest genome that has it.
    pub fn in_order(&self, reference: &Reference) -> Self {
        let mut order = ColumnOrder::new(self.width);
        for contig in longest_first(reference).into_iter().flat_map(|genome| reference.genomes[genome].contigs.clone())
        {
            let contig = &reference.contigs[contig];
            let own = &self.of_position[contig.offset..][..contig.len];
            let Some(&first) = own.first() else { continue };
            let anchor = own.iter().position(|&column| order.has(column)).unwrap_or_else(|| {
                order.append(first);
                0
            });
            own[anchor..].windows(2).for_each(|pair| order.insert_after(pair[0], pair[1]));
            // Walking backwards is walking forwards on the other strand.
            own[..=anchor].windows(2).rev().for_each(|pair| order.insert_after(pair[1] ^ 1, pair[0] ^ 1));
        }
        let renumbered = order.renumbered();
        let of_position =
            self.of_position.iter().map(|&old| renumbered.get(old as usize / 2).map_or(old, |new| new ^ (old % 2)));
        Self { of_position: of_position.collect(), width: self.width }
    }
}

/// A doubly linked ring of columns, closed by one extra entry. Arguments are as in `Columns::of_position`.
struct ColumnOrder {
    /// For each column the next, and the one before.
    neighbours: Vec<[u32; 2]>,
    /// For each column in the ring, 1 if it is to be turned round.
    turned: Vec<Option<u8>>,
}

impl ColumnOrder {
    fn new(width: usize) -> Self {
        Self { neighbours: vec![[width as u32; 2]; width + 1], turned: vec![None; width] }
    }

    fn has(&self, column: u32) -> bool {
        self.turned[column as usize / 2].is_some()
    }

    fn append(&mut self, column: u32) {
        self.turned[column as usize / 2] = Some(column as u8 % 2);
        self.link(self.turned.len(), column as usize / 2, 1);
    }

    /// Puts `column` where a genome that has it right after `known` would have it, unless it has its place.
    fn insert_after(&mut self, known: u32, column: u32) {
        if let (Some(turned), false) = (self.turned[known as usize / 2], self.has(column)) {
            let backwards = turned ^ (known % 2) as u8;
            self.turned[column as usize / 2] = Some(backwards ^ (column % 2) as u8);
            self.link(known as usize / 2, column as usize / 2, backwards as usize);
        }
    }

    fn link(&mut self, old: usize, new: usize, side: usize) {
        let beyond = std::mem::replace(&mut self.neighbours[old][side], new as u32);
        self.neighbours[beyond as usize][1 - side] = new as u32;
        self.neighbours[new][side] = beyond;
        self.neighbours[new][1 - side] = old as u32;
    }

    /// For each column, twice its place, plus 1 if it is turned round.
    fn renumbered(&self) -> Vec<u32> {
        let mut renumbered = vec![0; self.turned.len()];
        let mut column = self.turned.len();
        for place in 0..self.turned.iter().flatten().count() as u32 {
            column = self.neighbours[column][0] as usize;
            renumbered[column] = 2 * place + self.turned[column].unwrap_or(0) as u32;
        }
        renumbered
    }
}

fn longest_first(reference: &Reference) -> Vec<usize> {
    let mut order: Vec<usize> = (0..reference.genomes.len()).collect();
    order.sort_by_key(|&genome| Reverse(reference.genomes[genome].len));
    order
}

/// The turns of the `count` tips nearest to `tip` whose turn comes before its own.
fn nearest_earlier(tree: &Tree, tip: usize, turns: &[usize], count: usize) -> Vec<usize> {
    // Distances are positive, so their bits sort as they do. The least step makes sense of a bare topology.
    let step = |node: usize| tree.nodes[node].length.unwrap_or(0.0).max(1e-9);
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut frontier = BinaryHeap::from([Reverse((0u64, tip))]);
    while let Some(Reverse((distance, node))) =
        frontier.pop().filter(|_| found.len() < count && seen.len() < MOST_NODES_SEARCHED)
    {
        seen.insert(node);
        found.extend((turns[node] < turns[tip]).then_some(turns[node]));
        let children = tree.nodes[node].children.iter().take(MOST_NODES_SEARCHED).map(|&child| (child, step(child)));
        let neighbours = children.chain(tree.nodes[node].parent.map(|parent| (parent, step(node))));
        frontier.extend(
            neighbours
                .filter(|(next, _)| !seen.contains(next))
                .map(|(next, length)| Reverse(((f64::from_bits(distance) + length).to_bits(), next))),
        );
    }
    found
}

/// For a gene that starts about where its close relative does.
fn align_end_to_end(
    extender: &mut Extender,
    reference: &Reference,
    genome: usize,
    relative: usize,
) -> Option<Alignment> {
    let [ours, theirs] = [genome, relative].map(|genome| &reference.genomes[genome].contigs);
    if ours.len() > 1 {
        return None;
    }
    let gene = reference.packed(ours.start);
    let place = Candidate { reverse: false, contig: theirs.start, start: 0 };
    let hit = extender.extend_prefix(&gene, &reference.view(theirs.start, false), place, &Scoring::DIVERGED)?;
    let perfect_score = Scoring::DIVERGED.matched as f64 * gene.len() as f64;
    (hit.query.len() == gene.len() && hit.score as f64 >= CLOSE_SCORE * perfect_score).then_some(hit)
}

/// For each contig of a genome, its alignments to the relatives.
fn align_by_seeds(reference: &Reference, genome: usize, relatives: &[usize]) -> Result<Vec<Vec<Alignment>>> {
    let contigs = reference.genomes[genome].contigs.clone();
    let targets: Vec<usize> =
        relatives.iter().flat_map(|&relative| reference.genomes[relative].contigs.clone()).collect();
    if targets.is_empty() {
        return Ok(vec![Vec::new(); contigs.len()]);
    }
    let records =
        targets.iter().map(|&contig| Given { name: contig.to_string(), letters: reference.letters(contig) }).collect();
    let index =
        Index::build(Reference::from_records(&mut Reader::from_memory("the references", records, Alphabet::Dna))?)?;
    let aligner = Aligner::new(Arc::new(index), Options::preset(Mode::Sensitive))?;
    let mut mapper = aligner.mapper()?;
    let align = |contig: usize| {
        let mut hits = Vec::new();
        mapper.map(&reference.letters(contig), &mut hits);
        hits.iter_mut().for_each(|hit| hit.contig = targets[hit.contig]);
        hits
    };
    Ok(contigs.map(align).collect())
}
