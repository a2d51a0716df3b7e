"""The options that the commands on genes and proteins share."""

import click

from rankseq.cli.options import together

code = click.option("--code", "--table", default=1, show_default=True, help="The number of NCBI's genetic code.")
format = click.option(
    "--format",
    type=click.Choice(["gff3", "gtf", "bed", "fna", "faa"]),
    help="[default: by the suffix of -o, else gff3]",
)
source = together(
    click.option("--model", metavar="NAME", help="arabidopsis, rice or a file.  [default: the one that fits better]"),
    click.option("--annotation", metavar="FILE", help="Take the genes from GFF3, GTF or GenBank."),
    click.option("--contig", "contigs", metavar="NAME", multiple=True, help="Only this record of DNA."),
)
classes = together(
    click.option(
        "--patterns", metavar="FILE", help="prosite.dat, or a table of name and pattern.  [default: built in]"
    ),
    click.option("--hmm", metavar="FILE", help="Profile HMMs, such as Pfam's."),
)
