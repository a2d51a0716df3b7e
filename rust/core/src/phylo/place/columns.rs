//! The column of each reference base: as a given alignment has it, or by aligning the references ourselves.
//!
//! Our columns are classes of homologous bases and need not keep any order, so genomes may be rotated,
//! reversed or in contigs. Each reference, longest first, is aligned to its nearest relatives among those
//! before it and takes their columns. What none of them has gets new columns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::Result;
use crate::align::{Aligner, Alignment, Mode, Op, Options};
use crate::index::{Index, Reference};
use crate::io::{Batch, Given, Reader};
use crate::seq::{Alphabet, UNKNOWN};
use crate::tree::Tree;

const RELATIVES: usize = 3;

/// For each position of the reference's planes: twice its column, plus 1 if the column runs the other way.
pub struct Columns {
    pub of_position: Vec<u32>,
    pub width: usize,
}

/// Whether records are an alignment. Without any gap, equal lengths could be chance, so they must also agree.
pub fn is_alignment(records: &Batch) -> bool {
    let first = records.get(0).letters;
    let agrees = |other: &[u8]| {
        let same = |(ours, theirs): (&[u8], &[u8])| {
            ours.iter().zip(theirs).filter(|(a, b)| a == b || **a == b'N' || **b == b'N').count() * 2 >= ours.len()
        };
        first.chunks(first.len().div_ceil(8)).zip(other.chunks(first.len().div_ceil(8))).all(same)
    };
    records.iter().all(|record| record.letters.len() == first.len())
        && (records.iter().any(|record| record.letters.contains(&b'-'))
            || records.iter().all(|record| agrees(record.letters)))
}

/// Calls `visit(position in the read, position on the contig)` for each pair of bases that face each other.
pub fn each_aligned_pair(hit: &Alignment, read_len: usize, mut visit: impl FnMut(usize, usize)) {
    for (step, query, target) in hit.steps().filter(|(step, ..)| step.op == Op::Match) {
        for offset in 0..step.len as usize {
            visit(if hit.reverse { read_len - 1 - query - offset } else { query + offset }, target as usize + offset);
        }
    }
}

impl Columns {
    /// `reference` holds the same records without their gaps.
    pub fn from_alignment(records: &Batch, reference: &Reference) -> Self {
        let mut of_position = vec![0; reference.positions().end];
        for (record, contig) in records.iter().zip(&reference.contigs) {
            let columns = (0..).zip(record.letters).filter(|&(_, &letter)| letter != b'-');
            of_position[contig.offset..].iter_mut().zip(columns).for_each(|(slot, (column, _))| *slot = 2 * column);
        }
        Self { of_position, width: records.get(0).letters.len() }
    }

    /// `tips` has the node of each genome.
    pub fn by_aligning(reference: &Reference, tree: &Tree, tips: &[usize]) -> Result<Self> {
        let mut order: Vec<usize> = (0..tips.len()).collect();
        order.sort_by_key(|&genome| Reverse(reference.genomes[genome].len));
        let mut turn_of_node = vec![usize::MAX; tree.nodes.len()];
        order.iter().enumerate().for_each(|(turn, &genome)| turn_of_node[tips[genome]] = turn);
        let with_relatives = |(turn, &genome): (usize, &usize)| {
            let mut relatives = nearest_earlier(tree, tips[genome], &turn_of_node, turn.min(RELATIVES));
            // Near relatives may all be partial, and the longest is not.
            relatives.extend((turn > 0 && !relatives.contains(&0)).then_some(0));
            (genome, relatives.into_iter().map(|turn| order[turn]).collect())
        };
        Self::by_plan(reference, &order.par_iter().enumerate().map(with_relatives).collect::<Vec<_>>())
    }

    /// `plan` lists each genome with the earlier ones to which it is aligned.
    pub fn by_plan(reference: &Reference, plan: &[(usize, Vec<usize>)]) -> Result<Self> {
        let align = |(genome, relatives): &(usize, Vec<usize>)| {
            let contigs = relatives.iter().flat_map(|&relative| reference.genomes[relative].contigs.clone());
            align_to(reference, *genome, contigs.collect())
        };
        let alignments: Vec<Vec<Vec<Alignment>>> = plan.par_iter().map(align).collect::<Result<_>>()?;

        let mut columns = Self { of_position: vec![u32::MAX; reference.positions().end], width: 0 };
        for (&(genome, _), alignments) in plan.iter().zip(alignments) {
            for (contig, hits) in reference.contigs[reference.genomes[genome].contigs.clone()].iter().zip(alignments) {
                for hit in &hits {
                    each_aligned_pair(hit, contig.len, |ours, theirs| {
                        let column = columns.of_position[reference.contigs[hit.contig].offset + theirs];
                        columns.of_position[contig.offset + ours] = column ^ hit.reverse as u32;
                    });
                }
                for slot in
                    columns.of_position[contig.offset..][..contig.len].iter_mut().filter(|slot| **slot == u32::MAX)
                {
                    *slot = 2 * columns.width as u32;
                    columns.width += 1;
                }
            }
        }
        Ok(columns)
    }

    /// A genome's code in each column. Where it has two copies, the first counts.
    pub fn row(&self, reference: &Reference, genome: usize) -> Vec<u8> {
        let mut row = vec![UNKNOWN; self.width];
        for contig in reference.genomes[genome].contigs.clone() {
            for (code, &column) in
                reference.packed(contig).codes().into_iter().zip(&self.of_position[reference.contigs[contig].offset..])
            {
                if code != UNKNOWN && row[column as usize / 2] == UNKNOWN {
                    row[column as usize / 2] = code ^ (3 * (column % 2) as u8);
                }
            }
        }
        row
    }
}

/// The turns of the `count` tips nearest to `tip` whose turn comes before its own.
fn nearest_earlier(tree: &Tree, tip: usize, turns: &[usize], count: usize) -> Vec<usize> {
    // Distances are positive, so their bits sort as they do. The least step makes sense of a bare topology.
    let step = |node: usize| tree.nodes[node].length.unwrap_or(0.0).max(1e-9);
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut frontier = BinaryHeap::from([Reverse((0u64, tip))]);
    while let Some(Reverse((distance, node))) = frontier.pop().filter(|_| found.len() < count) {
        seen.insert(node);
        found.extend((turns[node] < turns[tip]).then_some(turns[node]));
        let neighbours = tree.nodes[node]
            .children
            .iter()
            .map(|&child| (child, step(child)))
            .chain(tree.nodes[node].parent.map(|parent| (parent, step(node))));
        frontier.extend(
            neighbours
                .filter(|(next, _)| !seen.contains(next))
                .map(|(next, length)| Reverse(((f64::from_bits(distance) + length).to_bits(), next))),
        );
    }
    found
}

/// For each contig of a genome, its alignments to the `targets`, which are contigs too.
fn align_to(reference: &Reference, genome: usize, targets: Vec<usize>) -> Result<Vec<Vec<Alignment>>> {
    let contigs = reference.genomes[genome].contigs.clone();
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
