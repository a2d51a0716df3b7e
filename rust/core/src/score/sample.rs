//! A sample of the reads that depends only on their bases, never on their order or names.
//!
//! It has the distinct fragments of least hash, each with the number of its copies. It is stratified: a fragment's
//! stratum is the genome whose anchor it has, and each stratum also keeps its own first few hundred. So a source
//! that is one read in a million is still there. Weights undo the unequal chances of being drawn.

use super::parameters::SAMPLE;
use super::reads::{Fragment, PackedReads};

#[derive(Clone, Copy)]
struct KeptRead {
    fragment: Fragment,
    stratum: u32,
    copies: u32,
}

/// An entry with a key, and all that the cutoffs need of it, so that they read memory in order.
#[derive(Clone, Copy)]
struct Keyed {
    key: u64,
    entry: u32,
    stratum: u32,
    bases: u64,
}

fn sorted_by(entries: &[KeptRead], key: impl Fn(&KeptRead) -> u64) -> Vec<Keyed> {
    let keyed =
        |(it, entry): (&KeptRead, u32)| Keyed { key: key(it), entry, stratum: it.stratum, bases: it.fragment.bases() };
    let mut order: Vec<Keyed> = entries.iter().zip(0..).map(keyed).collect();
    order.sort_unstable_by_key(|it| it.key);
    order
}

/// The highest keys that are drawn.
struct KeyCutoffs {
    overall: u64,
    strata: Vec<u64>,
}

impl KeyCutoffs {
    /// Draws entries, given in the order of their keys, until the budgets are spent.
    fn new(entries: &[Keyed], budget: u64, strata: usize) -> Self {
        let per_genome =
            (SAMPLE.reads_of_all_genomes / strata as u64).clamp(SAMPLE.least_reads_per_genome, SAMPLE.reads_per_genome);
        let mut cutoffs = Self { overall: u64::MAX, strata: vec![u64::MAX; strata] };
        let mut spent = 0;
        let mut spent_by_stratum = vec![0; strata];
        for &Keyed { key, stratum, bases, .. } in entries {
            let stratum = stratum as usize;
            if spent >= budget {
                cutoffs.overall = cutoffs.overall.min(key.saturating_sub(1));
            }
            if spent_by_stratum[stratum] >= per_genome {
                cutoffs.strata[stratum] = cutoffs.strata[stratum].min(key.saturating_sub(1));
            }
            spent += cost(bases);
            spent_by_stratum[stratum] += 1 + bases / SAMPLE.long_read_cost;
        }
        cutoffs
    }

    #[inline(always)]
    fn of(&self, stratum: u32) -> u64 {
        self.overall.max(self.strata[stratum as usize])
    }
}

fn cost(bases: u64) -> u64 {
    bases.max(SAMPLE.least_cost)
}

fn chance(cutoff: u64) -> f64 {
    cutoff as f64 / u64::MAX as f64
}

/// Holds, in bounded memory, all that a sample of up to `capacity` bases may draw.
pub struct Reservoir {
    pub reads: PackedReads,
    entries: Vec<KeptRead>,
    cutoffs: KeyCutoffs,
    /// For each stratum, all fragments that were offered.
    counts: Vec<u64>,
    capacity: u64,
    /// The cost of the entries that came since the last pruning.
    added: u64,
}

#[derive(Clone, Copy)]
pub struct Drawn {
    pub fragment: Fragment,
    /// How many of all fragments it stands for.
    pub weight: f64,
    /// It would have been drawn without strata, so that such fragments lie evenly over a genome.
    pub is_uniform: bool,
}

pub struct Sample {
    /// In an order that is as good as random, so that any prefix is a sample too.
    pub drawn: Vec<Drawn>,
    /// It has every fragment.
    pub is_complete: bool,
}

impl Reservoir {
    pub fn new(strata: usize, capacity: u64) -> Self {
        Self {
            reads: PackedReads::default(),
            entries: Vec::new(),
            cutoffs: KeyCutoffs::new(&[], capacity, strata),
            counts: vec![0; strata],
            capacity,
            added: 0,
        }
    }

    #[inline]
    pub fn offer(&mut self, from: &PackedReads, fragment: Fragment, stratum: u32) {
        self.counts[stratum as usize] += 1;
        if fragment.hash <= self.cutoffs.of(stratum) {
            self.entries.push(KeptRead { fragment: self.reads.copy(from, fragment), stratum, copies: 1 });
            self.added += cost(fragment.bases());
            if self.added > self.capacity + self.capacity / 2 {
                self.prune();
            }
        }
    }

