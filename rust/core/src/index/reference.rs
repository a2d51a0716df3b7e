//! The contigs of one or more genomes, packed one after another at three bits a base.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::cast_slice;

use super::catalog::{Catalog, Contig, Genome, span};
use super::packer::Packer;
use crate::Result;
use crate::io::Reader;
use crate::seq::{Block, Packed, Planes, low_bits};
use crate::store::{Array, ArrayMut, Stored};

/// One contig as a coordinate system. Positions outside it wrap round if it is circular, and are unknown
/// bases if it is not.
#[derive(Clone, Copy)]
pub struct ContigView<'a> {
    planes: Planes<'a>,
    offset: usize,
    pub len: i64,
    pub circular: bool,
}

impl ContigView<'_> {
    /// The 64 bases from `position` on.
    #[inline(always)]
    pub fn window(&self, position: i64) -> Block {
        if 0 <= position && position + 64 <= self.len {
            self.planes.window(self.offset + position as usize)
        } else {
            self.window_at_an_end(position)
        }
    }

    #[cold]
    fn window_at_an_end(&self, position: i64) -> Block {
        let mut window = Block::default();
        let mut filled = if self.circular { 0 } else { (-position).max(0) };
        while filled < 64 && (self.circular || position + filled < self.len) {
            let from = (position + filled).rem_euclid(self.len);
            let piece = self.planes.window(self.offset + from as usize).masked(low_bits((self.len - from) as usize));
            window = window.union(piece.map(|plane| plane << filled));
            filled += self.len - from;
        }
        window
    }

    /// Starts to load the bases of a short read's place.
    #[inline(always)]
    pub fn prefetch(&self, start: i64) {
        self.planes.prefetch(self.offset + start.max(0) as usize);
    }

    #[inline(always)]
    pub fn fetch(&self, start: i64, len: usize, out: &mut Packed) {
        out.fill(
            len,
            #[inline(always)]
            |offset| self.window(start + offset as i64),
        );
    }

    /// The position, brought onto the contig if that is circular.
    #[inline(always)]
    pub fn wrap(&self, position: i64) -> i64 {
        if self.circular { position.rem_euclid(self.len) } else { position }
    }

    /// How far `to` lies after `from`: on a circle, by the shorter way.
    #[inline(always)]
    pub fn offset(&self, from: i64, to: i64) -> i64 {
        self.wrap(to - from + self.len / 2) - self.len / 2
    }

    /// Which of `len` positions from `start` on lie on the contig, counted from `start`.
    #[inline(always)]
    pub fn inside(&self, start: i64, len: usize) -> Range<usize> {
        let clamp = |position: i64| (position - start).clamp(0, len as i64) as usize;
        if self.circular { 0..len } else { clamp(0)..clamp(self.len) }
    }
}

#[derive(Clone)]
pub struct Reference {
    pub contigs: Vec<Contig>,
    pub genomes: Vec<Genome>,
    /// How many A, C, G and T there are.
    pub composition: [u64; 4],
    offsets: Vec<usize>,
    /// For each stretch of 2^`stretch_bits` positions, the contigs that start before it.
    earlier: Vec<u32>,
    stretch_bits: u32,
    blocks: Array<Block>,
}

impl Reference {
    /// Each record is a genome.
    pub fn from_records(reader: &mut Reader) -> Result<Self> {
        let mut packer = Packer::default();
        packer.add_records(reader, |_: &mut Packer| Ok(()))?;
        Self::from_packer(packer)
    }

    /// Each reader is a named genome. If genomes share contig names, all become `genome#contig`.
    pub fn from_genomes(
        genomes: impl Iterator<Item = Result<(String, Reader)>>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut packer = Packer::default();
        packer.add_genomes(genomes, notes, |_: &mut Packer| Ok(()))?;
        Self::from_packer(packer)
    }

    pub(super) fn from_packer(packer: Packer) -> Result<Self> {
        let (catalog, blocks) = packer.finish();
        Ok(Self::new(catalog, ArrayMut::copy_of(&blocks)?.freeze()?))
    }

