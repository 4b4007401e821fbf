import pytest
from support import report, write

DEFINITION = "definition: {image: shop, env: [DATABASE_URL]}"


@pytest.mark.parametrize(
    ("path", "text", "is_a_play"),
    [
        ("site.yml", f"- tasks:\n  - k8s:\n      {DEFINITION}\n", True),
        ("site.yml", f"- tasks:\n  - k8s:\n      name: shop\n      {DEFINITION}\n", True),
        ("site.yml", f"- tasks:\n  - kubernetes.core.k8s:\n      wait: true\n      {DEFINITION}\n", True),
        (".github/workflows/check.yml", "jobs:\n  k8s:\n    name: Check\n    runs-on: ubuntu-latest\n", False),
        (".github/workflows/check.yml", "jobs:\n  a:\n    strategy:\n      matrix:\n        k8s: [v1.30]\n", False),
    ],
)
def test_a_key_named_k8s_does_not_make_an_ansible_play(tmp_path, path, text, is_a_play):
    findings = report(write(tmp_path, {path: text}))["findings"]
    assert any("Ansible play" in finding["message"] for finding in findings) is is_a_play
