"""`refresh_before` and `stale_for`: one reader recomputes while the others keep getting the value."""

import threading
import time
from itertools import pairwise

import pytest

from harness import OK, QUEUED, eventually, in_parallel


@pytest.fixture
def age(direct):
    """`age(seconds_left)` stores an old value behind Respite's back."""
    return lambda seconds_left: direct("SET", "prod:c:k", "old", "EX", seconds_left)


def test_a_hot_key_is_recomputed_once_a_lifetime_and_nobody_else_waits(start_caching):
    lifetime, expiries = 4, 10
    fleet = [start_caching(refresh_before="2s") for _ in range(2)]
    readers = [sidecar.client() for sidecar in fleet for _ in range(25)]
    assert readers[0]("SET", "c:hot", 0, "EX", lifetime) == OK
    recomputes, enough = [], threading.Event()

    def poll(reader):
        while not enough.wait(0.05):
            if reader("GET", "c:hot") is None:
                recomputes.append(time.monotonic())
                time.sleep(0.5)
                assert reader("SET", "c:hot", len(recomputes), "EX", lifetime) == OK
                if len(recomputes) >= expiries:
                    enough.set()

    in_parallel(poll, readers)

    def total(name, **labels):
        return sum(sidecar.metric(name, cache="c", **labels) for sidecar in fleet)

    assert len(recomputes) == total("respite_refreshes_total", trigger="early", result="filled") == expiries
    assert all(later - earlier >= lifetime / 2 for earlier, later in pairwise(recomputes))
    assert total("respite_hold_duration_seconds_count") == total("respite_hits_total", from_="fill") == 0


def test_a_key_far_from_its_deadline_or_without_one_is_a_plain_hit(start_caching, age, direct):
    client = start_caching(refresh_before="30s").client()
    age(100)
    assert client("GET", "c:k") == b"old"
    direct("PERSIST", "prod:c:k")
    assert client("GET", "c:k") == b"old"


def test_one_reader_in_the_fleet_gets_the_false_miss(start_caching, age):
    fleet = [start_caching(refresh_before="30s") for _ in range(3)]
    age(25)
    replies = in_parallel(lambda reader: reader("GET", "c:k"), [each.client() for each in fleet * 10])
    assert (replies.count(None), replies.count(b"old")) == (1, 29)


@pytest.mark.parametrize("fill", ["SET c:k new EX 100 NX", "SETNX c:k new", "SET c:k new"])
def test_the_refreshers_write_replaces_the_value_and_restarts_its_lifetime(start_caching, age, fill):
    refresher = start_caching(refresh_before="30s", ttl="100s").client()
    age(25)
    assert refresher("GET", "c:k") is None
    assert refresher(*fill.split()) in (OK, 1)
    assert refresher("GET", "c:k") == b"new" and refresher("TTL", "c:k") > 60


def test_any_write_ends_the_refresh(start_caching, age):
    refresher, writer = [start_caching(refresh_before="30s").client() for _ in range(2)]
    age(25)
    assert refresher("GET", "c:k") is None
    assert writer("SET", "c:k", "newer", "EX", 100) == OK
    assert refresher("GET", "c:k") == b"newer"
    assert refresher("SET", "c:k", "late", "NX") is None
    assert writer("GET", "c:k") == b"newer"


def test_a_lifetime_shorter_than_the_window_is_not_refreshed_on_every_read(start_caching, age):
    refresher, reader = [start_caching(refresh_before="1h").client() for _ in range(2)]
    age(100)
    assert [refresher("GET", "c:k"), refresher("SET", "c:k", "new", "EX", 100)] == [None, OK]
    assert [client("GET", "c:k") for client in (refresher, reader) * 3] == [b"new"] * 6


def test_when_the_refresher_leaves_another_reader_refreshes(start_caching, age):
    here, there = start_caching(refresh_before="30s"), start_caching(refresh_before="30s")
    refresher, reader = here.client(), there.client()
    age(29)
    assert [refresher("GET", "c:k"), reader("GET", "c:k")] == [None, b"old"]
    refresher.close()
    eventually(lambda: reader("GET", "c:k") is None)
    assert here.metric("respite_refreshes_total", cache="c", trigger="early", result="failed") == 1


def test_no_false_miss_in_a_transaction_a_script_or_under_watch(start_caching, age):
    client = start_caching(refresh_before="30s").client()
    age(25)
    assert client.pipeline("MULTI", "GET c:k", "EXEC") == [OK, QUEUED, [b"old"]]
    assert client("EVAL", "return redis.call('GET', KEYS[1])", 1, "c:k") == b"old"
    assert client.pipeline("WATCH c:k", "GET c:k") == [OK, b"old"]


def test_a_one_key_mget_refreshes_like_a_get(start_caching, age):
    respite = start_caching(refresh_before="30s")
    age(25)
    assert [respite.client()("MGET", "c:k") for _ in range(2)] == [[None], [b"old"]]


def test_hashes_get_no_false_miss(start_caching):
    client = start_caching(refresh_before="30s").client()
    assert client.pipeline("HSET c:h f v", "EXPIRE c:h 25", "HGET c:h f") == [1, 1, b"v"]


@pytest.mark.parametrize(
    "write", [["SET c:k v EX 100"], ["SETEX c:k 100 v"], ["SET c:k v", "EXPIRE c:k 100"]]
)
def test_stale_for_is_added_in_redis_and_hidden_from_the_client(start_caching, direct, write):
    client = start_caching(stale_for="1000s").client()
    client.pipeline(*write)
    assert 1070 < direct("TTL", "prod:c:k") <= 1100 and 70 < client("TTL", "c:k") <= 100
    assert direct("GET", "prod:c:k") == b"v"


def test_past_the_deadline_the_first_reader_refreshes_and_the_rest_get_the_old_value(start_caching, age):
    here, there = start_caching(stale_for="1000s"), start_caching(stale_for="1000s")
    refresher, reader = here.client(), there.client()
    age(500)
    assert [refresher("GET", "c:k"), reader("GET", "c:k"), here.client()("GET", "c:k")] == [
        None,
        b"old",
        b"old",
    ]
    assert there.metric("respite_hits_total", cache="c", from_="stale") == 1
    assert refresher("SET", "c:k", "new", "EX", 100) == OK
    assert reader("GET", "c:k") == b"new"


def test_past_the_deadline_nothing_but_a_set_extends_the_key(start_caching, age, direct):
    client = start_caching(stale_for="1000s", ttl="100s").client()
    age(500)
    assert client.pipeline("TTL c:k", "PTTL c:k", "EXISTS c:k", "STRLEN c:k") == [0, 0, 1, 3]
    client("EXPIRE", "c:k", 100)
    client("GETEX", "c:k", "EX", 100)
    assert 0 < direct("TTL", "prod:c:k") <= 500
    assert client("SET", "c:k", "new") == OK
    assert client("TTL", "c:k") > 70
