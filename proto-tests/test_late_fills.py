"""A value that was computed before a delete must not be stored after it."""

import time

import pytest

from harness import OK, QUEUED


@pytest.mark.parametrize("same_sidecar", [True, False], ids=["here", "elsewhere"])
@pytest.mark.parametrize(
    "delete",
    [
        ["DEL c:k"],
        ["UNLINK other c:k"],
        ["GETDEL c:k"],
        ["MULTI", "DEL c:k", "EXEC"],
        [("EVAL", "return redis.call('DEL', KEYS[1])", 1, "c:k")],
        ["FLUSHDB"],
    ],
    ids=["del", "unlink", "getdel", "transaction", "script", "flushdb"],
)
def test_a_fill_after_a_delete_leaves_the_key_absent(start_caching, direct, delete, same_sidecar):
    here = start_caching()
    filler, deleter = here.client(), (here if same_sidecar else start_caching()).client()
    assert filler("GET", "c:k") is None
    deleter.pipeline(*delete)
    assert filler("SET", "c:k", "old") == OK
    assert direct("EXISTS", "prod:c:k") == 0
    assert here.metric("respite_refreshes_total", cache="c", result="discarded") == 1

    assert [filler("GET", "c:k"), filler("SET", "c:k", "new"), filler("GET", "c:k")] == [None, OK, b"new"]


@pytest.mark.parametrize(
    "fill, replies",
    [
        (["SET c:k old NX EX 100"], [OK]),
        (["SETEX c:k 100 old"], [OK]),
        (["PSETEX c:k 100000 old"], [OK]),
        (["SETNX c:k old"], [1]),
        (["MSET c:k old"], [OK]),
        (["MULTI", "SET c:k old", "EXEC"], [OK, QUEUED, [OK]]),
    ],
    ids=["set", "setex", "psetex", "setnx", "mset", "transaction"],
)
def test_every_kind_of_fill_is_discarded_whatever_its_connection(start_caching, direct, fill, replies):
    here, there = start_caching(), start_caching()
    assert here.client()("GET", "c:k") is None
    assert there.client()("DEL", "c:k") == 0
    assert here.client().pipeline(*fill) == replies
    assert direct("EXISTS", "prod:c:k") == 0


def test_an_mset_loses_only_its_late_keys(start_caching):
    filler, deleter = start_caching().client(), start_caching().client()
    assert filler("MGET", "c:{t}late", "c:{t}fine") == [None, None]
    deleter("DEL", "c:{t}late")
    assert filler("MSET", "c:{t}late", 1, "c:{t}fine", 2, "{t}plain", 3) == OK
    assert deleter("MGET", "c:{t}late", "c:{t}fine", "{t}plain") == [None, b"2", b"3"]


@pytest.mark.parametrize("write", ["INCR c:k", "APPEND c:k v", "HSET c:k f v", "GETSET c:k v"])
def test_other_writes_are_never_discarded(start_caching, direct, write):
    filler = start_caching().client()
    assert filler("GET", "c:k") is None
    start_caching().client()("DEL", "c:k")
    filler(*write.split())
    assert direct("EXISTS", "prod:c:k") == 1


def test_a_late_fill_cannot_pass_as_the_next_readers(start_caching, direct):
    here, there = start_caching(wait="100ms"), start_caching()
    slow, quick = here.client(), here.client()
    assert slow("GET", "c:k") is None
    there.client()("DEL", "c:k")
    assert quick("GET", "c:k") is None
    for filler, value in (quick, "new"), (slow, "old"):
        assert filler("SET", "c:k", value) == OK
    assert direct("GET", "prod:c:k") in (None, b"new")
    assert slow.pipeline("SET c:k newer", "GET c:k") == [OK, b"newer"]


def test_a_miss_from_a_timed_out_hold_counts_too(start_caching, direct):
    holder, waiter = start_caching().client(), start_caching(wait="50ms").client()
    assert [holder("GET", "c:k"), waiter("GET", "c:k")] == [None, None]
    assert [holder("SET", "c:k", "old"), holder("DEL", "c:k")] == [OK, 1]
    assert waiter("SET", "c:k", "old") == OK
    assert direct("EXISTS", "prod:c:k") == 0


def test_a_write_that_answers_no_miss_is_kept(start_caching):
    client = start_caching().client()
    assert client.pipeline("SET c:k 1", "DEL c:k", "SET c:k 2", "GET c:k") == [OK, 1, OK, b"2"]


def test_discarding_stops_once_the_lease_has_passed(start_caching):
    client = start_caching(wait="100ms", lease="200ms").client()
    assert [client("GET", "c:k"), client("DEL", "c:k")] == [None, 0]
    time.sleep(1)
    assert client.pipeline("SET c:k v", "GET c:k") == [OK, b"v"]


@pytest.mark.parametrize("missed_again", [False, True])
def test_a_fill_is_judged_even_after_a_flood_of_other_misses(start_caching, direct, missed_again):
    client, there = start_caching().client(), start_caching().client()
    assert [client("GET", "c:late"), client("GET", "c:fine")] == [None, None]
    for number in range(200):
        assert client("GET", f"c:{number}:" + "x" * 100_000) is None
    there("DEL", "c:late")
    if missed_again:
        assert client("GET", "c:late") is None
    assert client.pipeline("SET c:late old", "SET c:fine v", "SET c:unread v") == [OK] * 3
    assert [direct("GET", f"prod:c:{name}") for name in ("late", "fine", "unread")] == [None, b"v", b"v"]
