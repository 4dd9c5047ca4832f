"""On `caches` keys, all sidecars together hand out one miss, and the other readers wait for its fill."""

import time

import pytest

from harness import OK, QUEUED, eventually, in_parallel, is_error


def test_a_fleet_recomputes_once_every_time(start_caching):
    fleet = [start_caching() for _ in range(8)]
    readers = [sidecar.client() for sidecar in fleet for _ in range(25)]

    def recomputes(reader, key):
        value = reader("GET", key)
        if value is None:
            time.sleep(0.05)
            assert reader("SET", key, "answer", "EX", 100) == OK
        assert value in (None, b"answer")
        return value is None

    for turn in range(5):
        assert sum(in_parallel(lambda reader: recomputes(reader, f"c:{turn}"), readers)) == 1

    def total(name, **labels):
        return sum(sidecar.metric(name, cache="c", **labels) for sidecar in fleet)

    assert (total("respite_misses_total"), total("respite_hits_total")) == (5, 5 * 199)
    assert total("respite_refreshes_total", trigger="miss", result="filled") == 5
    assert total("respite_refresh_duration_seconds_count") == 5
    assert total("respite_hold_timeouts_total") == 0


def test_the_flag_makes_a_cache_too(start_respite):
    here, there = [start_respite(arguments=["--cache", "c:*"], wait="9s") for _ in range(2)]
    filler = here.client()
    assert filler("GET", "c:k") is None
    waiter = there.client().hold("GET", "c:k")
    assert filler("SET", "c:k", "v") == OK
    assert waiter.read() == b"v"
    assert there.metric("respite_hits_total", cache="c:*", from_="fill") == 1


@pytest.mark.parametrize(
    "read, reply",
    [("GET c:{k}", b"v"), ("GETEX c:{k} EX 50", b"v"), ("MGET c:{k}other c:{k}", [b"0", b"v"])],
)
def test_every_kind_of_read_is_held(start_caching, protocol, read, reply):
    filler = start_caching().client(protocol=protocol)
    assert filler.pipeline("SET c:{k}other 0", "GET c:{k}") == [OK, None]
    waiter = start_caching().client(protocol=protocol).hold(*read.split())
    assert filler("SET", "c:{k}", "v") == OK
    assert waiter.read() == reply


def test_an_mget_with_a_miss_of_its_own_is_not_held(start_caching):
    filler, reader = start_caching().client(), start_caching().client()
    assert filler("GET", "c:{t}a") is None
    assert reader("MGET", "c:{t}a", "c:{t}b") == [None, None]


@pytest.mark.parametrize(
    "read, miss, hit",
    [
        ("HGET c:h f", None, b"v"),
        ("HMGET c:h f g", [None, None], [b"v", None]),
        ("HGETALL c:h", [], [b"f", b"v"]),
    ],
)
def test_hash_reads_are_held_while_the_key_is_absent(start_caching, read, miss, hit):
    filler = start_caching().client()
    assert filler(*read.split()) == miss
    waiter = start_caching().client().hold(*read.split())
    assert filler("HSET", "c:h", "f", "v") == 1
    assert waiter.read() == hit


def test_an_absent_field_of_a_present_hash_is_not_held(start_caching):
    respite = start_caching()
    assert respite.client().pipeline("HSET c:h f v", "HGET c:h other") == [1, None]
    assert respite.client()("HGET", "c:h", "other") is None


@pytest.mark.parametrize(
    "write",
    [
        [("SET", "c:k", "")],
        ["MULTI", ("SET", "c:k", ""), "EXEC"],
        [("EVAL", "return redis.call('SET', KEYS[1], '')", 1, "c:k")],
    ],
    ids=["set", "transaction", "script"],
)
def test_any_write_through_any_sidecar_ends_the_hold(start_caching, write):
    here, there = start_caching(), start_caching()
    assert here.client()("GET", "c:k") is None
    waiters = [sidecar.client().hold("GET", "c:k") for sidecar in (here, there)]
    there.client().pipeline(*write)
    assert [waiter.read() for waiter in waiters] == [b"", b""]


def test_waiters_elsewhere_wake_without_polling(start_caching, upstream, direct):
    assert start_caching().client()("GET", "c:k") is None
    waiter = start_caching().client().hold("GET", "c:k")

    def reads():
        return sum(map(upstream.calls, ("get", "eval", "evalsha", "exists", "pttl")))

    def stay_put():
        before = reads()
        return waiter.is_silent(0.5) and reads() == before

    eventually(stay_put)
    assert direct("SET", "prod:c:k", "v") == OK
    assert waiter.read() == b"v"


def test_a_lease_is_for_one_database_and_one_environment(start_caching, start_respite, redis):
    prod = start_caching(redis)
    staging = start_respite(redis, environment="staging", caches=prod.settings["caches"])
    assert prod.client()("GET", "c:k") is None
    assert staging.client()("GET", "c:k") is None
    assert prod.client().pipeline("SELECT 1", "GET c:k") == [OK, None]


def test_clients_never_see_a_lease(start_caching, upstream):
    client = start_caching().client()
    assert client("GET", "c:k") is None
    assert upstream.keys() and all(key.startswith(b"prod:__respite__") for key in upstream.keys())
    assert (client.scan(), client("KEYS", "*"), client("DBSIZE"), client("RANDOMKEY")) == ([], [], 0, None)


