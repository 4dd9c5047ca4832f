"""Local copies answer reads without Redis, and never outlast what they copy."""

import threading
import time
from bisect import bisect

import pytest

from harness import OK, Relay, eventually, in_background, in_parallel, is_error, is_outage

MIB = 1 << 20
# Names no key, so only Redis knows what it wrote.
HIDDEN_INCR = "return redis.call('INCR', ARGV[1])"


def local_hits(respite):
    return respite.metric("respite_hits_total", cache="c", **{"from": "local"})


def make_local(respite, client, key="c:k"):
    """Reads until the sidecar answers by itself, and returns that answer."""

    def read():
        before, value = local_hits(respite), client("GET", key)
        return local_hits(respite) > before and [value]

    return eventually(read)[0]


def kill_tracking(redis):
    with redis.client() as admin:
        tracking = [each["id"] for each in admin.client_list() if "t" in each["flags"]]
        return sum(admin("CLIENT", "KILL", "ID", each) for each in tracking)


def test_hits_do_not_reach_redis(start_caching, redis, protocol):
    respite = start_caching(redis, local=True)
    client = respite.client(protocol=protocol)
    assert client.pipeline("SET c:k v", ("SET", "c:empty", ""), "SET plain p") == [OK] * 3
    assert [make_local(respite, client, key) for key in ["c:k", "c:empty"]] == [b"v", b""]
    reads, hits = redis.calls("get"), local_hits(respite)
    assert client.pipeline(*["GET c:k", "MGET c:k c:empty"] * 50) == [b"v", [b"v", b""]] * 50
    assert (redis.calls("get"), redis.calls("mget"), local_hits(respite)) == (reads, 0, hits + 150)
    assert client("MGET", "c:k", "plain", "none") == [b"v", b"p", None]


@pytest.mark.standalone
def test_each_database_has_its_own_copies(start_caching):
    respite = start_caching(local=True)
    first, second = respite.client(), respite.client()
    assert [first("SET", "c:k", 0), *second.pipeline("SELECT 1", "SET c:k 10")] == [OK] * 3
    for step in range(20):
        assert make_local(respite, first) == b"0"
        assert make_local(respite, second) == b"%d" % (10 + step)
        assert second.pipeline(("EVAL", HIDDEN_INCR, 0, "c:k"), "GET c:k")[1] == b"%d" % (11 + step)


@pytest.mark.parametrize(
    "writes, value",
    [
        (["SET c:{k} 2"], b"2"),
        (["INCR c:{k}"], b"2"),
        (["MSET other x c:{k} 2"], b"2"),
        (["DEL c:{k}"], None),
        (["EXPIRE c:{k} 0"], None),
        (["RENAME c:{k} {k}"], None),
        (["SET {k} 2", "RENAME {k} c:{k}"], b"2"),
        (["MULTI", "SET c:{k} 2", "EXEC"], b"2"),
        (["WATCH c:{k}", "MULTI", "SET c:{k} 2", "EXEC"], b"2"),
        ([("EVAL", "return redis.call('INCR', KEYS[1])", 1, "c:{k}")], b"2"),
        ([("EVAL", HIDDEN_INCR, 1, "{k}", "c:{k}")], b"2"),
        (["MULTI", ("EVAL", HIDDEN_INCR, 1, "{k}", "c:{k}"), "EXEC"], b"2"),
        (["FLUSHDB"], None),
    ],
    ids=str,
)
def test_a_write_is_seen_by_the_next_read(start_caching, writes, value):
    respite = start_caching(local=True, wait="0s")
    writer, reader = respite.client(), respite.client()
    for pipelined in [False, True]:
        assert writer("SET", "c:{k}", 1) == OK
        assert make_local(respite, reader, "c:{k}") == b"1"
        if pipelined:
            assert writer.pipeline(*writes, "GET c:{k}")[-1] == value
        else:
            writer.pipeline(*writes)
            assert reader("GET", "c:{k}") == value


class LateInvalidations(Relay):
    def _pass_reply(self, data, sink):
        if b"invalidate" in data:
            time.sleep(0.2)
        super()._pass_reply(data, sink)


