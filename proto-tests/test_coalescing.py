"""Without configuration, one sidecar gives a miss to one reader, and learns which key shapes that helps."""

import time

import pytest

from harness import OK, QUEUED, eventually, in_parallel

# Longer than a test's patience, so no hold ends by the clock.
FOR_EVER = "40s"


@pytest.fixture
def respite(start_respite):
    return start_respite(wait=FOR_EVER)


def stampede(client, key):
    assert client.pipeline(("GET", key), ("GET", key), ("SET", key, 1), ("SET", key, 1)) == [
        None,
        None,
        OK,
        OK,
    ]


def test_200_readers_cause_one_recompute(respite):
    def recomputes(reader):
        value = reader("GET", "ranking:7")
        if value is None:
            time.sleep(0.3)
            assert reader("SET", "ranking:7", "answer", "EX", 100) == OK
        assert value in (None, b"answer")
        return value is None

    assert sum(in_parallel(recomputes, [respite.client() for _ in range(200)])) == 1
    metrics = respite.metrics()
    assert (metrics("respite_misses_total"), metrics("respite_hits_total")) == (1, 199)
    assert metrics("respite_hits_total", from_="fill") == metrics("respite_hold_duration_seconds_count") > 0
    assert metrics("respite_refreshes_total", cache="default", trigger="miss", result="filled") == 1


@pytest.mark.parametrize(
    "write, reply",
    [
        ([("SET", "k", "")], b""),
        (["INCRBY k 0"], b"0"),
        (["MULTI", "SET k v", "EXEC"], b"v"),
        ([("EVAL", "return redis.call('SET', KEYS[1], 'v')", 1, "k")], b"v"),
        (["DEL k"], None),
        (["FLUSHDB"], None),
    ],
    ids=["empty", "zero", "transaction", "script", "delete", "flush"],
)
def test_any_write_ends_the_hold(respite, client, protocol, write, reply):
    assert client("GET", "k") is None
    waiters = [respite.client(protocol=protocol).hold(*read.split()) for read in ("GET k", "GETEX k EX 9")]
    respite.client().pipeline(*write)
    assert [waiter.read() for waiter in waiters] == [reply, reply]


def test_an_mget_is_held_only_when_all_its_missing_keys_are_being_filled(respite, client):
    assert client.pipeline("SET {t}c 3", "MGET {t}a {t}b") == [OK, [None, None]]
    assert respite.client()("MGET", "{t}a", "{t}other") == [None, None]
    waiter = respite.client().hold("MGET", "{t}a", "{t}b", "{t}c")
    assert client("SET", "{t}a", 1) == OK and waiter.is_silent()
    assert client("SET", "{t}b", 2) == OK
    assert waiter.read() == [b"1", b"2", b"3"]


def test_when_the_filler_leaves_one_waiter_takes_over(respite, client):
    assert client("GET", "k") is None
    heir, other = [respite.client().hold("GET", "k") for _ in range(2)]
    client.close()
    assert heir.read() is None and other.is_silent()
    assert heir("SET", "k", "v") == OK
    assert other.read() == b"v"


def test_a_waiter_may_leave(respite, client):
    assert client("GET", "k") is None
    respite.client().hold("GET", "k").close()
    eventually(lambda: respite.metric("respite_clients") == 1)
    assert client("SET", "k", "v") == OK


def test_a_miss_that_is_never_filled_costs_everyone_one_wait_together(start_respite):
    respite = start_respite(wait="1s")
    readers = [respite.client() for _ in range(100)]
    assert respite.client()("GET", "k") is None
    assert in_parallel(lambda reader: reader("GET", "k"), readers) == [None] * 100


def test_two_fillers_that_read_each_others_key_both_return(start_respite):
    respite = start_respite(wait="300ms")
    a, b = respite.client(), respite.client()
    assert (a("GET", "x"), b("GET", "y")) == (None, None)
    assert in_parallel(lambda job: job[0]("GET", job[1]), [(a, "y"), (b, "x")]) == [None, None]


