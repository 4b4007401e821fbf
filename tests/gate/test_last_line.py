from support import commit, run, write
from support.shop import shop


def test_a_change_at_fault_has_the_last_word_where_the_fleet_fits(tmp_path):
    commit(tmp_path, {**shop(3), "deploy/app.conf": "db_pool_size = 5\n"})
    done = run(write(tmp_path, {"deploy/app.conf": "db_pool_size = 50\n"}), "scan", "--base", "HEAD")
    assert (done.exit_code, done.output.splitlines()[-1].partition(" · ")[0]) == (3, "This change: incomplete")