@pytest.mark.parametrize(
    "writes",
    [["INCR c:k"], [("EVAL", HIDDEN_INCR, 0, "c:k")], ["MULTI", ("EVAL", HIDDEN_INCR, 0, "c:k"), "EXEC"]],
)
def test_a_write_is_seen_before_its_invalidation_arrives(start_caching, redis, cleanup, writes):
    respite = start_caching(cleanup(LateInvalidations(redis.address)), local=True)
    writer, reader = respite.client(), respite.client()
    writer("SET", "c:k", 1)
    make_local(respite, reader)
    writer.pipeline(*writes)
    assert reader("GET", "c:k") == b"2"


@pytest.mark.parametrize("write", ["SET prod:c:k new", "DEL prod:c:k", "PEXPIRE prod:c:k 1"])
def test_a_write_around_respite_drops_the_copy(start_caching, direct, write):
    respite = start_caching(local=True)
    client = respite.client()
    client("SET", "c:k", "old")
    make_local(respite, client)
    direct(*write.split())
    assert eventually(lambda: client("GET", "c:k") != b"old")


def test_a_copy_expires_even_if_redis_never_says_so(start_caching, redis):
    respite = start_caching(redis, local=True)
    client, direct = respite.client(), redis.client()
    assert direct.pipeline("DEBUG SET-ACTIVE-EXPIRE 0", "SET prod:c:k v PX 2000") == [OK, OK]
    expired = time.monotonic() + 2.002
    make_local(respite, client)
    eventually(lambda: time.monotonic() > expired, interval=0.001)
    assert client("GET", "c:k") is None


def test_no_copy_survives_the_tracking_connection(start_caching, redis):
    respite = start_caching(redis, local=True)
    client, direct = respite.client(), redis.client()
    client("SET", "c:k", "old")
    make_local(respite, client)
    assert kill_tracking(redis) > 0
    direct("SET", "prod:c:k", "new")
    eventually(lambda: client("GET", "c:k") == b"new")
    assert make_local(respite, client) == b"new"


def test_no_copy_is_fresh_after_a_second_of_silence(start_caching, redis):
    respite = start_caching(redis, local=True, upstream={"timeout": "30s"})
    client = respite.client()
    client("SET", "c:k", "v")
    make_local(respite, client)
    redis.freeze()
    assert client.is_silent(1.1)
    client.hold("GET", "c:k")
    redis.thaw()
    assert client.read() == b"v"
    assert make_local(respite, client) == b"v"


def test_an_outage_serves_the_copy_until_it_is_written_or_too_old(start_caching, redis):
    respite = start_caching(redis, local=True, max_age="1h", on_outage="stale")
    client = respite.client()
    client.pipeline("SET c:k v", "SET c:written v", "SET c:brief v PX 2500")
    for key in ["c:brief", "c:k", "c:written"]:
        make_local(respite, client, key)
    redis.stop()
    respite.wait_for_upstream(up=False)
    assert client.pipeline("GET c:k", "MGET c:k c:written") == [b"v", [b"v", b"v"]]
    assert respite.metric("respite_hits_total", cache="c", **{"from": "stale"}) == 3
    assert is_outage(client("SET", "c:written", "new"))
    assert is_outage(client("GET", "c:written")) and is_outage(client("GET", "c:unknown"))
    eventually(lambda: is_outage(client("GET", "c:brief")))

    redis.start()
    respite.wait_for_upstream()
    assert client("GET", "c:k") is None


class Counter:
    """A key that one writer increments, with the time at which each value was acknowledged."""

    def __init__(self, key, increment, may_lag):
        self.key, self.increment, self.may_lag = key, increment, may_lag
        self.history = [(0.0, 0)]

    def write(self, stop):
        while not stop.wait(0.003):
            # All writers rest together, or on a busy machine no copy would last long enough to be read.
            if time.monotonic() % 0.5 < 0.2:
                continue
            if isinstance(value := self.increment(self.key), int):
                self.history.append((time.monotonic(), value))

    def least_allowed(self):
        return self.history[bisect(self.history, (time.monotonic() - self.may_lag, 0)) - 1][1]


