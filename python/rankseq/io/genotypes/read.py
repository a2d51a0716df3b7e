"""Genotypes, from whatever holds them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import pandas
from numpy.typing import ArrayLike

from rankseq import _core
from rankseq.errors import InputError, warn_of
from rankseq.io.genotypes.decode import decode
from rankseq.io.genotypes.layouts import read_grid
from rankseq.io.genotypes.memory import from_memory
from rankseq.io.genotypes.model import Genotypes
from rankseq.io.genotypes.plink import beside, read_bed, read_ped
from rankseq.io.genotypes.vcf import read_vcf
from rankseq.io.names import is_workbook, label_of, suffix_of
from rankseq.io.sequences import Path, is_path
from rankseq.io.table.cells import refuse_sheet
from rankseq.io.table.names import check_distinct
from rankseq.io.table.reader import TableReader
from rankseq.io.table.words import MissingCodes, declared_codes

GenotypesLike: TypeAlias = "Path | Genotypes | pandas.DataFrame | ArrayLike"

#: Any file of a PLINK set stands for its genotypes.
_GENOTYPES_OF_SET = {"bim": "bed", "fam": "bed", "map": "ped"}


def read_genotypes(path: Path, *, sheet: str | None = None, missing: MissingCodes = None) -> pandas.DataFrame:
    """Reads genotypes into a DataFrame. For a large file, `rankseq.variants.read_genotypes` takes far less memory.

    Parameters
    ----------
    path : path
        VCF, BCF, HapMap, PLINK's files, or a table of numbers or letters.
    sheet : str, optional
        Of a workbook.
    missing : str, number or list, optional
        Codes for a missing call, such as 9.

    Returns
    -------
    DataFrame
        A row for each line and a column for each marker. A cell is the copies of the alternative allele, or NaN.
        `attrs["coding"]` says which alleles those are, where the file does.

    Examples
    --------
    >>> import pathlib
    >>> path = pathlib.Path("calls.csv")
    >>> _ = path.write_text("line,snp1,snp2\\nB73,AA,CT\\nMo17,GG,--\\n")
    >>> read_genotypes(path).to_dict("index")
    {'B73': {'snp1': 0.0, 'snp2': 1.0}, 'Mo17': {'snp1': 2.0, 'snp2': nan}}
    """
    return as_genotypes(path, sheet=sheet, missing=missing).to_frame()


def as_genotypes(
    data: GenotypesLike, *, sheet: str | None = None, missing: MissingCodes = None, threads: int | None = None
) -> Genotypes:
    if isinstance(data, Genotypes):
        return data
    declared = declared_codes(missing)
    if is_path(data):
        genotypes = _from_file(data, sheet, declared, threads)
        genotypes = replace(genotypes, label=label_of(data), files=(data, *genotypes.files))
        check_distinct(genotypes.lines or [], "lines", genotypes.label)
    else:
        genotypes = from_memory(cast("pandas.DataFrame | ArrayLike", data), declared)
    if not len(genotypes) or not len(genotypes.markers):
        raise InputError(f"it has no lines or no markers ({genotypes.describe().partition(': ')[2]})", genotypes.label)
    # Records at two places may share an ID. Two columns of one name cannot be told apart.
    if genotypes.markers.are_named and not genotypes.markers.positions.any() and not any(genotypes.markers.contigs):
        check_distinct(genotypes.markers.ids, "markers", genotypes.label)
    warn_of([genotypes.describe()] if any(genotypes.omissions.values()) else [])
    return genotypes


def _from_file(path: Path, sheet: str | None, missing: Sequence[str], threads: int | None) -> Genotypes:
    if suffix_of(path) in _GENOTYPES_OF_SET:
        path = beside(path, _GENOTYPES_OF_SET[suffix_of(path)])
    if suffix_of(path) in ("tped", "tfam", "pgen", "pvar", "psam"):
        raise InputError("convert this set with `plink --make-bed` first", label_of(path))
    source = None if is_workbook(path) else _core.Source(path)
    if source is None or (source.format == "text" and suffix_of(path) != "ped"):
        table = TableReader(source or path, sheet)
        grid, is_upright = read_grid(table)
        return decode(grid, [*missing, *table.header.missing], is_upright=is_upright)
    refuse_sheet(sheet, source.name)
    if source.format == "text":
        return read_ped(source, path, missing)
    if source.format == "bed":
        return read_bed(source, path)
    if source.format in ("vcf", "bcf"):
        return read_vcf(source, threads)
    raise InputError("these are sequences, or a stored file, and not genotypes", source.name)
