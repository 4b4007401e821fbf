from support import run
from support.shop import CONFIG, change, shop

ACCEPTED = CONFIG + "    accept: {peak: 200, reason: pools fill lazily}\n"


def test_a_change_within_an_accepted_peak_is_not_said_to_fit(tmp_path):
    done = run(change(tmp_path, shop(most=16), shop(most=20, config=ACCEPTED)), "scan", "--base", "HEAD")
    words = " ".join(done.output.split())
    assert done.exit_code == 0
    assert "within its connection budget or its accepted peak" in words
    assert "default · orders ACCEPTED peak 160 → 200, budget 149" in words
