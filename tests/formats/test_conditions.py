"""Conditions in a manifest's template, where the environment is known."""

import pytest
from support.layouts import deployment, peaks, scan

GIVEN = "environments: {default: {env: {stage: production}}}"


@pytest.mark.parametrize(
    ("expression", "known", "unknown"),
    [
        ("<%= stage == 'production' ? 6 : 1 %>", 30, (5, 30)),
        ("<%= stage != \"production\" ? 1 : stage == 'qa' ? 2 : 8 %>", 40, (5, 40)),
        ("<%= %w[qa production].include?(stage) ? 6 : 1 %>", 30, (5, 30)),
        ("<%= ENV['stage'] == 'qa' || big ? 6 : 1 %>", (5, 30), (5, 30)),
        ("{{ 6 if stage in ['production'] else 1 }}", 30, (5, 30)),
    ],
)
def test_a_choice_between_numbers(tmp_path, expression, known, unknown):
    files = {"api.yaml.erb": deployment(replicas=expression)}
    assert peaks(scan(tmp_path, files, config=GIVEN)) == {"default": known}
    assert peaks(scan(tmp_path, files)) == {"default": unknown}


@pytest.mark.parametrize(
    "lines",
    [
        ("<% if stage == 'qa' -%>", "<% elsif stage == 'production' %>", "<% else %>", "<% end %>"),
        ("<% unless stage == 'production' %>", "<% elsif stage != 'qa' %>", "<% else %>", "<% end %>"),
        ("{% if stage == 'qa' %}", "{% elif stage == 'production' %}", "{% else %}", "{% endif %}"),
        ('{{ if eq .stage "qa" }}', '{{ else if eq .stage "production" }}', "{{ else }}", "{{ end }}"),
    ],
)
def test_only_the_branch_that_is_taken_counts(tmp_path, lines):
    branches = "{}\n  replicas: 1\n{}\n  replicas: 7\n{}\n  replicas: 20\n{}".format(*lines)
    files = {"api.yaml.erb": deployment().replace("  replicas: 2", branches)}
    assert peaks(scan(tmp_path, files, config=GIVEN)) == {"default": 35}
    assert peaks(scan(tmp_path, files)) == {"default": (5, 100)}
