"""JSON with comments, as in appsettings.json and tsconfig.json."""

import re

from connguard.formats import yaml
from connguard.model.patterns import regex
from connguard.model.values import Value

_STRING_OR_COMMENT = regex(r'("(?:\\.|[^"\\\n])*+")|//.*|/\*(?s:.*?)(?:\*/|\Z)')


def document(text: str, path: str) -> Value:
    return yaml.document(_STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text), path)
