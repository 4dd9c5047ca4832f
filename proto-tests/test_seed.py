"""`respite seed` and the probes that watch what it published."""

import json

import pytest

from harness import OK, eventually, is_error


def probes(respite):
    return json.loads(respite.run("status", "--json").stdout)["probes"]


def test_a_scheduled_job_precomputes_a_ranking_and_the_probe_tells_when_it_sticks(start_respite):
    respite = start_respite(probes=["ranking:24h"])
    client = respite.client()
    for ranking in b"[1]", b"[2]":
        assert respite.run("seed", "ranking:24h", "--replace", "--ttl", "2h", stdin=ranking).returncode == 0
        assert client("GET", "ranking:24h") == ranking and 7100 < client("TTL", "ranking:24h") <= 7200
    eventually(lambda: probes(respite) == {"ranking:24h": "ok"}, interval=0.2)

    assert respite.run("seed", "ranking:24h", "--replace", "--ttl", "2s", stdin=b"[3]").returncode == 0
    eventually(lambda: respite.metric("respite_probe_state", probe="ranking:24h", state="missing"))
    assert client("GET", "ranking:24h") is None


@pytest.mark.standalone
def test_values_are_bytes(respite, client):
    value = bytes(range(256)) * 20_000 + b"\r\n"
    assert respite.run("seed", "k", "--ttl", "1h", "--db", 3, stdin=value).returncode == 0
    assert client.pipeline("SELECT 3", "GET k") == [OK, value]


def test_a_replacement_keeps_the_expiry(start_respite):
    respite = start_respite(keep_ttl=False)
    assert respite.run("seed", "k", "--ttl", "100s", stdin=b"a").returncode == 0
    assert respite.run("seed", "k", "--replace", stdin=b"b").output.startswith("replaced k (1 bytes, expires")
    assert respite.client()("GET", "k") == b"b" and 70 < respite.client()("TTL", "k") <= 100


@pytest.mark.parametrize(
    "there, arguments, value, words",
    [
        (
            "SET k secret EX 100",
            ["--ttl", "1h"],
            b"v",
            ["another value", "6 bytes", "expires in", "--replace"],
        ),
        ("RPUSH k secret", ["--ttl", "1h"], b"v", ["not a string", "--replace"]),
        ("SET k v", ["--ttl", "1h"], b"v", ["no expiry", "--replace"]),
        ("SET k secret", ["--replace"], b"v", ["no expiry", "nothing was written", "--ttl"]),
        ("DEL k", [], b"v", ["no expiry", "nothing was written", "--ttl"]),
        ("SET k secret EX 100", ["--replace"], b"", ["empty", "nothing was written"]),
        ("DEL k", ["--ttl", "60"], b"v", ["ttl", "unit"]),
        ("DEL k", ["--ttl", "0s"], b"v", ["ttl", "above 0"]),
    ],
)
def test_a_failed_seed_changes_nothing_and_says_what_to_do(respite, client, there, arguments, value, words):
    client(*there.split())
    before = client.pipeline("DUMP k", "PEXPIRETIME k")
    result = respite.run("seed", "k", *arguments, stdin=value)
    assert result.returncode == 1 and result.stdout == b"" and "secret" not in result.output
    assert all(word in result.output for word in words), result.output
    assert client.pipeline("DUMP k", "PEXPIRETIME k") == before


def test_a_seed_takes_its_caches_ttl_and_wakes_the_waiters(start_caching):
    here, there = start_caching(ttl="100s"), start_caching(ttl="100s")
    assert there.client()("GET", "c:k") is None
    waiter = there.client().hold("GET", "c:k")
    assert here.run("seed", "c:k", stdin=b"v").returncode == 0
    assert waiter.read() == b"v" and 70 < waiter("TTL", "c:k") <= 100


def test_a_seed_is_not_mistaken_for_a_late_fill(start_caching):
    respite = start_caching(ttl="100s")
    client = respite.client()
    assert [client("GET", "c:k"), client("DEL", "c:k")] == [None, 0]
    assert respite.run("seed", "c:k", stdin=b"v").returncode == 0
    assert client("GET", "c:k") == b"v"


def test_a_seed_keeps_its_place_in_a_pipeline(client):
    replies = client.pipeline("SET k a EX 100", "RESPITE SEED k b REPLACE", "GET k")
    assert replies[1].startswith(b"replaced k") and replies[2] == b"b"
    assert is_error(client("RESPITE", "SEED", "__respite__:k", "v", "TTL", "1h"), "ERR respite:")


def test_probes_follow_a_reload_and_know_nothing_in_an_outage(start_respite, redis):
    respite = start_respite(redis, probes=["a"])
    eventually(lambda: respite.metric("respite_probe_state", probe="a", state="missing"))
    respite.write_settings(probes=["b"])
    eventually(lambda: respite.metrics().label_values("respite_probe_state", "probe") == {"b"})
    redis.stop()
    eventually(lambda: "respite_probe_state" not in respite.metrics())
    assert probes(respite) == {"b": "unknown"}
    assert "not sent" in respite.run("seed", "k", "--ttl", "1h", stdin=b"v").output
