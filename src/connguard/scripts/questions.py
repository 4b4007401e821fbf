"""What a reader looks for in scripts, and the quick look at a text that tells whether it may be there."""

import re
from functools import lru_cache
from typing import NamedTuple

from connguard.files.seen import question
from connguard.files.tree import Tree
from connguard.model.patterns import regex
from connguard.scripts.kinds import is_own_script

_WORD_SO_FAR = regex(r"[a-z\d]-?\Z")
_COMMENT = regex(r"[ \t]*+#")
_NAMES_AN_ACTION = regex(r"(?:uses|task|pipe)\W?: *+(\S++)")


class Question(NamedTuple):
    """All are lower-case patterns."""

    mentioning: tuple[str, ...] = ()  # each occurs near the command
    program: str = ""
    in_file: str = ""  # occurs anywhere in the command's file

    def fits(self, text: str) -> bool:
        return self.names_its_program(text) and all(re.search(pattern, text) for pattern in self.mentioning)

    def names_its_program(self, text: str) -> bool:
        """As a word of its own, or in the name of a variable or an action. So `oc` is not in "doc" or "oc/"."""
        if not self.program:
            return True
        if not re.search(self.program, text):
            return False
        for found in re.finditer(rf"(?:{self.program})(?![a-z./-])", text):
            start = found.start()
            is_an_ending = _WORD_SO_FAR.search(text, max(start - 2, 0), start)
            if not is_an_ending and not _COMMENT.match(text, text.rfind("\n", 0, start) + 1):
                return True
        in_an_action = rf"(?:{self.program})(?![a-z])|(?m:^)(?:{self.program})\w*@\d"  # Azure's tasks: HelmDeploy@0
        return re.search(in_an_action, _action_names(text)) is not None


def files_that_fit(tree: Tree, asked: Question) -> list[str]:
    return list(tree.search(tree.where(None, is_own_script), may_answer, *asked))


@question
def may_answer(text: str, mentioning: tuple[str, ...], program: str, in_file: str) -> bool:
    return Question(mentioning, program).fits(text := searchable(text)) and re.search(in_file, text) is not None


@lru_cache(maxsize=4096)  # each script is searched once for each question
def searchable(text: str) -> str:
    return text.lower().replace("\\\n", " ")


@lru_cache(maxsize=4096)
def _action_names(text: str) -> str:
    return "\n".join(_NAMES_AN_ACTION.findall(text))
