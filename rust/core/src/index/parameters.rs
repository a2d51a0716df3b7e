//! The sizes that shape an index.

pub struct IndexParameters {
    /// Relatives add few new seeds, so the longest genome sets the seed length. But the records may be an assembly's
    /// contigs, so all of them together count as at most this many genomes.
    pub max_related_genomes: u64,
    /// A spaced seed carries so many bits fewer than a position does, and so hits about eight places by chance.
    pub spaced_missing_bits: u32,
    /// On a small reference it still carries this many, the worth of six bases, or its flanks would do all the work.
    pub min_spaced_bits: u32,
    /// Beyond this many bases, only every second, fourth, ... position gets a spaced seed, which bounds the memory.
    pub max_spaced_seeds: u64,
    /// A partition has about 2 to this power seeds, so that it sorts within the L2 cache...
    pub partition_size_bits: u32,
    /// ...but there are at most 2 to this power partitions, so that writing to all at once stays cheap.
    pub max_partition_bits: u32,
    /// The reference is scanned in this many tasks for each thread, which evens out their loads...
    pub tasks_per_thread: usize,
    /// ...of at least this many bases, since each task has a counter for every partition.
    pub min_task_bases: usize,
}

pub const INDEXING: IndexParameters = IndexParameters {
    max_related_genomes: 8,
    spaced_missing_bits: 3,
    min_spaced_bits: 12,
    max_spaced_seeds: 1 << 30,
    partition_size_bits: 14,
    max_partition_bits: 11,
    tasks_per_thread: 4,
    min_task_bases: 1 << 16,
};
