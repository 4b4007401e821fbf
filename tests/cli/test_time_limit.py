import pytest
from support import commit, report, rules, run, write
from support.shop import scaler, shop

from connguard import scan
from connguard.model import limits


@pytest.fixture
def endless(tmp_path, monkeypatch):
    def read_environments(tree, config, request):
        request.progress("charts/endless")
        while True:
            pass

    monkeypatch.setattr(limits, "SCAN_SECONDS", 0.5)
    monkeypatch.setattr(scan, "read_environments", read_environments)
    commit(tmp_path, shop(3))
    return write(tmp_path, {"k8s/hpa.yaml": scaler(4)})


def test_a_scan_that_is_stopped_ends_in_a_gap(endless):
    scanned = report(endless)
    assert (scanned["status"], rules(scanned)) == ("incomplete", ["time-limit"])


def test_it_fails_against_a_base_too(endless):
    assert run(endless, "scan", "--base", "HEAD").exit_code == 3
