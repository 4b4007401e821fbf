import pytest

from connguard.catalog import paths


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("app/lib", "deployed run own source"),
        ("app/migrations", "deployed run own"),
        ("app/dist", "deployed run"),
        ("services/docs", "deployed own"),
        ("envs/test", "deployed"),
        ("docs", "own"),
        (".planning/phases", "run own"),
        ("app/src/test", ""),
        ("app/Vendor/lib", ""),
        ("contests", "deployed run own source"),
    ],
)
def test_each_question_leaves_out_its_own_folders(folder, expected):
    file = f"{folder}/main.py"
    answers = {
        "deployed": not paths.skipped_folder(folder, "."),
        "run": paths.is_run(file),
        "own": paths.is_own_file(file),
        "source": paths.is_source(file),
    }
    assert [question for question, holds in answers.items() if holds] == expected.split()


def test_a_folder_that_was_asked_for_is_not_skipped():
    assert paths.skipped_folder("examples/shop", "examples") is None
    assert paths.skipped_folder("examples/shop/tests/one", "examples") == "examples/shop/tests"
