"""How the process ends when something other than the input goes wrong."""

import os
import signal
import subprocess
import sys

import pytest
from support import write
from support.inputs import CEILING, manifest, start
from support.shop import shop

FAULTY = """
import connguard.cli, connguard.scan
def scan(*arguments):
    raise KeyError("hunter2")
connguard.scan.judge = scan
connguard.cli.main()
"""


def test_an_internal_error_has_its_own_code_and_quotes_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("CONNGUARD_DEBUG", raising=False)
    done = subprocess.run([sys.executable, "-c", FAULTY, "scan"], cwd=tmp_path, capture_output=True, text=True)
    first, second = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (70, "")
    assert "internal error (KeyError at" in first and "report it" in second
    assert "hunter2" not in done.stderr


def test_a_closed_pipe_ends_quietly(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with start(write(tmp_path, {"api.yaml": manifest()}), "scan", *CEILING, stdout=writing) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_an_interruption_ends_quietly(tmp_path):
    def listen():  # a background job inherits the signal as ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start(tmp_path, "scan", "-", stdin=subprocess.PIPE, preexec_fn=listen) as process:
        process.stdin.write("#" * 1_000_000)  # more than a pipe holds, so the scan has begun to read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), 130)


def test_a_pipe_with_a_legacy_encoding_gets_utf_8(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    with start(write(tmp_path, {"api.yaml": manifest()}), "scan", *CEILING, encoding="utf-8") as process:
        assert "█" in process.communicate()[0]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has /dev/full")
@pytest.mark.parametrize(
    ("words", "code", "complaint"),
    [
        ("scan >/dev/full", 2, "connguard: standard output could not be written: no space left on device.\n"),
        ("--help >/dev/full", 2, "connguard: standard output could not be written: no space left on device.\n"),
        ("scan >/dev/full 2>&1", 2, ""),
        ("scan missing 2>/dev/full", 2, ""),
        ("scan >&-", 1, ""),
        ("init <&- >&- --config connguard.yaml 2>&-", 2, ""),
    ],
)
def test_a_full_or_closed_stream_is_no_internal_error(tmp_path, words, code, complaint):
    command = ["sh", "-c", f'"$0" -m connguard {words}', sys.executable]
    done = subprocess.run(command, cwd=write(tmp_path, shop(most=31)), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (code, complaint)