def test_no_read_is_stale_while_writers_race_and_redis_falters(start_caching, redis):
    respite, other = start_caching(redis, local=True), start_caching(redis, local=True)
    own, script, transaction = respite.client(), respite.client(), respite.client()
    elsewhere, direct = other.client(), redis.client()

    def increment_in_transaction(key):
        replies = transaction.pipeline("MULTI", ("INCR", key), "EXEC")[-1]
        return replies if is_error(replies) else replies[0]

    counters = [
        Counter("c:own", lambda key: own("INCR", key), may_lag=0),
        Counter("c:script", lambda key: script("EVAL", HIDDEN_INCR, 0, key), may_lag=0),
        Counter("c:multi", increment_in_transaction, may_lag=0),
        Counter("c:elsewhere", lambda key: elsewhere("INCR", key), may_lag=1.1),
        Counter("c:direct", lambda key: direct("INCR", f"prod:{key}"), may_lag=1.1),
    ]
    own.pipeline(*(("SET", counter.key, 0) for counter in counters))
    stop = threading.Event()

    def read(client):
        while not stop.is_set():
            for counter in counters:
                least, value = counter.least_allowed(), client("GET", counter.key)
                assert is_outage(value) or int(value) >= least, counter.key

    def more_local_hits():
        target = local_hits(respite) + 300
        writes = {counter: len(counter.history) + 30 for counter in counters}
        eventually(lambda: all(len(counter.history) > writes[counter] for counter in counters))
        eventually(lambda: local_hits(respite) > target)

    tasks = [in_background(counter.write, stop) for counter in counters]
    tasks += [in_background(read, respite.client()) for _ in range(3)]
    try:
        for _ in range(3):
            more_local_hits()
            kill_tracking(redis)
        more_local_hits()
        redis.freeze()
        stop.wait(1.3)
        redis.thaw()
        more_local_hits()
    finally:
        stop.set()
        for task in tasks:
            task.result()
    for counter in counters:
        latest = direct("GET", f"prod:{counter.key}")
        assert int(latest) > 0
        eventually(lambda: make_local(respite, own, counter.key) == latest)


@pytest.mark.parametrize("refresh", [{}, {"refresh_before": "1500ms"}, {"stale_for": "1h"}], ids=str)
def test_a_hot_key_that_expires_in_every_pod_is_recomputed_once(start_caching, refresh):
    sidecars = [start_caching(local=True, **refresh) for _ in range(4)]
    sidecars[0].client()("SET", "c:k", "old", "PX", 3000)
    recomputes = []

    def read_until_new(client):
        while (value := client("GET", "c:k")) != b"new":
            assert not is_error(value)
            if value is None:
                recomputes.append(client)
                assert client.is_silent(0.2)
                assert client("SET", "c:k", "new", "EX", 1000) == OK
            client.is_silent(0.005)

    in_parallel(read_until_new, [sidecar.client() for sidecar in sidecars for _ in range(4)])
    assert len(recomputes) == 1
    assert all(local_hits(sidecar) > 0 for sidecar in sidecars)
    if refresh:
        assert sum(each.metric("respite_hits_total", cache="c", **{"from": "fill"}) for each in sidecars) == 0


@pytest.mark.parametrize("size, keys", [(20, 60_000), (20_000, 1000)])
def test_copies_stay_within_their_limit(start_respite, size, keys):
    limit = 4 * MIB
    respite = start_respite(
        caches=[{"match": "c:*", "name": "c", "local": True}], limits={"local": f"{limit // MIB}MiB"}
    )
    client = respite.client()
    batch = min(200, 200_000 // size)
    batches = [range(start, start + batch) for start in range(0, keys, batch)]
    for numbers in batches:
        client("MSET", *(word for number in numbers for word in (f"c:{number}", "v" * size)))
    before = respite.memory()
    for numbers in batches:
        assert client("MGET", *(f"c:{number}" for number in numbers)) == [b"v" * size] * batch
    assert 0.9 * limit < respite.metric("respite_limit_used", limit="local") <= limit
    assert respite.is_sanitized or respite.memory() - before < limit + 2 * MIB
