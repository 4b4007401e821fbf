import pytest
from support import report, write
from support.databases import manifests


@pytest.fixture
def terraform(tmp_path):
    return lambda *blocks: report(write(tmp_path, {"main.tf": "\n".join(blocks)}))


@pytest.fixture
def kubernetes(tmp_path):
    def scan(*groups, config=None):
        return report(
            write(tmp_path, {"all.yaml": manifests(*groups)} | ({"connguard.yaml": config} if config else {}))
        )

    return scan
