"""Small random programs that open pools, written in JavaScript or Python from one set of templates."""

import random
import re
import textwrap

# Each template is (JavaScript, Python). {n} is a size, {k} a count, {v} a new name, {body} and {other} are blocks,
# {made} is an expression that gives a pool, and {key} is a key. luck() and some() cannot be known from the source.
STATEMENTS = [
    ("const {v} = {made};", "{v} = {made}"),
    ("kept.push({made});", "kept.append({made})"),
    ("{made};", "{made}"),
    ("if (luck()) {{\n{body}\n}}", "if luck():\n{body}"),
    ("if (luck()) {{\n{body}\n}} else {{\n{other}\n}}", "if luck():\n{body}\nelse:\n{other}"),
    ("if (process.env.ON) {{\n{body}\n}}", "if os.environ.get('ON'):\n{body}"),
    ("if (process.env.OFF) {{\n{body}\n}}", "if os.environ.get('OFF'):\n{body}"),
    ("for (let {v} = 0; {v} < {k}; {v}++) {{\n{body}\n}}", "for {v} in range({k}):\n{body}"),
    ("for (const {v} of some()) {{\n{body}\n}}", "for {v} in some():\n{body}"),
    ("for (const {v} in {{a: 1, b: 2}}) {{\n{body}\n}}", "for {v} in {{'a': 1, 'b': 2}}:\n{body}"),
    ("let {v} = {k};\nwhile ({v} > 0) {{\n{body}\n  {v} -= 1;\n}}", "{v} = {k}\nwhile {v} > 0:\n{body}\n    {v} -= 1"),
    ("do {{\n{body}\n}} while (luck() && luck());", "while luck() and luck():\n{body}"),
    (
        "for (const {v} of [1, 2, 3]) {{\n  if ({v} == {k}) continue;\n{body}\n}}",
        "for {v} in (1, 2, 3):\n    if {v} == {k}:\n        continue\n{body}",
    ),
    (
        "for (const {v} of [1, 2, 3]) {{\n{body}\n  if (luck()) break;\n}}",
        "for {v} in [1, 2, 3]:\n{body}\n    if luck():\n        break",
    ),
    ("[1, 2].forEach(() => {{\n{body}\n}});", "{v} = [{made} for _ in range({k})]"),
    ("some().map(() => {made});", "{v} = {{key: {made} for key in some()}}"),
    ("Array.from({{length: {k}}}, () => {made});", "{v} = list(map(lambda _: {made}, [1, 2]))"),
    ("several(() => {made});", "several(lambda: {made})"),
    ("luck() && {made};", "luck() and {made}"),
    ("try {{\n{body}\n}} finally {{\n{other}\n}}", "try:\n{body}\nfinally:\n{other}"),
    (
        "const {v} = [1];\nif (luck()) {v}.push(2);\nfor (const each of {v}) {{\n{body}\n}}",
        "{v} = [1]\nif luck():\n    {v}.append(2)\nfor each in {v}:\n{body}",
    ),
    (
        "let {v} = {n};\nfor (const each of some()) {v} += 1;\nnew Pool({{max: {v}}});",
        "{v} = {n}\nfor each in some():\n    {v} += 1\nConnectionPool(max_size={v})",
    ),
    (
        "switch (some().length) {{\n  case 1: {{\n{body}\n  }} break;\n  default: {{\n{other}\n  }}\n}}",
        "if len(some()) == 1:\n{body}\nelif luck():\n{other}",
    ),
]
# Each defines {v}, and its last part says how that is called.
DEFINITIONS = [
    (
        "function {v}(n) {{ return new Pool({{max: n}}); }}",
        "def {v}(n):\n    return ConnectionPool(max_size=n)",
        "({n})",
    ),
    ("const {v} = () => {{\n{body}\n  return {made};\n}};", "def {v}():\n{body}\n    return {made}", "()"),
    (
        "function {v}() {{\n  if (luck()) return null;\n  return {made};\n}}",
        "def {v}():\n    if luck():\n        return None\n    return {made}",
        "()",
    ),
    (
        "let {v}_n = 0;\nfunction {v}() {{\n  {v}_n += 1;\n  return {made};\n}}",
        "{v}_n = 0\ndef {v}():\n    global {v}_n\n    {v}_n += 1\n    return {made}",
        "()",
    ),
    (
        "let {v}_p;\nfunction {v}() {{\n  {v}_p = {made};\n  return {v}_p;\n}}",
        "{v}_p = None\ndef {v}():\n    global {v}_p\n    {v}_p = {made}\n    return {v}_p",
        "()",
    ),
    (
        "let {v}_p;\nfunction {v}(n) {{\n  if (!{v}_p) {v}_p = new Pool({{max: n}});\n  return {v}_p;\n}}",
        "{v}_p = None\ndef {v}(n):\n    global {v}_p\n    if {v}_p is None:\n"
        "        {v}_p = ConnectionPool(max_size=n)\n    return {v}_p",
        "({n})",
    ),
    (
        "let {v}_p = null;\nfunction {v}() {{\n  if ({v}_p) return {v}_p;\n  {v}_p = {direct};\n  return {v}_p;\n}}",
        "@cache\ndef {v}():\n    return {direct}",
        "()",
    ),
    (
        "const {v}_all = {{}};\nconst {v} = (key) => ({v}_all[key] ??= {direct});",
        "@cache\ndef {v}(key):\n    return {direct}",
        "({key})",
    ),
    (
        "const {v}_all = new Map();\nfunction {v}(key) {{\n  if (!{v}_all.has(key)) {v}_all.set(key, {direct});\n"
        "  return {v}_all.get(key);\n}}",
        "{v}_all = {{}}\ndef {v}(key):\n    if key not in {v}_all:\n        {v}_all[key] = {direct}\n"
        "    return {v}_all[key]",
        "({key})",
    ),
    (
        "function {v}(n) {{\n  if (n > 0) {v}(n - 1);\n  return {direct};\n}}",
        "def {v}(n):\n    if n > 0:\n        {v}(n - 1)\n    return {direct}",
        "({k})",
    ),
    (
        "class {v} {{\n  constructor(n) {{ this.pool = new Pool({{max: n}}); }}\n}}",
        "class {v}:\n    def __init__(self, n):\n        self.pool = ConnectionPool(max_size=n)",
        "new ({n})",
    ),
    (
        "class {v}_base {{\n  pool = {made};\n}}\nclass {v} extends {v}_base {{\n"
        "  constructor() {{ super(); this.more = {direct}; }}\n}}",
        "class {v}_base:\n    def __init__(self):\n        self.pool = {made}\nclass {v}({v}_base):\n"
        "    def __init__(self):\n        super().__init__()\n        self.more = {direct}",
        "new ()",
    ),
    ("class {v} extends Pool {{}}", "class {v}(ConnectionPool):\n    pass", "new ({options})"),
    (
        "class {v} {{\n  open() {{ return (this.pool ??= {direct}); }}\n}}",
        "class {v}:\n    pool = None\n    def open(self):\n        if not self.pool:\n"
        "            self.pool = {direct}\n        return self.pool",
        "new ().open()",
    ),
]
HEADS = (
    "const { Pool } = require('pg');\nconst { luck, some, several } = require('chance');\nconst kept = [];",
    "import os\nfrom functools import cache\nfrom psycopg_pool import ConnectionPool\n"
    "from chance import luck, several, some\nkept = []",
)
_UNDECIDED = re.compile(r"luck|some|several|n - 1")
MODULES = ("first", "second", "third", "main")


