"""A pytest plugin that runs each docstring's example in an empty folder, so that it may write files."""

import pytest


@pytest.fixture(autouse=True)
def _doctest_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
