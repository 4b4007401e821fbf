import pytest
from support.github import serving


@pytest.fixture
def github():
    with serving() as stand_in:
        yield stand_in
