"""`respite status`, and how the commands that talk to a running proxy reach it."""

import json
import signal
import time

import pytest
import yaml

from harness import OK, eventually, free_port, is_error, run_respite


def status(respite):
    result = respite.run("status", "--json")
    assert result.returncode == 0, result.output
    return json.loads(result.stdout)


def advice(respite, kind):
    [tip] = eventually(
        lambda: [tip for tip in status(respite)["advice"] if tip["kind"] == kind], interval=0.2
    )
    assert tip["problem"] in respite.run("status").output
    return yaml.safe_load(tip["settings"])


def test_it_reports_the_hit_rate_and_the_recomputes_saved(start_caching):
    respite = start_caching()
    filler = respite.client()
    assert filler("GET", "c:k") is None
    waiters = [respite.client().hold("GET", "c:k") for _ in range(2)]
    assert filler("SET", "c:k", "v") == OK
    assert [waiter.read() for waiter in waiters] + [filler("GET", "c:k")] == [b"v"] * 3

    report = status(respite)
    assert (report["environment"], report["upstream_up"], report["advice"]) == ("prod", True, [])
    assert {"hit_rate": 0.75, "hits": 3, "misses": 1, "recomputes_saved": 2}.items() <= report["caches"][
        "c"
    ].items()
    assert "c 75.0% 3 1 2 0 0 0".split() in [
        line.split() for line in respite.run("status").output.splitlines()
    ]


@pytest.mark.parametrize("stem", [b"ranking:", b'odd "*{x}\n\xff:'], ids=["plain", "odd"])
def test_the_advice_for_a_stampede_is_an_entry_that_stops_it(start_respite, stem):
    respite = start_respite(wait="50ms")
    readers = [respite.client() for _ in range(5)]
    assert [reader("GET", stem + b"17") for reader in readers] == [None] * 5
    time.sleep(0.5)
    assert [reader("SET", stem + b"17", "v") for reader in readers] == [OK] * 5

    [entry] = advice(respite, "stampede")
    assert "wait" in entry
    respite.write_settings(caches=[dict(entry, name="advised")])
    respite.signal(signal.SIGHUP)
    eventually(lambda: status(respite)["advice"] == [], interval=0.2)
    assert respite.client()("GET", stem + b"18") is None
    assert respite.metric("respite_misses_total", cache="advised") == 1


def test_a_wait_shorter_than_the_recompute_is_pointed_out(start_caching):
    respite = start_caching(wait="50ms")
    filler = respite.client()
    assert [filler("GET", "c:k"), respite.client()("GET", "c:k")] == [None, None]
    time.sleep(0.2)
    assert filler("SET", "c:k", "v") == OK
    assert advice(respite, "short_wait")["wait"] != "50ms"


def test_holds_cut_short_are_pointed_out(start_caching):
    respite = start_caching()
    assert respite.client()("GET", "c:k") is None
    multiplexed = respite.client().hold("GET", "c:k")
    multiplexed.send("GET", "other")
    assert [multiplexed.read(), multiplexed.read()] == [None, None]
    assert "refresh_before" in advice(respite, "cut_short")


def test_any_client_can_send_the_command(respite, protocol):
    client = respite.client(protocol=protocol)
    assert b"Environment prod" in client("respite", "status")
    assert "STATUS [JSON]" in client("RESPITE", "HELP")
    for wrong in "NOSUCH", "STATUS x", "RESOLVE", "SEED k", "SEED k v TTL", "INVALIDATE", "INVALIDATE a b":
        assert is_error(client("RESPITE", *wrong.split()), "ERR respite:", "RESPITE HELP")
    assert is_error(client("RESPITE"))


@pytest.mark.parametrize("source", ["url", "user", "upstream file", "clients file"])
def test_it_authenticates_as_the_settings_say(start_respite, start_redis, tmp_path, source):
    redis = start_redis(password="upstream")
    assert redis.client()("ACL", "SETUSER", "app", "on", ">apps", "~*", "&*", "+@all") == OK
    for name in "upstream", "clients":
        (tmp_path / name).write_text(name + "\n")
    in_url = {"url": redis.url.replace("//", "//:upstream@")}
    settings = {
        "url": {"upstream": in_url},
        "user": {"upstream": {"url": redis.url.replace("//", "//app:apps@")}},
        "upstream file": {"upstream": {"url": redis.url, "password_file": str(tmp_path / "upstream")}},
        "clients file": {"upstream": in_url, "clients": {"password_file": str(tmp_path / "clients")}},
    }[source]
    respite = start_respite(**settings)
    assert status(respite)["upstream_up"]
    stranger = run_respite("status", "--environment", "prod", "--listen", respite.settings["listen"])
    assert stranger.returncode == 1 and "NOAUTH" in stranger.output and "--config" in stranger.output


def test_it_reaches_a_unix_socket(start_respite, tmp_path):
    assert status(start_respite(listen=f"unix:{tmp_path}/respite.sock"))["upstream_up"]


def test_with_no_proxy_running_it_says_where_it_looked():
    address = f"127.0.0.1:{free_port()}"
    result = run_respite("status", "--environment", "prod", "--listen", address)
    assert result.returncode == 1 and address in result.output and "is it running" in result.output
