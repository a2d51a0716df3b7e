//! Picks a given number of intervals of one length that do not overlap, at the least total cost.
//!
//! With the intervals in order, and `before(i)` those that end by the start of the i-th:
//!
//! ```text
//! least[k][i + 1] = min(least[k][i], least[k - 1][before(i)] + cost(i))
//! ```

const IMPOSSIBLE: u32 = u32::MAX / 2;

#[derive(Default)]
pub struct IntervalPicker {
    /// Each one's start, its cost, and how many lie wholly before it.
    intervals: Vec<(usize, u32, usize)>,
    least: Vec<u32>,
    chosen: Vec<usize>,
}

impl IntervalPicker {
    /// The starts of `count` of them, unless they cost more than `budget`. Each is a start and a cost, by start.
    pub fn cheapest(
        &mut self,
        intervals: impl Iterator<Item = (usize, u32)>,
        len: usize,
        count: usize,
        budget: u32,
    ) -> Option<&[usize]> {
        self.intervals.clear();
        let mut before = 0;
        for (start, cost) in intervals {
            before += self.intervals[before..].iter().take_while(|earlier| earlier.0 + len <= start).count();
            self.intervals.push((start, cost, before));
        }
        let width = self.intervals.len() + 1;
        self.least.clear();
        self.least.resize(width, 0);
        for above in (0..count).map(|row| row * width) {
            self.least.resize(above + 2 * width, IMPOSSIBLE);
            let (fewer, row) = self.least[above..].split_at_mut(width);
            let mut best = IMPOSSIBLE;
            for (least, &(_, cost, before)) in row[1..].iter_mut().zip(&self.intervals) {
                best = best.min(fewer[before] + cost);
                *least = best;
            }
            if best > budget {
                return None;
            }
        }
        self.chosen.clear();
        let mut end = width - 1;
        for row in self.least.chunks(width).skip(1).rev() {
            let (start, _, before) = self.intervals[row.partition_point(|&least| least > row[end]) - 1];
            self.chosen.push(start);
            end = before;
        }
        Some(&self.chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_subset_is_cheaper() {
        let mut rng = fastrand::Rng::with_seed(9);
        let mut picker = IntervalPicker::default();
        for _ in 0..500 {
            let mut intervals: Vec<(usize, u32)> =
                (0..rng.usize(..10)).map(|_| (rng.usize(..40), rng.u32(..9))).collect();
            intervals.sort_unstable();
            intervals.dedup_by_key(|interval| interval.0);
            let count = rng.usize(1..5);
            let budget = rng.u32(..20);
            let cost_of = |wanted: &dyn Fn(usize) -> bool| {
                let taken: Vec<_> = (0..intervals.len()).filter(|&at| wanted(at)).map(|at| intervals[at]).collect();
                let fits = taken.len() == count && taken.windows(2).all(|pair| pair[0].0 + 7 <= pair[1].0);
                fits.then(|| taken.iter().map(|interval| interval.1).sum::<u32>())
            };
            let least = (0..1 << intervals.len()).filter_map(|subset| cost_of(&|at| subset >> at & 1 == 1)).min();
            let chosen = picker.cheapest(intervals.iter().copied(), 7, count, budget);
            let found = chosen.map(|starts| cost_of(&|at| starts.contains(&intervals[at].0)).unwrap());
            assert_eq!(found, least.filter(|&least| least <= budget));
        }
    }
}
