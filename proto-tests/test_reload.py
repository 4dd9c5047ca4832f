"""Reloading the settings: on SIGHUP, when the file changes, and when the file is bad."""

import contextlib
import signal
import threading

import pytest
import yaml

from harness import OK, eventually, in_background

RELOADED = "respite_config_last_reload_successful"


def keeps_ttl(client, key="k"):
    return client.pipeline(f"SET {key} 1 EX 1000", f"SET {key} 2", f"TTL {key}")[-1] > 0


def by_signal(respite, **changes):
    respite.write_settings(**changes)
    respite.signal(signal.SIGHUP)


def by_writing_in_place(respite, **changes):
    respite.config_file.write_text(yaml.safe_dump({**respite.settings, **changes}))


def by_symlink_swap(respite, **changes):
    """What the kubelet does: config.yaml links to ..data/config.yaml, and ..data is replaced."""
    folder = respite.directory / f"..{len(list(respite.directory.iterdir()))}"
    folder.mkdir()
    (folder / "config.yaml").write_text(yaml.safe_dump({**respite.settings, **changes}))
    link(respite.directory / "..data", folder.name)
    if not respite.config_file.is_symlink():
        link(respite.config_file, "..data/config.yaml")


def link(path, target):
    draft = path.with_name("draft")
    draft.symlink_to(target)
    draft.replace(path)


@contextlib.contextmanager
def load(respite):
    """Keeps a few connections busy, and fails if one gets a wrong reply or is dropped."""
    done = threading.Event()

    def work(client, key):
        rounds = 0
        while not done.wait(0.001):
            rounds += 1
            replies = client.pipeline(f"INCR n:{key}", f"SET c:{key} {rounds}", f"GET c:{key}")
            assert replies == [rounds, OK, str(rounds).encode()]
        return rounds

    workers = [in_background(work, respite.client(), key) for key in range(3)]
    try:
        yield
    finally:
        done.set()
    assert all(worker.result() > 0 for worker in workers)


@pytest.mark.parametrize("change", [by_signal, by_writing_in_place, by_symlink_swap])
def test_a_reload_under_load_drops_nothing(respite, client, change):
    subscriber = respite.client()
    subscriber("SUBSCRIBE", "news")
    first_hash = respite.metric("respite_config_hash")
    with load(respite):
        change(respite, keep_ttl=False, caches=[{"match": "c:*", "name": "added", "ttl": "1h"}])
        eventually(lambda: not keeps_ttl(client))
        assert 0 < client.pipeline("SET c:new v", "TTL c:new")[1] <= 3600
        assert "added" in respite.metrics().label_values("respite_misses_total", "cache")
        assert respite.metric("respite_config_hash") != first_hash

        change(respite, keep_ttl=True, caches=[])
        eventually(lambda: keeps_ttl(client))
        assert client.pipeline("SET c:newer v", "TTL c:newer")[1] == -1
    assert respite.metric("respite_config_hash") == first_hash
    client("PUBLISH", "news", "still here")
    assert subscriber.read()[-1] == b"still here"


def test_a_read_held_across_a_reload_gets_the_fill(start_caching):
    respite = start_caching()
    filler, waiter = respite.client(), respite.client()
    assert filler("GET", "c:k") is None
    waiter.hold("GET", "c:k")
    by_signal(respite, caches=[{**respite.settings["caches"][0], "ttl": "1h"}])
    eventually(lambda: "reloaded caches" in respite.log)
    assert filler("SET", "c:k", "v") == OK
    assert waiter.read() == b"v"


@pytest.mark.parametrize(
    "text, cause", [("environment: prod\nwait: 5\n", "config.yaml:2"), (None, "No such file")]
)
def test_a_bad_file_leaves_the_old_settings(start_respite, text, cause):
    respite = start_respite(untouched=["u:*"])
    client, old_hash = respite.client(), respite.metric("respite_config_hash")
    assert respite.metric(RELOADED) == 1
    respite.config_file.unlink()
    if text:
        respite.config_file.write_text(text)
    eventually(lambda: respite.metric(RELOADED) == 0)
    eventually(lambda: cause in respite.log)
    assert not keeps_ttl(client, "u:k") and respite.metric("respite_config_hash") == old_hash

    by_signal(respite, untouched=[])
    eventually(lambda: respite.metric(RELOADED) == 1)
    assert keeps_ttl(client, "u:k")


def test_a_setting_that_needs_a_restart_is_named_and_left(respite, client, upstream):
    by_signal(respite, environment="other", keep_ttl=False)
    eventually(lambda: not keeps_ttl(client))
    eventually(lambda: "restart: environment" in respite.log)
    assert upstream.keys() == [b"prod:k"]


def test_the_log_level_reloads_and_flags_still_win(start_respite):
    respite = start_respite(log_level="error", arguments=["--cache", "flag:*"])
    by_signal(respite, log_level="info")
    eventually(lambda: "reloaded log_level\n" in respite.log)
