import pytest

from connguard.formats import dotenv, jsonc


@pytest.mark.parametrize("line", ["POOL=20 #per process", "POOL='20' # per process", 'POOL="20"#x', "POOL = 20 ; note"])
def test_a_comment_after_a_value_is_no_part_of_it(line):
    assert dotenv.sections(line, ".env")[""]["POOL"].integer() == 20


def test_a_sign_inside_a_value_starts_no_comment():
    assert dotenv.sections("DSN=Host=db ;Max=5;a#b", ".env")[""]["DSN"].text() == "Host=db ;Max=5;a#b"


def test_a_comment_in_json_moves_no_value():
    assert jsonc.document('{/* most */ "pool": 20}', "a.json").child("pool").source.column == 21
