# For the files that `rankseq demo` leaves.
samples: samples.tsv
reference: human.fa
genomes: genomes.fa
tree: tree.nwk
