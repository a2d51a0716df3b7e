//! A call in one byte.
//!
//! The ploidy of a file is known only at its end, since callers write haploid calls among diploid ones. So a byte first
//! holds a call's own ploidy with its copies, and is turned into copies at the file's ploidy afterwards, in place.

use std::io;

use noodles_vcf::variant::record::samples::series::value::Genotype;

pub const NO_CALL: i8 = i8::MIN;
const MAX_PLOIDY: usize = 16;

/// Markers by samples.
pub enum Dosages {
    /// With [`NO_CALL`].
    Whole(Vec<i8>),
    /// With NaN.
    Fractional(Vec<f32>),
}

/// What a GT field says.
#[derive(Clone, Copy)]
pub struct Call {
    /// The ploidy and the copies of any allele but the reference, or [`Call::MISSING`].
    pub code: u8,
    /// A bit for each allele that the call has. Those from the 63rd on share the last.
    pub alleles: u64,
}

const fn code_of(ploidy: usize, copies: usize) -> usize {
    ploidy * (ploidy + 1) / 2 + copies
}

pub fn allele_bit(allele: usize) -> u64 {
    1 << allele.min(63)
}

impl Call {
    pub const MISSING: Self = Self { code: 0, alleles: 0 };

    /// A call that is partly missing is missing.
    pub fn of(genotype: &dyn Genotype) -> io::Result<Self> {
        let mut alleles = 0;
        let mut ploidy = 0;
        let mut copies = 0;
        for allele in genotype.iter() {
            let Some(allele) = allele?.0 else { return Ok(Self::MISSING) };
            alleles |= allele_bit(allele);
            ploidy += 1;
            copies += usize::from(allele > 0);
        }
        if ploidy > MAX_PLOIDY {
            return Err(io::Error::other(format!("its ploidy is {ploidy}, and the limit is {MAX_PLOIDY}")));
        }
        Ok(Self { code: code_of(ploidy, copies) as u8, alleles })
    }
}

/// How often each code occurs.
pub struct CodeCounts([u64; 256]);

impl Default for CodeCounts {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl CodeCounts {
    pub fn count(&mut self, codes: &[u8]) {
        codes.iter().for_each(|&code| self.0[code as usize] += 1);
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }

    fn calls_of_ploidy(&self, ploidy: usize) -> u64 {
        self.0[code_of(ploidy, 0)..=code_of(ploidy, ploidy)].iter().sum()
    }

    /// The highest, or 0 if nothing is called.
    pub fn ploidy(&self) -> usize {
        (1..=MAX_PLOIDY).rfind(|&ploidy| self.calls_of_ploidy(ploidy) > 0).unwrap_or(0)
    }

    pub fn calls_of_lower_ploidy(&self) -> u64 {
        (1..self.ploidy()).map(|ploidy| self.calls_of_ploidy(ploidy)).sum()
    }

    /// Each code's copies at the highest ploidy, so that a haploid `1` among diploids is a homozygote. Also whether all
    /// that occur are whole numbers.
    pub fn copies(&self) -> ([f32; 256], bool) {
        let highest = self.ploidy();
        let mut table = [f32::NAN; 256];
        let mut are_whole = true;
        for ploidy in 1..=highest {
            for copies in 0..=ploidy {
                let code = code_of(ploidy, copies);
                table[code] = (copies * highest) as f32 / ploidy as f32;
                are_whole &= self.0[code] == 0 || (copies * highest).is_multiple_of(ploidy);
            }
        }
        (table, are_whole)
    }
}