    /// Merges copies, and drops what can no longer be drawn. Call it once more after the last offer.
    pub fn prune(&mut self) {
        let mut order = sorted_by(&self.entries, |entry| entry.fragment.hash);
        order.dedup_by(|copy, first| {
            if copy.key == first.key {
                let copies = std::mem::take(&mut self.entries[copy.entry as usize].copies);
                let total = &mut self.entries[first.entry as usize].copies;
                *total = total.saturating_add(copies);
            }
            copy.key == first.key
        });
        let lower = KeyCutoffs::new(&order, self.capacity, self.counts.len());
        self.cutoffs.overall = self.cutoffs.overall.min(lower.overall);
        self.cutoffs.strata.iter_mut().zip(lower.strata).for_each(|(cutoff, lower)| *cutoff = lower.min(*cutoff));
        self.entries.retain(|entry| entry.copies > 0 && entry.fragment.hash <= self.cutoffs.of(entry.stratum));
        self.reads.retain(self.entries.iter_mut().map(|entry| &mut entry.fragment));
        self.added = 0;
    }

    /// About `bases` of reads. A sequence with many copies is that much likelier to be drawn (priority sampling).
    pub fn draw(&self, bases: u64) -> Sample {
        let order = sorted_by(&self.entries, |entry| entry.fragment.hash / entry.copies as u64);
        let cutoffs = KeyCutoffs::new(&order, bases, self.counts.len());
        let chosen =
            order.iter().filter(|it| it.key <= cutoffs.of(it.stratum)).map(|it| &self.entries[it.entry as usize]);

        let kept: f64 = self.entries.iter().map(|entry| entry.copies as f64).sum();
        let chance_of = |entry: &KeptRead| {
            let copies = entry.copies as f64;
            let is_frequent = entry.copies > 1 && copies > SAMPLE.frequent_share * kept;
            let of_keeping = if is_frequent { 1.0 } else { chance(self.cutoffs.of(entry.stratum)) };
            of_keeping.min(copies * chance(cutoffs.of(entry.stratum)))
        };
        let mut ranked: Vec<(f64, &KeptRead)> =
            chosen.map(|entry| (chance(entry.fragment.hash) / chance_of(entry), entry)).collect();
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.fragment.hash.cmp(&b.1.fragment.hash)));

        // Each stratum's weights are scaled to its count, which is known exactly.
        let weight = |entry: &KeptRead| entry.copies as f64 / chance_of(entry);
        let mut sums = vec![0.0; self.counts.len()];
        ranked.iter().for_each(|(_, entry)| sums[entry.stratum as usize] += weight(entry));
        let drawn = ranked.iter().map(|&(_, entry)| Drawn {
            fragment: entry.fragment,
            weight: weight(entry) * (self.counts[entry.stratum as usize] as f64 / sums[entry.stratum as usize]),
            is_uniform: entry.fragment.hash <= self.cutoffs.overall
                && entry.fragment.hash / entry.copies as u64 <= cutoffs.overall,
        });
        let copies: u64 = ranked.iter().map(|(_, entry)| entry.copies as u64).sum();
        Sample { drawn: drawn.collect(), is_complete: copies == self.counts.iter().sum::<u64>() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::align::Query;
    use crate::simulate::random_dna;

    /// The hash and weight of what is drawn, where a read's stratum is its length modulo 3.
    fn draw(reads: &[Vec<u8>]) -> Vec<(u64, f64, u32)> {
        let mut reservoir = Reservoir::new(3, 4000 * SAMPLE.least_cost);
        let mut packed = PackedReads::default();
        let mut query = [Query::default()];
        for read in reads {
            query[0].load(read);
            let fragment = packed.push(&query);
            reservoir.offer(&packed, fragment, read.len() as u32 % 3);
        }
        reservoir.prune();
        let sample = reservoir.draw(1000 * SAMPLE.least_cost);
        sample.drawn.iter().map(|drawn| (drawn.fragment.hash, drawn.weight, drawn.fragment.lens[0])).collect()
    }

    #[test]
    fn order_does_not_matter_and_weights_give_back_the_counts() {
        let mut rng = fastrand::Rng::with_seed(2);
        let counts = [(30, 20_000), (33, 10_000), (31, 7), (32, 900)];
        let lens = counts.iter().flat_map(|&(len, count)| std::iter::repeat_n(len, count));
        let mut reads: Vec<_> = lens.map(|len| random_dna(&mut rng, len)).collect();
        reads.extend(vec![random_dna(&mut rng, 35); 5000]);
        let drawn = draw(&reads);
        assert!(drawn.len() < 1600);
        for (len, count) in counts.into_iter().chain([(35, 5000)]) {
            let weight: f64 = drawn.iter().filter(|it| it.2 == len as u32).map(|it| it.1).sum();
            assert!((weight / count as f64 - 1.0).abs() < 0.12, "{len}: {weight}");
        }
        rng.shuffle(&mut reads);
        assert_eq!(draw(&reads), drawn);
    }
}
