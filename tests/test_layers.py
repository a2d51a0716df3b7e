"""A module imports only from the layers to its left, and no files import each other in a circle."""

import graphlib
import re

import pytest
from conftest import ROOT
from imports import python_imports, rust_imports

RUST = ROOT / "rust/core/src"
PYTHON = ROOT / "python/rankseq"
#: Data for tests, and the entry point.
OUTSIDE_THE_LAYERS = {"simulate.rs", "__main__.py"}


def layers_of(language):
    """Each module's layer, as the architecture page draws them."""
    page = (ROOT / "docs/architecture.md").read_text()
    diagram = re.search(rf"^    {language} +(.*(?:\n {{12}}.*)*)", page, re.MULTILINE)[1]
    return {name: number for number, layer in enumerate(diagram.split("<")) for name in re.findall(r"\w+", layer)}


@pytest.mark.parametrize(
    ("language", "root", "read"), [("Rust", RUST, rust_imports), ("Python", PYTHON, python_imports)]
)
def test_imports_follow_the_layers(language, root, read):
    layers = layers_of(language) | {"lib": 0, "__init__": 0}

    def layer(file):
        return layers[file.relative_to(root).parts[0].partition(".")[0]]

    edges = [(file, used) for file, all_used in read(root).items() for used in all_used]
    edges = [edge for edge in edges if OUTSIDE_THE_LAYERS.isdisjoint(file.name for file in edge)]
    assert [(file, used) for file, used in edges if layer(used) > layer(file)] == []


@pytest.mark.parametrize(
    ("root", "read"), [(RUST, rust_imports), (ROOT / "rust/bindings/src", rust_imports), (PYTHON, python_imports)]
)
def test_no_files_import_each_other_in_a_circle(root, read):
    imports = read(root)
    assert sum(map(len, imports.values())) > len(imports)
    graphlib.TopologicalSorter(imports).prepare()


@pytest.mark.parametrize(
    ("read", "files", "expected"),
    [
        (
            rust_imports,
            {
                "lib.rs": "mod a;\nmod b;\npub use b::Deep;",
                "a.rs": "use crate::{Deep as D, b};\nfn f() { b::own(); } // crate::b::other::X",
                "b/mod.rs": "mod deep;\nmod other;\npub use deep::Deep;\npub fn own() { other::g() }",
                "b/deep.rs": "fn f() { super::super::a::f() }",
                "b/other.rs": "#[cfg(test)]\nmod tests {\n use crate::a::f; }",
            },
            {"a deep", "a mod", "mod other", "deep a"},
        ),
        (
            python_imports,
            {
                "__init__.py": "",
                "__init__.pyi": "from .b import deep as deep",
                "a.py": "def f():\n    from package import deep",
                "b/__init__.py": "from .inner import deep",
                "b/inner.py": "if TYPE_CHECKING:\n    from package.a import f",
            },
            {"a inner", "inner a", "__init__ inner"},
        ),
    ],
)
def test_imports_are_traced_to_the_file_that_defines_them(tmp_path, read, files, expected):
    root = tmp_path / "package"
    (root / "b").mkdir(parents=True)
    for name, text in files.items():
        (root / name).write_text(text)
    assert {f"{file.stem} {used.stem}" for file, all_used in read(root).items() for used in all_used} == expected
