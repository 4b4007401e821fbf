"""Functions that make something on their first call and keep it in a variable."""

import re
from functools import lru_cache

from connguard.code.languages.syntax import Function
from connguard.code.state import Memory, Scope
from connguard.code.texts import text_of
from connguard.files.tree import Tree
from connguard.model.patterns import regex
from connguard.model.values import Scalar, Unknown

_WRITE = r"\b{} *+(?::[^=\n]++)?=(?!=)"
_GUARD = regex(r"\bif[ (!]++(?:not )?+([\w.]++)(?!\[).{0,2000}?" + _WRITE.format(r"\1"), re.DOTALL)


@lru_cache(maxsize=4096)
def guarded_name(function: str) -> str:
    """The variable that a function tests and then sets, if there is one."""
    found = _GUARD.search(function)
    return found[1] if found else ""


def unset_for_its_getter(function: Function, scope: Scope, memory: Memory, tree: Tree) -> None:
    """A module's variable that only its getter fills holds what the first call made, and not just anything."""
    name = guarded_name(function.text)
    if name and (holder := scope.holder(name)) and type(holder.variables[name]) is Unknown:
        write = re.compile(_WRITE.format(re.escape(name)) + r"(?! *+(?:None|null|undefined)\b)")
        if len(write.findall(text_of(tree, function.source.file))) == len(write.findall(function.text)) == 1:
            memory.store(holder.variables, name, Scalar(None))
