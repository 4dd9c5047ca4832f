"""The alerts and the dashboard, against a real Prometheus that scrapes a real Respite."""

import itertools
import json
import math
import os
import re

from support import DEPLOY, load, prometheus, run, stampede

from harness import eventually

RULES = load("prometheus/alerts.yaml")["groups"][0]["rules"]
PANELS = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
CACHES = [{"match": "ranking:*", "name": "ranking", "ttl": "1m"}]


def as_grafana_sends_it(expression):
    return re.sub(r"\$(namespace|job|cache)", ".*", re.sub(r"\$__(rate_interval|range)", "1m", expression))


def test_promtool_accepts_the_metrics(start_respite):
    respite = start_respite(caches=CACHES, probes=["ranking:top"], wait="10s")
    assert stampede(respite.address, "ranking:1") == 1
    assert run("/usr/bin/promtool", "check", "metrics", input=respite.metrics().text) == ""


def test_each_alert_passes_a_unit_test():
    assert "SUCCESS" in run("/usr/bin/promtool", "test", "rules", DEPLOY / "prometheus/alerts_test.yaml")
    tests = load("prometheus/alerts_test.yaml")["tests"]
    tested = {
        check["alertname"] for test in tests for check in test["alert_rule_test"] if check["exp_alerts"]
    }
    assert tested == {rule["alert"] for rule in RULES}


def test_every_query_finds_data(start_respite, redis, tmp_path):
    respite = start_respite(redis, caches=CACHES, probes=["ranking:top"], wait="10s")
    target = {"job_name": "shop", "static_configs": [{"targets": [f"127.0.0.1:{respite.admin_port}"]}]}
    dashboard = [as_grafana_sends_it(target["expr"]) for panel in PANELS for target in panel["targets"]]
    alerts = [name for rule in RULES for name in re.findall(r"respite_\w+(?:\{.*?\})?", rule["expr"])]
    keys = (f"ranking:{number}" for number in itertools.count())

    def has_data(expression):
        return any(not math.isnan(float(series["value"][1])) for series in query(expression))

    def all_have_data():
        stampede(respite.address, next(keys), readers=3)
        respite.client()("SWAPDB", 0, 1)
        assert [expression for expression in dashboard + alerts if not has_data(expression)] == []
        return True

    def firing():
        return {rule["alert"] for rule in RULES if query(rule["expr"])}

    with prometheus("/usr/bin/prometheus", tmp_path, target) as query:
        eventually(all_have_data, timeout=60)
        assert firing() == {"RespiteProbeMissing"}
        redis.stop()
        eventually(lambda: "RespiteUpstreamDown" in firing())


def test_the_compose_file_is_valid_and_mounts_what_exists():
    command = ["docker-compose", "--file", DEPLOY / "compose/compose.yaml", "config", "--format", "json"]
    services = json.loads(run(*command, env={**os.environ, "REDIS_PASSWORD": "x"}))["services"]
    mounts = [mount["source"] for service in services.values() for mount in service.get("volumes", [])]
    assert mounts and all(map(os.path.exists, mounts))
    assert "SUCCESS" in run(
        "/usr/bin/promtool", "check", "config", "--syntax-only", DEPLOY / "compose/prometheus.yaml"
    )
