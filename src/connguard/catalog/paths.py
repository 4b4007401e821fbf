"""Which paths hold tests, examples or vendored code."""

import re

_NOT_OWN = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third[_-]party|site-packages|\.?venv|\.terraform|\.terragrunt-cache|\.devcontainer"
    r"|\.yarn|dist|target|generated|examples?|samples?|tests?|e2e|testdata|fixtures)/"
)


def is_own_file(path: str) -> bool:
    """Not vendored, generated, an example or a test."""
    return _NOT_OWN.search(path) is None
