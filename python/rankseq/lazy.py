"""Lets a package offer names whose modules are slow to import, and import them on first use."""

import importlib
import sys
from collections.abc import Callable, Mapping


def on_first_use(package: str, modules: Mapping[str, str]) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for `package`. `modules` gives, for each module in it, the names that it has."""
    module_of = {name: module for module, names in modules.items() for name in names.split()}
    known = vars(sys.modules[package])

    def find(name: str) -> object:
        if name not in modules and name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{module_of.get(name, name)}")
        return known.setdefault(name, getattr(module, name) if name in module_of else module)

    return find, lambda: sorted({*known, *known["__all__"]})
