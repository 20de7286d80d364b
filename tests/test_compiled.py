import os

import pytest

from emulator import compiled
from emulator.api import listener


def test_a_module_that_is_older_than_its_source_is_refused_in_a_checkout(tmp_path, monkeypatch):
    package = tmp_path / "emulator"
    package.mkdir()
    monkeypatch.setattr(compiled, "_PACKAGE", package)
    for name, time in (("heap.py", 1), (f"heap{compiled._ENDING}", 2), ("heap.pxd", 3)):
        (package / name).touch()
        os.utime(package / name, (time, time))
    compiled.refuse_stale_modules()
    (tmp_path / "pyproject.toml").touch()
    with pytest.raises(ImportError, match=r"heap\.pxd has changed since it was compiled"):
        compiled.refuse_stale_modules()


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_run_that_is_not_compiled_says_so(qroute, monkeypatch, is_compiled):
    monkeypatch.setattr(listener, "IS_COMPILED", is_compiled)
    result = qroute("run", "ring:nodes=3", "--set", "duration=0.1")
    assert ("qroute is not compiled" in result.stderr) != is_compiled
