"""Models on disk: settings as JSON and arrays as they lie in memory, in the core's checked container."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias  # noqa: TID251 (JSON and stored arrays come untyped)

from rankseq import _core
from rankseq.io.output import Destination, open_stored
from rankseq.io.sequences import Path

if TYPE_CHECKING:
    from numpy.typing import NDArray


#: Settings, which JSON can hold, and arrays.
State: TypeAlias = "tuple[dict[str, Any], dict[str, NDArray[Any]]]"


@dataclass(frozen=True)
class StoredKind:
    #: Eight bytes.
    tag: bytes
    version: int
    description: str

    def save(
        self,
        destination: Destination,
        settings: Mapping[str, Any],
        arrays: Mapping[str, NDArray[Any] | bytes],
        inputs: Iterable[object] = (),
    ) -> None:
        """`bytes` are written without a copy, and come back as an array."""
        layout = {
            name: ["|u1", [len(array)]] if isinstance(array, bytes) else [array.dtype.str, array.shape]
            for name, array in arrays.items()
        }
        # NumPy's scalars are not JSON's, but have `item`.
        head = json.dumps({"settings": settings, "arrays": layout}, default=lambda scalar: scalar.item()).encode()
        sections = [head, *(array if isinstance(array, bytes) else array.tobytes() for array in arrays.values())]
        with open_stored(destination, inputs) as file:
            _core.write_sections(file, (self.tag, self.version, self.description), sections)

    def is_kind_of(self, path: Path) -> bool:
        return os.path.isfile(path) and _core.Source(path).read_some(16)[8:] == self.tag

    def load(self, path: Path) -> State:
        head, *sections = _core.read_sections(path, (self.tag, self.version, self.description))
        stored = json.loads(head.tobytes())
        layout = zip(stored["arrays"].items(), sections, strict=True)
        arrays = {name: data.view(dtype).reshape(shape) for (name, (dtype, shape)), data in layout}
        return stored["settings"], arrays
