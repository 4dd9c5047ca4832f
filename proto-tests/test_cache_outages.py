"""What reads of `caches` keys get while Redis cannot be reached: `on_outage` and `fallback`."""

import time

import pytest

from harness import OK, eventually, is_error, is_outage


@pytest.fixture
def during_outage(start_caching, redis):
    """Starts a sidecar with those cache settings, then stops Redis, whose saved data has `c:k`."""

    def start(**cache):
        respite = start_caching(redis, **cache)
        assert redis.client().pipeline("SET prod:c:k old", "SAVE") == [OK, OK]
        redis.stop()
        respite.wait_for_upstream(up=False)
        return respite

    return start


def test_by_default_a_read_gets_the_error(during_outage):
    assert is_outage(during_outage().client()("GET", "c:k"), "not sent")


def test_a_fallback_stands_in_for_the_error_of_reads_only(during_outage):
    client = during_outage(fallback="[]").client()
    assert [client("GET", "c:k"), client("MGET", "c:a", "c:b")] == [b"[]", [b"[]", b"[]"]]
    assert all(map(is_outage, client.pipeline("SET c:k v", "GET other", "MGET c:k other")))


def test_outage_misses_are_coalesced_and_the_fill_goes_to_the_waiters(during_outage, protocol):
    respite = during_outage(on_outage="miss")
    filler = respite.client(protocol=protocol)
    assert filler("GET", "c:k") is None
    waiters = [respite.client(protocol=protocol).hold("GET", "c:k") for _ in range(3)]
    assert filler("SET", "c:k", "new", "EX", 100) == OK
    assert [waiter.read() for waiter in waiters] == [b"new"] * 3


def test_a_key_that_was_filled_in_an_outage_is_deleted_first_thing(during_outage, redis):
    respite = during_outage(on_outage="miss")
    client = respite.client()
    assert [client("GET", "c:k"), client("SET", "c:k", "new")] == [None, OK]
    redis.start()
    respite.wait_for_upstream()
    assert client("GET", "c:k") is None
    assert redis.client()("EXISTS", "prod:c:k") == 0


def test_every_other_write_gets_the_error(during_outage):
    client = during_outage(on_outage="miss").client()
    assert client("GET", "c:k") is None
    assert all(is_outage(client(*write.split())) for write in ("SET c:unread v", "INCR c:k", "DEL c:k"))


def test_outage_misses_are_rate_bounded(during_outage):
    client = during_outage(on_outage="miss", recompute_rate="1/s", wait="10ms").client()
    replies = [client("GET", f"c:{number}") for number in range(20)]
    assert replies[0] is None and any(is_error(reply, "ERR respite:", "recompute_rate") for reply in replies)


def test_a_silent_redis_is_an_outage_too(start_caching, redis):
    client = start_caching(redis, upstream={"timeout": "1s"}, on_outage="miss").client()
    assert client("SET", "c:k", "v") == OK
    redis.freeze()
    assert client("GET", "c:k") is None


def test_readers_that_are_held_when_redis_goes_are_not_stranded(start_caching, redis):
    here, there = [start_caching(redis, wait="2s", fallback="[]") for _ in range(2)]
    assert here.client()("GET", "c:k") is None
    waiters = [sidecar.client().hold("GET", "c:k") for sidecar in (here, there)]
    redis.stop()
    # A sidecar that loses its tracking connection first hands out a miss of its own.
    assert {waiter.read() for waiter in waiters} <= {b"[]", None}


def test_an_outage_miss_cannot_be_filled_over_a_delete_that_this_sidecar_never_saw(
    during_outage, start_caching, redis
):
    respite = during_outage(on_outage="miss")
    client = respite.client()
    assert client("GET", "c:k") is None
    redis.start()
    respite.wait_for_upstream()
    assert start_caching(redis).client()("DEL", "c:k") == 1
    assert client.pipeline("SET c:k late", "EXISTS c:k") == [OK, 0]
    assert [client("GET", "c:k"), client("SET", "c:k", "new"), client("GET", "c:k")] == [None, OK, b"new"]


def test_a_daily_key_that_was_filled_in_an_outage_is_deleted_too(during_outage, redis):
    assert redis.client()("SET", "prod:c:29990101", "old") == OK
    respite = during_outage(match="c:{date}", daily={"zone": "UTC"}, on_outage="miss")
    client = respite.client()
    assert [client("GET", "c:29990101"), client("SET", "c:29990101", "new")] == [None, OK]
    redis.start()
    respite.wait_for_upstream()
    assert client("GET", "c:29990101") is None


def test_an_owed_delete_that_redis_refused_at_first_is_still_ahead_of_the_next_read(during_outage, redis):
    respite = during_outage(on_outage="miss")
    client = respite.client()
    assert [client("GET", "c:k"), client("SET", "c:k", "new")] == [None, OK]
    redis.start(min_replicas_to_write=1)
    admin = redis.client()
    eventually(lambda: b"NOREPLICAS" in admin("INFO", "errorstats"))
    assert admin("CONFIG", "SET", "min-replicas-to-write", 0) == OK
    assert client("GET", "c:k") is None


def test_a_delete_for_a_database_that_does_not_exist_is_given_up(during_outage, redis):
    respite = during_outage(on_outage="miss")
    client = respite.client()
    assert [client("SELECT", 99), client("GET", "c:k"), client("SET", "c:k", 1)] == [OK, None, OK]
    redis.start()
    direct = redis.client()
    eventually(lambda: "errorstat_ERR" in direct.info("errorstats"))

    def is_quiet():
        before = direct.info("errorstats")
        time.sleep(0.6)
        return direct.info("errorstats") == before

    eventually(is_quiet)
