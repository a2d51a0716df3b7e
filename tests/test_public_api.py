"""The one shape of the Python API: its documentation, its results, its exports and its type names."""

import collections
import contextlib
import doctest
import importlib
import inspect
import io
import pickle
import pkgutil
import re

import pandas
import pytest
from conftest import ROOT

import rankseq
from rankseq.report import write_report

MODULES = [importlib.import_module(each.name) for each in pkgutil.walk_packages(rankseq.__path__, "rankseq.")]
PACKAGES = [rankseq, *(getattr(rankseq, name) for name in rankseq.__all__ if inspect.ismodule(getattr(rankseq, name)))]
PUBLIC = {
    f"{package.__name__}.{name}": each
    for package in PACKAGES
    for name in package.__all__
    if inspect.isfunction(each := getattr(package, name)) or (inspect.isclass(each) and not issubclass(each, Exception))
}
RESULTS = {
    each.__name__: each
    for module in MODULES
    for each in vars(module).values()
    if inspect.isclass(each) and issubclass(each, rankseq.Result) and not inspect.isabstract(each)
}


def sections(text):
    parts = re.split(r"^(\w+)\n-{3,}\n", inspect.cleandoc(text or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_is_documented(name):
    public = PUBLIC[name]
    found = sections(public.__doc__)
    examples = doctest.DocTestParser().get_examples(found.get("Examples", ""))
    assert any(example.want for example in examples), "it needs an example that shows its output"
    if (
        inspect.isclass(public)
        and (issubclass(public, rankseq.Result) or "Attributes" in found)
        and "Parameters" not in found
    ):
        return  # Only the package makes these.
    signature = inspect.signature(public)
    headings = re.findall(r"^\S[^:\n]*", found.get("Parameters", ""), re.MULTILINE)
    documented = {word for heading in headings for word in re.findall(r"\w+", heading)}
    named = {name for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}
    assert named - documented == set()
    if inspect.isfunction(public) and signature.return_annotation not in (None, "None"):
        assert found.keys() & {"Returns", "Yields"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """By class, the last result that the examples in the docstrings make."""
    made = {}

    def recording(initialise):
        def record(self, *arguments, **options):
            initialise(self, *arguments, **options)
            made[type(self)] = self

        return record

    folders = {}
    with pytest.MonkeyPatch.context() as patch:
        for result in RESULTS.values():
            patch.setattr(result, "__init__", recording(result.__init__))
        for source in [*RESULTS.values(), *PUBLIC.values()]:
            if source in folders or folders.keys() >= set(RESULTS.values()):
                continue
            made.clear()
            with contextlib.chdir(folder := tmp_path_factory.mktemp("example")):
                names = vars(inspect.getmodule(source)).copy()
                for example in doctest.DocTestParser().get_examples(source.__doc__ or ""):
                    if not example.exc_msg and not example.options.get(doctest.SKIP):
                        exec(example.source, names)
            folders = {kind: (result, folder) for kind, result in made.items()} | folders
    return folders


@pytest.mark.parametrize("name", RESULTS)
def test_each_result_has_the_one_shape_and_survives_pickling(results, monkeypatch, name):
    assert RESULTS[name] in results, "no public example makes one"
    result, folder = results[RESULTS[name]]
    monkeypatch.chdir(folder)
    written = []
    for each in (result, again := pickle.loads(pickle.dumps(result))):
        each.write(file := io.BytesIO())
        written.append(file.getvalue())
    assert written[0] == written[1] != b""
    assert again.describe() == result.describe() != ""
    pandas.testing.assert_frame_equal(again.to_frame(), result.to_frame())
    assert type(result).page is not rankseq.Result.page, "it needs a page of its own"
    write_report(again, page := io.BytesIO())
    assert b'<p class="answer">' in page.getvalue()


def test_whatever_has_a_summary_and_a_table_is_a_result():
    classes = [each for module in MODULES for each in vars(module).values() if inspect.isclass(each)]
    alike = {each for each in classes if hasattr(each, "describe") and hasattr(each, "to_frame")}
    assert [each for each in alike if "rankseq" in each.__module__ and not issubclass(each, rankseq.Result)] == []


def test_exports_are_listed_once():
    sources = (ROOT / "python").rglob("*.py")
    assert [path for path in sources if re.search(r"^__all__\b", path.read_text(), re.MULTILINE)] == []


@pytest.mark.parametrize(
    ("folder", "suffix", "definition"),
    [
        ("rust/core/src", "rs", r"^(?:pub\S* )?(?:struct|enum|trait|type) (\w+)"),
        ("rust/bindings/src", "rs", r"^(?:pub\S* )?(?:struct|enum|trait|type) (\w+)"),
        ("python", "py", r"^(?:class )?_?([A-Z][a-z]\w*)(?:\(|:$|: TypeAlias| = )"),
    ],
)
def test_no_type_name_means_two_things(folder, suffix, definition):
    files = collections.defaultdict(list)
    for path in (ROOT / folder).rglob(f"*.{suffix}"):
        for name in re.findall(definition, path.read_text(), re.MULTILINE):
            files[name].append(str(path.relative_to(ROOT / folder)))
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
