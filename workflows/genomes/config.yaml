# For the files that `rankseq demo` leaves.
genomes: genomes.fa
parts: 2