    pub(super) fn new(Catalog { contigs, genomes, composition }: Catalog, blocks: Array<Block>) -> Self {
        let offsets: Vec<usize> = contigs.iter().map(|contig| contig.offset).collect();
        let stretch_bits = (64 * blocks.len() / contigs.len().max(1)).max(1).ilog2();
        let mut passed = 0;
        let count_before = |stretch: usize| {
            passed += offsets[passed..].iter().take_while(|&&offset| offset < stretch << stretch_bits).count();
            passed as u32
        };
        let earlier = (0..((64 * blocks.len()) >> stretch_bits) + 2).map(count_before).collect();
        Self { contigs, genomes, composition, offsets, earlier, stretch_bits, blocks }
    }

    /// The known bases of all contigs.
    pub fn bases(&self) -> u64 {
        self.composition.iter().sum()
    }

    pub fn genome_names(&self) -> Vec<String> {
        self.genomes.iter().map(|genome| genome.name.clone()).collect()
    }

    /// Where all contigs are in the planes.
    pub fn positions(&self) -> Range<usize> {
        0..64 * (self.blocks.len() - 2)
    }

    /// Where a genome's contigs are in the planes.
    pub fn positions_of(&self, genome: usize) -> Range<usize> {
        span(&self.contigs[self.genomes[genome].contigs.clone()])
    }

    pub fn longest_genome(&self) -> u64 {
        self.genomes.iter().map(|genome| genome.len).max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn planes(&self) -> Planes<'_> {
        Planes(&self.blocks)
    }

    /// The contig that holds a position of the planes.
    #[inline(always)]
    pub fn contig_at(&self, position: usize) -> usize {
        let stretch = position >> self.stretch_bits;
        let (first, end) = (self.earlier[stretch] as usize, self.earlier[stretch + 1] as usize);
        first + self.offsets[first..end].partition_point(|&offset| offset <= position) - 1
    }

    #[inline(always)]
    pub fn view(&self, contig: usize, circular: bool) -> ContigView<'_> {
        let Contig { offset, len, .. } = self.contigs[contig];
        ContigView { planes: self.planes(), offset, len: len as i64, circular }
    }

    pub fn packed(&self, contig: usize) -> Packed {
        let mut packed = Packed::default();
        self.view(contig, false).fetch(0, self.contigs[contig].len, &mut packed);
        packed
    }

    /// With N for every unknown base.
    pub fn letters(&self, contig: usize) -> Vec<u8> {
        self.packed(contig).codes().into_iter().map(|code| b"ACGTN"[code as usize]).collect()
    }

    pub(super) fn catalog(&self) -> Catalog {
        Catalog { contigs: self.contigs.clone(), genomes: self.genomes.clone(), composition: self.composition }
    }

    pub(super) fn blocks(&self) -> Array<Block> {
        self.blocks.clone()
    }

    pub(crate) fn sections(&self) -> [Cow<'_, [u8]>; 5] {
        let [contig_names, genome_names, layout, composition] = self.catalog().sections();
        [contig_names, genome_names, layout, composition, cast_slice(&self.blocks).into()]
    }

    pub(crate) fn load(stored: &mut Stored) -> Result<Self> {
        Ok(Self::new(Catalog::load(stored)?, stored.array()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{codes, random_dna, reference};

    #[test]
    fn each_position_finds_its_contig() {
        let mut rng = fastrand::Rng::with_seed(8);
        let contigs: Vec<_> =
            (0..200).map(|at| random_dna(&mut rng, if at % 50 == 7 { 9000 } else { 1 + at })).collect();
        let reference = reference(&contigs);
        for (number, contig) in reference.contigs.iter().enumerate() {
            assert!(
                (contig.offset..contig.offset + contig.len).all(|position| reference.contig_at(position) == number)
            );
        }
    }

    #[test]
    fn fetching_wraps_or_pads_at_the_ends() {
        let mut rng = fastrand::Rng::with_seed(6);
        let contigs = [1, 20, 64, 300].map(|len| random_dna(&mut rng, len));
        let reference = reference(&contigs);
        let mut fetched = Packed::default();
        for _ in 0..1000 {
            let contig = rng.usize(..4);
            let circular = rng.bool();
            let start = rng.i64(-400..400);
            let bases = &contigs[contig];
            let len = contigs[contig].len() as i64;
            let base = |i: i64| {
                if circular || (0..len).contains(&i) { bases[i.rem_euclid(len) as usize] } else { b'N' }
            };
            reference.view(contig, circular).fetch(start, 150, &mut fetched);
            assert_eq!(fetched.codes(), codes(&(start..start + 150).map(base).collect::<Vec<_>>()));
        }
    }
}
