"""Tables of counts as BIOM 1.0 (McDonald et al. 2012, doi:10.1186/2047-217X-1-7), which is JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence

from rankseq import _core
from rankseq.io.output import Destination, open_output

# The format demands a date. This one keeps the files of equal runs equal.
_DATE = "1970-01-01T00:00:00"


def write_biom(
    destination: Destination,
    observations: Sequence[str],
    taxonomies: Sequence[list[str]] | None,
    samples: Mapping[str, Sequence[int]],
    inputs: Iterable[object] = (),
) -> None:
    """Each sample has a count for each observation."""
    metadata = [None if taxonomies is None else {"taxonomy": taxonomies[row]} for row in range(len(observations))]
    cells = ([row, column, count] for column, own in enumerate(samples.values()) for row, count in enumerate(own))
    document = {
        "id": None,
        "format": "Biological Observation Matrix 1.0.0",
        "format_url": "http://biom-format.org",
        "type": "OTU table" if taxonomies is None else "Taxon table",
        "generated_by": f"rankseq {_core.__version__}",
        "date": _DATE,
        "rows": [{"id": name, "metadata": own} for name, own in zip(observations, metadata, strict=True)],
        "columns": [{"id": name, "metadata": None} for name in samples],
        "matrix_type": "sparse",
        "matrix_element_type": "int",
        "shape": [len(observations), len(samples)],
        "data": sorted(cell for cell in cells if cell[2]),
    }
    with open_output(destination, inputs) as file:
        file.write(json.dumps(document).encode() + b"\n")
