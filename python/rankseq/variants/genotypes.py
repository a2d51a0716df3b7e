"""Reading genotypes."""

from __future__ import annotations

from rankseq.io.genotypes import Genotypes as Genotypes
from rankseq.io.genotypes import GenotypesLike, as_genotypes
from rankseq.io.genotypes import Markers as Markers
from rankseq.io.table import MissingCodes


def read_genotypes(
    data: GenotypesLike, *, sheet: str | None = None, missing: MissingCodes = None, threads: int | None = None
) -> Genotypes:
    """Reads genotypes with their places and alleles, in a byte a call or less.

    Parameters
    ----------
    data : path, DataFrame or array
        VCF, BCF, HapMap, PLINK's bed, ped, raw or traw, or a table of numbers or letters.
    sheet : str, optional
        Of a workbook.
    missing : str, number or list, optional
        Codes for a missing call, such as 9. "NA" says that no number is one, as triploids need.
    threads : int, optional
        For VCF.

    Returns
    -------
    Genotypes
        Every function that takes genotypes takes these.

    Examples
    --------
    >>> import pandas
    >>> table = {"marker": ["m1", "m2"], "chrom": [1, 3], "pos": [500, 70], "B73": [0, 2], "Mo17": [2, 1]}
    >>> genotypes = read_genotypes(pandas.DataFrame(table))
    >>> genotypes.describe()
    'the genotypes: 2 lines and 2 markers'
    >>> genotypes.markers.contigs, genotypes.markers.positions.tolist()
    (['1', '3'], [500, 70])
    """
    return as_genotypes(data, sheet=sheet, missing=missing, threads=threads)
