"""What the source opens, beside what the manifest says."""


def test_a_pool_variable_does_not_bound_source_that_is_damaged(scan):
    code = "const {Pool} = require('pg')\nmodule.exports = new Pool({max: 80 )))"
    files = {"Dockerfile": "FROM node", "package.json": '{"dependencies": {"pg": "8"}}', "a.js": code}
    assert scan({"DB_POOL": "5"}, files).opens[1] is None


def test_the_overflow_of_several_pools_is_not_certain_on_each_server(scan):
    engines = "".join(f"{name} = create_engine(url(), pool_size=1)\n" for name in "abc")
    code = f"from sqlalchemy import create_engine\n{engines}if flag():\n  d = create_engine(url(), pool_size=1)"
    files = {"Dockerfile": "FROM python", "requirements.txt": "sqlalchemy", "main.py": code}
    low, high = scan({"DB_HOST": "a.internal", "READ_DB_HOST": "b.internal"}, files, url=None).opens
    assert low <= 33
    assert high >= 44


def test_a_damaged_file_elsewhere_leaves_the_variable_its_say(scan):
    code = "const {Pool} = require('pg')\nrequire('./text')\nmodule.exports = new Pool({max: require('kit').size()})"
    files = {"Dockerfile": "FROM node", "package.json": '{"dependencies": {"pg": "8"}}', "a.js": code}
    assert scan({"DB_POOL": "5"}, files | {"text.js": "const nothing = '\0'"}).pool[0] == 5


def test_a_pool_variable_does_not_bound_a_pool_for_each_request(scan):
    code = "const {Pool} = require('pg')\nrequire('express')().get('/', (q, r) => new Pool(kit.of()).query(q))"
    files = {"Dockerfile": "FROM node", "package.json": '{"dependencies": {"pg": "8", "express": "4"}}', "a.js": code}
    assert scan({"DB_POOL": "5"}, files).opens[1] is None
