import os
import subprocess
import sys

import pytest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return tmp_path / "home" / "connguard"


@pytest.fixture
def start(cache):
    """Starts connguard as a process of its own. Gives a function that waits for it."""

    def start(root, *arguments, python=()):
        command = [sys.executable, *python, "-m", "connguard", *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        process = subprocess.Popen(command, cwd=root, env={**os.environ, "PYTHONUTF8": "1"}, **options)
        return lambda: (*process.communicate(timeout=300), process.returncode)

    return start