def test_reads_in_transactions_and_scripts_are_never_held(start_caching):
    assert start_caching().client()("GET", "c:k") is None
    client = start_caching().client()
    assert client.pipeline("MULTI", "GET c:k", "EXEC") == [OK, QUEUED, [None]]
    assert client("EVAL", "return redis.call('GET', KEYS[1])", 1, "c:k") is None
    assert [client("WATCH", "c:k"), client("GET", "c:k")] == [OK, None]


def test_when_the_filler_leaves_one_waiter_takes_over(start_caching):
    here, there = start_caching(), start_caching()
    filler = here.client()
    assert filler("GET", "c:k") is None
    waiters = [there.client().hold("GET", "c:k") for _ in range(3)]
    filler.close()
    [heir] = eventually(lambda: [waiter for waiter in waiters if not waiter.is_silent(0.02)])
    assert heir.read() is None
    assert heir("SET", "c:k", "v") == OK
    assert [waiter.read() for waiter in waiters if waiter is not heir] == [b"v", b"v"]
    assert here.metric("respite_refreshes_total", cache="c", result="failed") == 1


def test_a_sidecar_that_shuts_down_gives_its_lease_back(start_caching):
    here, there = start_caching(), start_caching()
    assert here.client()("GET", "c:k") is None
    waiter = there.client().hold("GET", "c:k")
    here.stop()
    assert waiter.read() is None


def test_a_killed_sidecar_strands_nobody_past_wait(start_caching):
    here, there = start_caching(), start_caching(wait="1s")
    assert here.client()("GET", "c:k") is None
    here.kill()
    assert (
        in_parallel(lambda reader: reader("GET", "c:k"), [there.client() for _ in range(50)]) == [None] * 50
    )
    assert there.metric("respite_hold_timeouts_total", cache="c") >= 1


def test_after_one_timed_out_hold_a_lease_holds_nobody_else(start_caching):
    patient, impatient = start_caching(), start_caching(wait="100ms")
    assert start_caching().client()("GET", "c:k") is None
    assert impatient.client()("GET", "c:k") is None
    assert impatient.client()("GET", "c:k") is None
    assert patient.client()("GET", "c:k") is None
    assert impatient.metric("respite_hold_timeouts_total", cache="c") == 1


def test_a_fill_that_outlasts_its_lease_still_lands(start_caching, upstream):
    respite = start_caching(wait="100ms", lease="200ms")
    filler = respite.client()
    assert filler("GET", "c:k") is None
    eventually(lambda: respite.metric("respite_refreshes_total", cache="c", result="failed") == 1)
    assert filler.pipeline("SET c:k v", "GET c:k") == [OK, b"v"]


@pytest.mark.parametrize("trouble", ["CONFIG SET maxmemory 1", "REPLICAOF"], ids=["full", "read-only"])
def test_where_no_lease_can_be_taken_hits_are_served_and_one_sidecar_coalesces(
    start_caching, start_redis, trouble
):
    primary, redis = start_redis(repl_diskless_sync_delay=0), start_redis()
    for server in primary, redis:
        server.client()("SET", "prod:c:there", "v", "EX", 1000)
    words = ["REPLICAOF", *primary.address] if trouble == "REPLICAOF" else trouble.split()
    assert redis.client()(*words) == OK
    if trouble == "REPLICAOF":
        eventually(lambda: redis.client().info("replication")["master_link_status"] == "up")
    respite = start_caching(redis, refresh_before="1h")

    filler = respite.client()
    assert [filler("GET", "c:there"), filler("GET", "c:absent")] == [b"v", None]
    waiter = respite.client().hold("GET", "c:absent")
    assert is_error(filler("SET", "c:absent", "v"))
    assert waiter.read() is None


def test_a_hit_costs_redis_one_command(start_caching, redis):
    client = start_caching(redis, ttl="1h", max_age="2h", jitter="10%").client()
    direct = redis.client()
    assert client.pipeline("SET c:k v", "GET c:k") == [OK, b"v"]
    direct("CONFIG", "RESETSTAT")
    assert [client("GET", "c:k") for _ in range(20)] == [b"v"] * 20
    ran = {name.removeprefix("cmdstat_") for name in direct.info("commandstats")}
    assert ran - {"ping", "config|resetstat"} == {"get"} and redis.calls("get") == 20


def test_past_the_recompute_rate_a_read_waits_its_turn(start_caching):
    client = start_caching(recompute_rate="20/s").client()
    started = time.monotonic()
    assert [client("GET", f"c:{number}") for number in range(40)] == [None] * 40
    assert time.monotonic() - started >= 0.9


@pytest.mark.parametrize("fallback", [{}, {"fallback": "[]"}], ids=["error", "fallback"])
def test_a_read_whose_turn_is_beyond_wait_is_turned_away(start_caching, fallback):
    respite = start_caching(recompute_rate="1/s", wait="10ms", **fallback)
    client = respite.client()
    replies = [client("GET", f"c:{number}") for number in range(20)]
    refused = [reply for reply in replies if reply is not None]
    assert replies[0] is None and refused
    assert all(
        reply == b"[]" if fallback else is_error(reply, "ERR respite:", "recompute_rate") for reply in refused
    )
    assert client.pipeline("SET c:hit v", "GET c:hit") == [OK, b"v"]


def test_the_rate_also_bounds_the_misses_of_timed_out_holds(start_caching):
    respite = start_caching(recompute_rate="1/s", wait="200ms")
    replies = in_parallel(lambda reader: reader("GET", "c:k"), [respite.client() for _ in range(30)])
    assert 1 <= replies.count(None) < 15
    assert all(reply is None or is_error(reply, "ERR respite:", "recompute_rate") for reply in replies)
