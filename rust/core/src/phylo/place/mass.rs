//! Where on the tree a set of queries lies, and the distances between such sets.
//!
//! The Kantorovich-Rubinstein distance (Evans and Matsen 2012, doi:10.1111/j.1467-9868.2011.01018.x) is the work of
//! moving one set's mass along the tree to where the other's is: the integral over the tree of the difference between
//! the shares that lie below each point. For mass at the tips it is weighted UniFrac.

use rayon::prelude::*;

use crate::Result;
use crate::parallel::checkpoint;
use crate::simd::vectorized;
use crate::tree::Tree;

/// Each edge is cut into this many parts, so that memory does not grow with the queries. The integral is exact but in
/// the parts within which the difference changes its sign.
const PARTS: usize = 4;

#[derive(Clone, Default)]
pub struct TreeMass {
    pub by_edge: Vec<f64>,
    /// For each part of an edge, the mean of the edge's own mass that lies below its points.
    below_parts: Vec<[f64; PARTS]>,
}

impl TreeMass {
    pub fn new(edges: usize) -> Self {
        Self { by_edge: vec![0.0; edges], below_parts: vec![[0.0; PARTS]; edges] }
    }

    /// `position` is the share of the edge that is below the mass.
    pub fn add(&mut self, edge: usize, position: f64, mass: f64) {
        self.by_edge[edge] += mass;
        for (part, below) in self.below_parts[edge].iter_mut().enumerate() {
            *below += mass * (part as f64 + 1.0 - position * PARTS as f64).clamp(0.0, 1.0);
        }
    }

    /// For each part of each edge, its length times the share of the mass that lies below it.
    pub fn integrals(&self, tree: &Tree) -> Vec<f32> {
        let total: f64 = self.by_edge.iter().sum();
        let mut below = vec![0.0; tree.nodes.len()];
        let of_edge = |(node, parent, length): (usize, usize, f64)| {
            below[parent] += below[node] + self.by_edge[node];
            self.below_parts[node].map(|own| (length / PARTS as f64 * (below[node] + own) / total) as f32)
        };
        tree.edges().into_iter().flat_map(of_edge).collect()
    }
}

/// The square matrix, row by row, from each set's `integrals`.
pub fn kantorovich_rubinstein(sets: &[Vec<f32>]) -> Result<Vec<f64>> {
    const LANES: usize = 16;
    let distance = |x: &[f32], y: &[f32]| {
        let mut sums = [0.0; LANES];
        vectorized!(_ => for (x, y) in x.chunks(LANES).zip(y.chunks(LANES)) {
            sums.iter_mut().zip(x).zip(y).for_each(|((sum, x), y)| *sum += (x - y).abs() as f64);
        });
        sums.iter().sum::<f64>()
    };
    let row = |row: usize| checkpoint().map(|()| sets[..row].iter().map(|other| distance(&sets[row], other)).collect());
    let lower: Vec<Vec<f64>> = (0..sets.len()).into_par_iter().map(row).collect::<Result<_>>()?;
    let cell = |row: usize, column: usize| if row == column { 0.0 } else { lower[row.max(column)][row.min(column)] };
    Ok((0..sets.len() * sets.len()).map(|at| cell(at / sets.len(), at % sets.len())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::newick;

    #[test]
    fn moving_mass_costs_the_length_of_its_way() {
        let tree = newick::parse("test", "((a:1,b:2):4,c:8,d:16);").unwrap();
        let integrals = |places: &[(usize, f64, f64)]| {
            let mut mass = TreeMass::new(tree.root());
            places.iter().for_each(|&(edge, position, amount)| mass.add(edge, position, amount));
            mass.integrals(&tree)
        };
        let sets =
            [integrals(&[(0, 0.1, 5.0)]), integrals(&[(0, 0.2, 1.0)]), integrals(&[(1, 0.0, 3.0), (3, 0.3, 1.0)])];
        let distances = kantorovich_rubinstein(&sets).unwrap();
        assert!((distances[1] - 0.1).abs() < 1e-6);
        assert!((distances[6] - (0.75 * 2.9 + 0.25 * (0.9 + 4.0 + 5.6))).abs() < 1e-6);
    }
}
