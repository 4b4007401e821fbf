import pytest
from support import ends, named, report, write
from support.layouts import CONFIG, deployment, peaks, places, said, scan

DIALECTS = {
    "api.yaml.j2": ("{% if big %}", "{%- elif mid %}", "{% else -%}", "{% endif %}"),
    "api.yaml.erb": ("<% if big %>", "<% elsif mid %>", "<% else %>", "<%- end -%>"),
    "api.yaml.tmpl": ("{{- if .Big }}", "{{ else if .Mid }}", "{{- else }}", "{{- end }}"),
}


@pytest.mark.parametrize("name", DIALECTS)
def test_a_number_that_depends_on_a_condition_is_a_range(tmp_path, name):
    branches = "{}\n  replicas: 9\n{}\n  replicas: 4\n{}\n  replicas: 2\n{}".format(*DIALECTS[name])
    scanned = scan(tmp_path, {name: deployment().replace("  replicas: 2", branches)})
    assert peaks(scanned) == {"default": (10, 45)}


def test_what_no_condition_touches_is_exact_and_keeps_its_line(tmp_path):
    text = "{# a note #}\n" + deployment() + "{% if debug %}\n            - {name: LOG, value: all}\n{% endif %}\n"
    scanned = scan(tmp_path, {"api.yaml.j2": text})
    assert peaks(scanned) == {"default": 10}
    assert places(scanned) == ("api.yaml.j2:6", "api.yaml.j2:16")


def test_a_pool_that_only_one_branch_sets_is_unknown(tmp_path):
    text = deployment().replace("            - name: DB_POOL", "{% if tuned %}\n            - name: DB_POOL")
    scanned = scan(tmp_path, {"api.yaml.j2": text + "{% endif %}\n"})
    assert ends(named(scanned, "workload", "api")["connections"][0]["pool"])[1] is None


def test_a_conditional_workload_counts(tmp_path):
    text = deployment() + "{% if mail %}\n---\n" + deployment("mailer") + "{% endif %}\n"
    assert peaks(scan(tmp_path, {"api.yaml.j2": text})) == {"default": 20}


def test_a_loop_is_a_gap(tmp_path):
    text = "{% for name in names %}\n---\n" + deployment("'{{ name }}'") + "{% endfor %}\n"
    assert said(scan(tmp_path, {"api.yaml.j2": text}), "unreadable-file")


def test_a_file_that_environments_link_to_is_their_base(tmp_path):
    write(tmp_path, {"connguard.yaml": CONFIG, "deploy/api.yaml": deployment()})
    for name in ("production", "staging"):
        (tmp_path / "deploy" / name).mkdir()
        (tmp_path / "deploy" / name / "api.yaml").symlink_to("../api.yaml")
    assert peaks(report(tmp_path)) == {"prod": 10, "staging": 10}


def test_an_ephemeral_overlay_is_no_part_of_production(tmp_path):
    files = {"overlays/prod/api.yaml": deployment(), "overlays/ephemeral/api.yaml": deployment("pr", 1)}
    assert peaks(scan(tmp_path, files | {"apps/preview/app.yaml": deployment("preview", 4)})) == {
        "prod": 30,
        "ephemeral": 25,
    }
