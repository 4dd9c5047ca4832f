"""docs/settings.md and docs/metrics.md list exactly what the program has."""

import re

import pytest
import yaml

from harness import eventually, run_respite
from harness.respite import REPOSITORY

SETTINGS = (REPOSITORY / "docs" / "settings.md").read_text()
METRICS = (REPOSITORY / "docs" / "metrics.md").read_text()


def table(page, first_heading):
    """The rows of all tables whose first column has this heading: {name: the other cells}."""
    rows = {}
    for lines in re.findall(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE):
        for line in lines.splitlines():
            name, *cells = (cell.strip() for cell in line.strip("|").split("|"))
            rows[name.strip("`")] = cells
    return rows


def flatten(settings, path=""):
    for name, value in settings.items():
        if name == "caches":
            yield from flatten(value[0], "caches[].")
        elif isinstance(value, dict):
            yield from flatten(value, f"{path}{name}.")
        else:
            yield path + name, value


@pytest.fixture
def check(tmp_path):
    def run(text):
        (tmp_path / "c.yaml").write_text(text)
        return run_respite("check", "--config", tmp_path / "c.yaml")

    return run


def test_every_setting_is_listed(check):
    # The error for an unknown setting names the known ones beside it.
    unknown = "{x: 1, clients: {x: 1}, limits: {x: 1}, upstream: {x: 1, tls: {x: 1}}, "
    output = check(unknown + "caches: [{x: 1, daily: {x: 1}}]}").output.replace("[0]", "[]")
    sections = dict(re.findall(r" (\S*)x: is not a setting; these are: (.*)", output))
    known = {section + name for section, names in sections.items() for name in names.split(", ")}
    assert set(table(SETTINGS, "Setting")) == known - {section.rstrip("[].") for section in sections}


def test_the_defaults_are_the_programs(check):
    output = check("environment: a\ncaches: [{match: '{date}', daily: {zone: UTC}}]").stdout
    actual = dict(flatten(yaml.load(output, yaml.BaseLoader)))
    stated = {name: cells[0] for name, cells in table(SETTINGS, "Setting").items()}
    assert {name for name, default in stated.items() if default != "none"} == set(actual)
    for name, default in stated.items():
        if literal := re.fullmatch("`([^`]*)`", default):
            assert (literal[1] == "[]" and actual[name] == []) or actual[name] in (
                literal[1],
                [literal[1]],
            ), name


def test_every_flag_is_listed():
    flags = dict(re.findall(r"(--[\w-]+ [A-Z]+) .*\[(RESPITE_\w+)\]", run_respite("--help").output))
    assert {flag: cells[0].strip("`") for flag, cells in table(SETTINGS, "Flag").items()} == flags


def test_the_examples_are_valid(check):
    results = [check(example) for example in re.findall(r"```yaml\n(.*?)```", SETTINGS, re.DOTALL)]
    assert results and [result.output for result in results if result.returncode] == []


def test_every_metric_is_listed_with_its_type_and_labels(start_respite):
    respite = start_respite(probes=["p"])
    respite.client().pipeline("GET k", "SWAPDB 0 1")
    metrics = eventually(lambda: "respite_probe_state" in (scrape := respite.metrics()) and scrape)
    listed = table(METRICS, "Metric")
    assert {name: cells[0] for name, cells in listed.items()} == dict(
        re.findall(r"# TYPE (\w+) (\w+)", metrics.text)
    )

    values = {
        label: set(re.findall("`(\\w+)`", cells[0])) for label, cells in table(METRICS, "Label").items()
    }
    for sample, labels, _ in metrics.samples:
        name = sample if sample in listed else sample.rsplit("_", 1)[0]
        assert set(labels) - {"le"} == set(re.findall(r"`(\w+)`", listed[name][1])), sample
        for label in set(labels) & {"from", "trigger", "result", "state", "cause", "limit"}:
            assert labels[label] in values[label], sample
