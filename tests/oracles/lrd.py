from Bio.Seq import reverse_complement


def left(x, y, p, m, matches_nothing=None):
    total = 0
    for i in range(len(x) - p + 1):
        pmer = x[i : i + p]
        near = range(max(i - m, 0), min(i + m, len(y) - p + 1))
        unknown = matches_nothing and matches_nothing in pmer
        total += min([m] + [abs(i - j) for j in near if y[j : j + p] == pmer and not unknown])
    return total


def dna_lrd(x, y, p=3, m=4):
    return left(x, y, p, m, "N") + left(y, x, p, m, "N")


def best_window(contigs, read, p=3, m=4, circular=False):
    """(LRD, contig, start, strand) of the least LRD: the first contig, lowest start and forward strand on ties."""
    windows = [
        (dna_lrd(oriented, (bases * 2)[start : start + len(read)], p, m), number, start, strand, name)
        for number, (name, bases) in enumerate(contigs.items())
        if len(bases) >= len(read)
        for start in range(len(bases) if circular else len(bases) - len(read) + 1)
        for strand, oriented in (("+", read), ("-", reverse_complement(read)))
    ]
    lrd, _, start, strand, name = min(windows)
    return lrd, name, start, strand
