from functools import partial

import pytest
from support.manifests import scan_objects


@pytest.fixture
def scan(tmp_path):
    return partial(scan_objects, tmp_path)
