"""Which files hold commands, by their names."""

import re
from functools import cache

from connguard.catalog.paths import is_run
from connguard.files.seen import question
from connguard.model.patterns import regex

_KIND = regex(
    r"(?i)(?P<shell>\.(?:ba|z)?sh)\Z|(?P<make>\.mk|makefile)\Z|(?P<just>justfile|\.just)\Z"
    r"|(?P<jenkins>jenkinsfile[^/]*)\Z|(?P<pipeline>\.ya?ml|(?:^|/)package\.json|cloudbuild[^/]*\.json)\Z"
)
_BARE = regex(r"(?:^|/)(?:(?:bin|scripts?|\.?(?:circle)?ci|deploy|hack|ops)/[\w-]+|deploy)\Z")  # it may be shell
_PIPELINE = regex(  # in the path of a YAML file
    r"(?i)workflow|action|pipeline|(?:ci|cd)\b|build|deploy\.|taskfile|atlantis|travis|\.gitlab|\.azure|tekton|\.drone"
    r"|\.semaphore|\.woodpecker|codefresh|package\.json"
)


@cache  # several readers ask about every file
def is_script(path: str) -> bool:
    kind = _KIND.search(path, max(path.rfind("/"), 0))
    if kind is None:
        return "." not in path[-6:] and _BARE.search(path) is not None
    return kind.lastgroup != "pipeline" or _PIPELINE.search(path) is not None


@question
def is_own_script(path: str) -> bool:
    return is_script(path) and is_run(path)


def kind_of(path: str, text: str) -> str:
    """Empty for a file with no suffix that turns out not to be shell. Any other name is taken for a pipeline's."""
    if kind := _KIND.search(path):
        return str(kind.lastgroup)
    if _BARE.search(path):
        return "shell" if re.match(r"#!.*\b(?:ba|z)?sh\b", text) else ""
    return "pipeline"
