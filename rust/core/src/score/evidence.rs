//! What the model of the mixture works on: where each piece of the sample is found in each genome.

use std::ops::Range;

use super::parameters::SAMPLE;
use super::sample::Drawn;
use super::search::{Mapped, MappedPiece};
use crate::align::Candidate;
use crate::align::genomes::{SUBSTITUTION, ceiling};
use crate::index::Reference;

/// A piece prefers a genome if its LRD is lower there by this much. Half a substitution allows for one at an end.
pub const PREFERENCE: u32 = SUBSTITUTION / 2;

/// 1 if a piece prefers the genome to which it has the first LRD, -1 if the other, and 0 if neither.
pub fn preference(ours: u32, theirs: u32) -> i64 {
    i64::from(ours + PREFERENCE <= theirs) - i64::from(theirs + PREFERENCE <= ours)
}

/// A piece that is found somewhere.
#[derive(Clone, Copy)]
pub struct Piece {
    pub fragment: u32,
    pub len: u32,
    /// In the planes of the reads.
    start: usize,
}

impl Piece {
    pub fn bases(&self) -> Range<usize> {
        self.start..self.start + self.len as usize
    }

    pub fn ceiling(&self) -> u32 {
        ceiling(self.len as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub piece: u32,
    pub lrd: u32,
    contig: u32,
    start: i32,
    reverse: bool,
    /// It lies whole on the genome, and only once, so that it can be compared with a hit elsewhere.
    pub is_comparable: bool,
}

impl Hit {
    pub fn place(&self) -> Candidate {
        Candidate { reverse: self.reverse, contig: self.contig as usize, start: self.start as i64 }
    }
}

pub struct ReadEvidence<'a> {
    pub reference: &'a Reference,
    /// Those that are found somewhere.
    pub fragments: Vec<Drawn>,
    pub pieces: Vec<Piece>,
    /// For each genome, in the order of the pieces.
    pub hits: Vec<Vec<Hit>>,
    /// The weight of all fragments that were looked at, whether found or not, and the number of their pieces.
    pub weight: f64,
    pub searched: usize,
    hit_count: usize,
    /// Of each fragment, and then the number of all.
    first_pieces: Vec<usize>,
}

impl<'a> ReadEvidence<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        Self {
            reference,
            fragments: Vec::new(),
            pieces: Vec::new(),
            hits: vec![Vec::new(); reference.genomes.len()],
            weight: 0.0,
            searched: 0,
            hit_count: 0,
            first_pieces: vec![0],
        }
    }

    /// Once it is full it takes no more. What it has is still a sample of all reads.
    pub fn add(&mut self, drawn: Drawn, mapped: &Mapped, pieces: &[MappedPiece]) {
        if self.hit_count >= SAMPLE.most_hits {
            return;
        }
        self.weight += drawn.weight;
        self.searched += pieces.len();
        let pieces_before = self.pieces.len();
        for piece in pieces {
            let hits_before = self.hit_count;
            for hit in mapped.hits[piece.hits.clone()].iter().filter(|hit| hit.found) {
                self.hit_count += 1;
                self.hits[hit.genome as usize].push(Hit {
                    piece: self.pieces.len() as u32,
                    lrd: hit.lrd,
                    contig: hit.place.contig as u32,
                    start: hit.place.start as i32,
                    reverse: hit.place.reverse,
                    is_comparable: hit.whole && !hit.repeated,
                });
            }
            if self.hit_count > hits_before {
                let fragment = self.fragments.len() as u32;
                self.pieces.push(Piece { fragment, len: piece.bases.len() as u32, start: piece.bases.start });
            }
        }
        if self.pieces.len() > pieces_before {
            self.fragments.push(drawn);
            self.first_pieces.push(self.pieces.len());
        }
    }

    pub fn piece(&self, hit: &Hit) -> &Piece {
        &self.pieces[hit.piece as usize]
    }

    pub fn fragment_number(&self, hit: &Hit) -> usize {
        self.piece(hit).fragment as usize
    }

    pub fn weight_of(&self, hit: &Hit) -> f64 {
        self.fragments[self.fragment_number(hit)].weight
    }

    /// Where a hit starts in the planes of the reference.
    pub fn position(&self, hit: &Hit) -> usize {
        self.reference.contigs[hit.contig as usize].offset + hit.start.max(0) as usize
    }

    /// Where each fragment among some hits lies. Its pieces are no independent draws, so one of them stands for all.
    pub fn fragment_positions(&self, hits: &[Hit]) -> Vec<usize> {
        let fragments = hits.chunk_by(|a, b| self.fragment_number(a) == self.fragment_number(b));
        let any = |hits: &[Hit]| self.fragments[self.fragment_number(&hits[0])].fragment.hash as usize % hits.len();
        fragments.map(|hits| self.position(&hits[any(hits)])).collect()
    }

    /// A genome's hits, each with how many more of its fragment's pieces prefer it than prefer their `least` LRD.
    /// A fragment has one origin, so that overrules a single piece that an error or a missed seed has turned.
    pub fn with_votes(&self, genome: usize, least: &[u32]) -> Vec<(Hit, i64)> {
        let mut voted = Vec::new();
        for hits in self.hits[genome].chunk_by(|a, b| self.fragment_number(a) == self.fragment_number(b)) {
            let fragment = self.fragment_number(&hits[0]);
            let mut found = hits.iter().peekable();
            let vote = |piece: usize| {
                let lrd = found
                    .next_if(|hit| hit.piece as usize == piece)
                    .map_or(self.pieces[piece].ceiling(), |hit| hit.lrd);
                preference(lrd, least[piece])
            };
            let votes = (self.first_pieces[fragment]..self.first_pieces[fragment + 1]).map(vote).sum();
            voted.extend(hits.iter().map(|&hit| (hit, votes)));
        }
        voted
    }

    /// Each piece that is found in either of two genomes, with its hit in each.
    pub fn side_by_side(&self, a: usize, b: usize) -> impl Iterator<Item = [Option<&Hit>; 2]> {
        let mut sides = [a, b].map(|genome| self.hits[genome].iter().peekable());
        std::iter::from_fn(move || {
            let piece = sides.iter_mut().filter_map(|side| Some(side.peek()?.piece)).min()?;
            Some(sides.each_mut().map(|side| side.next_if(|hit| hit.piece == piece)))
        })
    }

    /// For each piece, its least LRD to any of some genomes, or its ceiling.
    pub fn least_lrds(&self, genomes: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut least: Vec<u32> = self.pieces.iter().map(Piece::ceiling).collect();
        genomes.for_each(|genome| self.lower(&mut least, genome));
        least
    }

    /// Takes one more genome into `least_lrds`.
    pub fn lower(&self, least: &mut [u32], genome: usize) {
        for hit in &self.hits[genome] {
            least[hit.piece as usize] = least[hit.piece as usize].min(hit.lrd);
        }
    }

    pub fn name(&self, genome: usize) -> &'a str {
        &self.reference.genomes[genome].name
    }
}