@pytest.mark.parametrize("key", ["session:{}a9f", "celery-task-meta-0f8b{}-4c1d-beef-face"])
def test_a_shape_that_wasted_a_hold_is_held_again_only_after_a_stampede(start_respite, key):
    respite = start_respite(wait="1s")
    first, second = respite.client(), respite.client()

    def holds_after_missing(number):
        for client in first, second:
            client.send("GET", key.format(number))
        assert (first.read(), second.read()) == (None, None)
        return respite.metric("respite_hold_timeouts_total")

    assert [holds_after_missing(number) for number in range(4)] == [1] * 4
    stampede(first, key.format(10))
    assert holds_after_missing(11) == 2


def test_endless_new_shapes_waste_a_bounded_number_of_holds(start_respite):
    respite = start_respite(wait="20ms")
    first, second = respite.client(), respite.client()
    for length in range(1, 16):
        for letter in "uvwxyz":
            assert (first("GET", letter * length), second("GET", letter * length)) == (None, None)
    assert 1 <= respite.metric("respite_hold_timeouts_total") < 20


def test_has_then_get_does_not_wait_for_itself(client):
    for key in "page:1", "page:2":
        assert [client("GET", key), client("GET", key), client("SET", key, "v")] == [None, None, OK]


def test_on_a_shape_that_stampedes_a_pooled_connection_is_held_too(respite, client):
    stampede(client, "page:1")
    assert client("GET", "page:2") is None
    client.hold("GET", "page:2")
    assert respite.client()("SET", "page:2", "v") == OK
    assert client.read() == b"v"


def test_nothing_waits_behind_a_held_read(respite, client):
    assert client("GET", "k") is None
    assert respite.client().pipeline("GET k", "GET other") == [None, None]
    for command, reply in [("PING", "PONG"), ("SET k mine", OK)]:
        multiplexed = respite.client().hold("GET", "k")
        multiplexed.send(*command.split())
        assert [multiplexed.read(), multiplexed.read()] == [None, reply]


def test_a_pipelined_write_never_answers_the_read_ahead_of_it(respite, client):
    assert client("GET", "k") is None
    assert respite.client().pipeline("GET k", "SET k mine") == [None, OK]


def test_reads_in_transactions_and_scripts_are_never_held(respite, client):
    assert respite.client()("GET", "k") is None
    assert client.pipeline("MULTI", "GET k", "EXEC") == [OK, QUEUED, [None]]
    assert client("EVAL", "return redis.call('GET', KEYS[1])", 1, "k") is None
    assert [client("WATCH", "k"), client("GET", "k")] == [OK, None]


@pytest.mark.standalone
def test_databases_do_not_wait_for_each_other(respite, client):
    assert respite.client()("GET", "k") is None
    assert [client("SELECT", 1), client("GET", "k")] == [OK, None]


@pytest.mark.parametrize("settings", [{"wait": "0s"}, {"wait": FOR_EVER, "untouched": ["k"]}])
def test_holds_can_be_switched_off(start_respite, settings):
    respite = start_respite(**settings)
    assert [respite.client()("GET", "k") for _ in range(3)] == [None] * 3
    assert respite.metric("respite_hold_duration_seconds_count") == 0


def test_shutting_down_ends_the_holds(respite, client):
    assert client("GET", "k") is None
    waiter = respite.client().hold("GET", "k")
    respite.stop()
    assert waiter.read_until_closed() == [None]


@pytest.mark.parametrize("caches", [None, [{"match": "k"}]], ids=["plain", "cache"])
def test_waiters_that_wake_together_share_their_read(start_respite, redis, caches):
    respite = start_respite(redis, wait=FOR_EVER, caches=caches)
    filler = respite.client()
    assert filler("GET", "k") is None
    waiters = [respite.client(protocol=2 + number % 2) for number in range(20)]
    for waiter in waiters:
        waiter.send("GET", "k")
    eventually(lambda: redis.calls("get") == 21)
    assert waiters[-1].is_silent(0.3)
    assert filler("SET", "k", "v") == OK
    assert [waiter.read() for waiter in waiters] == [b"v"] * 20
    assert redis.calls("get") - 21 < 10
