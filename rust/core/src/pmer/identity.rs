//! Numbers the p-mers of some strings so that two get the same number exactly when they are equal.
//!
//! p-mers that fit 64 bits are their own keys. Longer ones are built by doubling (Karp, Miller and
//! Rosenberg, 1972): a p-mer is the pair of the numbers of two shorter ones that cover it. Keys are always
//! compared whole, so no hash collision can become a match. Time is O(n) per doubling.

use rustc_hash::FxHashMap;

use crate::Result;
use crate::parallel::checkpoint;

/// A letter of any alphabet: a byte or a Unicode code point.
pub trait Symbol: Copy + Into<u32> {}
impl Symbol for u8 {}
impl Symbol for u32 {}

pub struct Identities<const N: usize> {
    /// For each string, the number of the p-mer at each position.
    pub numbers: [Vec<u32>; N],
    /// All numbers are below this.
    pub count: usize,
}

/// ```
/// let found = rankseq_core::pmer::identify([b"abab".as_slice(), b"bac"], 2).unwrap();
/// let [x, y] = found.numbers;
/// assert!(x[0] == x[2] && x[1] == y[0] && !x.contains(&y[1]));
/// ```
pub fn identify<S: Symbol, const N: usize>(strings: [&[S]; N], p: usize) -> Result<Identities<N>> {
    let total: usize = strings.iter().map(|string| string.len()).sum();
    let widest = strings.iter().flat_map(|string| string.iter()).fold(1, |all, &symbol| all | symbol.into());
    let symbols = strings.map(|string| string.iter().map(|&symbol| symbol.into() as u64));
    let mut found = renumber(symbols, widest.ilog2() + 1, total)?;
    let mut len = 1;
    while len < p {
        let bits = found.count.next_power_of_two().ilog2().max(1);
        let parts = found.numbers.each_ref();
        if len == 1 {
            len = p.min(64 / bits as usize);
            let mask = crate::seq::low_bits(len * bits as usize);
            let roll = |key: &mut u64, &symbol: &u32| {
                *key = (*key << bits | symbol as u64) & mask;
                Some(*key)
            };
            found = renumber(parts.map(|part| part.iter().scan(0, roll).skip(len - 1)), len as u32 * bits, total)?;
        } else {
            let step = len.min(p - len);
            let join = |(&first, &second): (&u32, &u32)| (first as u64) << bits | second as u64;
            found = renumber(parts.map(|part| part.iter().zip(part.iter().skip(step)).map(join)), 2 * bits, total)?;
            len += step;
        }
    }
    Ok(found)
}

/// Gives keys of `bits` bits dense numbers: through a direct table where that is small for `total` keys.
fn renumber<const N: usize>(keys: [impl Iterator<Item = u64>; N], bits: u32, total: usize) -> Result<Identities<N>> {
    checkpoint()?;
    let mut count = 0;
    let mut number = |slot: &mut u32| {
        if *slot == 0 {
            count += 1;
            *slot = count;
        }
        *slot - 1
    };
    let numbers = if bits <= (8 * total).max(256).ilog2() {
        let mut table = vec![0; 1 << bits];
        keys.map(|keys| keys.map(|key| number(&mut table[key as usize])).collect())
    } else {
        let mut table = FxHashMap::with_capacity_and_hasher(total.min(1 << 16), Default::default());
        keys.map(|keys| keys.map(|key| number(table.entry(key).or_insert(0))).collect())
    };
    Ok(Identities { numbers, count: count as usize })
}
