import pytest
from support import write

from connguard.clients.source import read_application
from connguard.files.listing import open_tree

CODE = """
    const { Pool } = require("pg");
    const url = process.env.DATABASE_URL;
    module.exports = url ? new Pool({ connectionString: url, max: 20 }) : new Pool({ max: 2 });
"""


@pytest.mark.parametrize(("has_unread_env", "expected"), [(False, (2, 2)), (True, (2, 20))])
def test_a_url_may_come_from_a_secret_that_was_not_read(tmp_path, has_unread_env, expected):
    tree, _ = open_tree([write(tmp_path, {"db.js": CODE})], tmp_path)
    (pool,) = read_application(tree, ".", {}, [], None, None, has_unread_env).pools
    assert pool.size.ends == expected
