"""A policy that follows everything sees each outside call once, in order, with its values."""

import pytest
from support import write

from connguard.code.imports import Imports
from connguard.code.interpreter import Interpreter
from connguard.code.policy import Policy
from connguard.code.values import External, Handle, Slots, force
from connguard.files.tree import Tree


class Recorder(Policy):
    is_exhaustive = True

    def __init__(self):
        super().__init__()
        self.seen = []

    def meaning(self, call):
        return self._record if call.name.startswith("kit.") else None

    def _record(self, call):
        words = [force(argument).spelling() for argument in call.arguments]
        marks = "*" if any(turn.repeats for turn in call.way) else "?" * (len(call.way) > 1)
        self.seen.append(f"{call.suffix[1:]}({','.join(words)}){marks}")
        return Handle(Slots(), call.source, unlisted=External(f"{call.name}()", call.source))


def calls(folder, files):
    write(folder, files)
    policy = Recorder()
    Interpreter(Imports(Tree(folder, files)), {}, None, policy).module((next(iter(files)),))
    return " ".join(policy.seen)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("const a = new kit.Box('a'); a.grow(2); new kit.Box('a')", "Box(a) grow(2) Box(a)"),
        ("class A extends kit.Box { constructor(n) { super(n + 1); this.grow(n) } }; new A(1)", "Box(2) grow(1)"),
        ("class A extends kit.Box { n = [4] }; class B extends A {}; kit.f(new B('b').n[0])", "Box(b) f(4)"),
        ("class A { m(n) { kit.f(n) } }; class B extends A { m() { super.m(3) } }; new B().m()", "f(3)"),
        ("for (const n of [1, ...[2, 3]]) { if (n == 2) continue; kit.f(n) }", "f(1) f(3)"),
        ("for (let n = 0; n < 9; n++) { if (n == 2) break; kit.f(n) }", "f(0) f(1)"),
        ("for (const n of [1, 2]) { kit.f(n); if (luck()) break }", "f(1) f(2)?"),
        ("let n = 0; do { kit.f(n++) } while (n < 0)", "f(0)"),
        ("while (luck()) kit.f(1)", "f(1)*"),
        ("for (const n of [1, 2]) switch (n) { case 1: continue; default: kit.f(n); break }", "f(2)"),
        ("Object.entries({a: 1, b: 2}).filter(([, n]) => n > 1).forEach(([k, n]) => kit.f(k, n))", "f(b,2)"),
        ("const all = []; const add = (n) => all.push(n); add(5); all.map((n) => kit.f(n))", "f(5)"),
        ("const all = [1]; if (luck()) all.push(2); for (const n of all) kit.f()", "f() f()*"),
        ("const m = new Map(); m.set('a', 7); if (m.has('a')) kit.f(m.get('a'))", "f(7)"),
    ],
)
def test_javascript(tmp_path, code, expected):
    assert calls(tmp_path, {"main.ts": f"import * as kit from 'kit';\n{code}"}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "class A(kit.Box):\n  def __init__(self, n):\n    super().__init__(n)\n    self.grow(2)\nA(1)",
            "Box(1) grow(2)",
        ),
        ("class A(kit.Box):\n  pass\nA(1)", "Box(1)"),
        ("kit.rows[:3]; kit.rows[1:]; kit.rows[::2]", "slice(0,3) slice(1)"),
        ("[kit.f(n) for n in range(3) if n != 1]", "f(0) f(2)"),
        ("for k, n in {x: 2 for x in ('a', 'b')}.items():\n  kit.f(k, n)", "f(a,2) f(b,2)"),
        ("for at, n in enumerate('x,y'.split(',') + ['z']):\n  kit.f(at, n)", "f(0,x) f(1,y) f(2,z)"),
    ],
)
def test_python(tmp_path, code, expected):
    assert calls(tmp_path, {"main.py": f"import kit\n{code}\n"}) == expected


def test_imports_are_loaded_for_what_they_do(tmp_path):
    files = {
        "main.ts": "import './a'; import { n } from './all'; import * as kit from 'kit'; kit.f(n)",
        "a.ts": "import * as kit from 'kit'; kit.f(1)",
        "all.ts": "export * from './b'",
        "b.ts": "export const n = 2",
    }
    assert calls(tmp_path, files) == "f(1) f(2)"