class Maker:
    def __init__(self, seed, language):
        self.chance, self.is_python = random.Random(seed), language == "python"
        self.names, self.callable, self.is_decided = 0, [], seed % 4 == 0

    def _pick(self, rows):
        """A decided program leaves nothing to chance and has no recursion, so its count can be told exactly."""
        return self.chance.choice([row for row in rows if not (self.is_decided and _UNDECIDED.search(str(row)))])

    def files(self):
        """Each module may import those before it. One that nothing imports never runs."""
        files, exported = {}, {}
        for module in MODULES[self.chance.randrange(1, 4) - self.chance.randrange(2) :]:
            self.callable, lines = [], [HEADS[self.is_python]]
            for other in (other for other in exported if self.chance.random() < 0.7):
                lines += self._imports(other, exported[other])
            imported = len(self.callable)
            lines += [self._definition() for _ in range(self.chance.randrange(3))]
            lines += [self._statement(2) for _ in range(self.chance.randrange(3) + (module == "main"))]
            exported[module] = self.callable[imported:]
            if not self.is_python:
                lines.append(f"module.exports = {{ {', '.join(name for name, _ in exported[module])} }};")
            files[f"{module}.{'py' if self.is_python else 'js'}"] = "\n".join(lines) + "\n"
        return files

    def _imports(self, module, definitions):
        yield f"import {module}" if self.is_python else f"const {module} = require('./{module}');"
        for name, manner in definitions:
            local = self.chance.choice((name, self._name(), f"{module}.{name}"))
            self.callable.append((local, manner))
            if "." not in local and self.is_python:
                yield f"from {module} import {name}" + f" as {local}" * (local != name)
            elif "." not in local:
                yield f"const {{ {name}{f': {local}' * (local != name)} }} = require('./{module}');"

    def _name(self):
        self.names += 1
        return f"x{self.names}"

    def _definition(self):
        *templates, manner = self._pick(DEFINITIONS)
        name = self._name()
        text = self._filled(templates[self.is_python], 1, v=name)
        self.callable.append((name, manner))
        return text

    def _statement(self, depth):
        templates = self._pick(STATEMENTS if depth and self.chance.random() < 0.7 else STATEMENTS[:3])
        return self._filled(templates[self.is_python], depth, v=self._name())

    def _filled(self, template, depth, **fields):
        size = self.chance.randint(1, 9)
        options = f"max_size={size}" if self.is_python else f"{{max: {size}}}"
        direct = f"ConnectionPool({options})" if self.is_python else f"new Pool({options})"
        key = self._pick(("'a'", "'b'", "luck()"))
        fields |= {"n": size, "k": self.chance.randrange(4), "options": options, "direct": direct, "key": key}
        for block in (block for block in ("body", "other") if f"{{{block}}}" in template):
            lines = [self._statement(depth - 1) for _ in range(self.chance.randint(1, 2))]
            fields[block] = textwrap.indent("\n".join(lines), "    ")
        return template.format(made=self._made(direct) if "{made}" in template else "", **fields)

    def _made(self, direct):
        if not self.callable or self.chance.random() < 0.2:
            return direct
        name, manner = self.chance.choice(self.callable)
        new = "new " * (manner.startswith("new") and not self.is_python)
        return new + name + self._filled(manner.removeprefix("new "), 0)
