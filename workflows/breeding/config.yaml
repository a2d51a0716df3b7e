# For the files that `rankseq demo` leaves.
genome: genome.fa
chromosomes: [chr1, chr2]
annotation: genome.gff3
effects: effects.tsv
plots: plots.tsv
environment: trial
traits: {yield: high, silking: low}
factors: weather.tsv
markers: markers.tsv
candidates: candidates.tsv
