//! The names and places of the contigs of one or more genomes, without their bases.

use std::borrow::Cow;
use std::ops::Range;

use crate::Result;
use crate::store::Stored;

#[derive(Clone, Debug)]
pub struct Contig {
    pub name: String,
    /// Where its first base is in the planes.
    pub offset: usize,
    pub len: usize,
    pub genome: usize,
}

#[derive(Clone, Debug)]
pub struct Genome {
    pub name: String,
    pub contigs: Range<usize>,
    pub len: u64,
}

#[derive(Clone)]
pub struct Catalog {
    pub contigs: Vec<Contig>,
    pub genomes: Vec<Genome>,
    /// How many A, C, G and T there are.
    pub composition: [u64; 4],
}

/// Where some contigs that follow each other are in the planes.
pub(super) fn span(contigs: &[Contig]) -> Range<usize> {
    let last = &contigs[contigs.len() - 1];
    contigs[0].offset..last.offset + last.len
}

impl Catalog {
    pub(super) fn new(contigs: Vec<Contig>, names: Vec<String>, composition: [u64; 4]) -> Self {
        let mut next = 0;
        let genome = |(members, name): (&[Contig], String)| {
            next += members.len();
            Genome { name, contigs: next - members.len()..next, len: members.iter().map(|c| c.len as u64).sum() }
        };
        let genomes = contigs.chunk_by(|a, b| a.genome == b.genome).zip(names).map(genome).collect();
        Self { contigs, genomes, composition }
    }

    /// With the unknown ones.
    pub fn bases(&self) -> u64 {
        self.genomes.iter().map(|genome| genome.len).sum()
    }

    pub(super) fn contigs_of(&self, genome: usize) -> &[Contig] {
        &self.contigs[self.genomes[genome].contigs.clone()]
    }

    pub(super) fn sections(&self) -> [Cow<'static, [u8]>; 4] {
        let lines = |names: Vec<&str>| names.join("\n").into_bytes().into();
        let layout = self.contigs.iter().flat_map(|contig| [contig.offset, contig.len, contig.genome]);
        [
            lines(self.contigs.iter().map(|contig| &contig.name[..]).collect()),
            lines(self.genomes.iter().map(|genome| &genome.name[..]).collect()),
            layout.flat_map(|number| (number as u64).to_le_bytes()).collect(),
            self.composition.iter().flat_map(|count| count.to_le_bytes()).collect(),
        ]
    }

    pub(super) fn load(stored: &mut Stored) -> Result<Self> {
        let contig_names = stored.lines()?;
        let genome_names = stored.lines()?;
        let contig = |(name, numbers): (String, &[u64; 3])| {
            let [offset, len, genome] = numbers.map(|number| number as usize);
            Contig { name, offset, len, genome }
        };
        let contigs = contig_names.into_iter().zip(stored.array::<[u64; 3]>()?.iter()).map(contig).collect();
        Ok(Self::new(contigs, genome_names, stored.fixed()?))
    }
}
