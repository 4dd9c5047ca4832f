"""A Cluster that looks like one server."""

import contextlib
import hashlib
import itertools

import pytest
from redis.cluster import RedisCluster

from harness import OK, QUEUED, Cluster, eventually, is_error, is_outage, slot_of

pytestmark = pytest.mark.own_servers
KEYS = [f"k{number}" for number in range(60)]


@pytest.fixture(scope="module")
def cluster():
    with contextlib.closing(Cluster(replicas=False)) as servers:
        yield servers


@pytest.fixture
def upstream(cluster):
    cluster.wait_until_settled()
    cluster.reset()
    return cluster


@pytest.fixture
def spread(upstream):
    """A key on each primary."""
    return [upstream.key_on(primary) for primary in upstream.primaries]


def elsewhere(cluster, stored_key):
    return next(node for node in cluster.primaries if node is not cluster.owner(stored_key))


def rest_of_scan(client, cursor):
    keys = []
    while cursor != b"0":
        cursor, page = client("SCAN", cursor)
        keys += page
    return keys


def test_keys_go_straight_to_their_primary(client, upstream):
    keys = [*KEYS, "", "{}", "{a}b", "b{a}", "{}{a}", "{{a}}", "a}{", b"\xff{\x00}"]
    assert client.pipeline(*[("INCR", key) for key in keys]) == [1] * len(keys)
    assert all("errorstat_MOVED" not in node.client().info("errorstats") for node in upstream.primaries)
    assert client("CLUSTER", "KEYSLOT", "k") == slot_of("prod:k")


def test_commands_that_may_span_slots_are_split(same_as_redis):
    replies = same_as_redis(
        ("MSET", *(word for key in KEYS for word in (key, f"{key}-value")), "k0", "last"),
        ("MGET", "none", *reversed(KEYS), "k1", "k1"),
        ("EXISTS", "k1", "k1", "none", "k2"),
        ("TOUCH", *KEYS),
        ("DEL", "k1", "k1", "k2", "none"),
        ("UNLINK", *KEYS),
    )
    assert replies[2:6] == [3, 60, 2, 58]


def test_anything_else_across_slots_is_refused(client, spread):
    a, b, _ = spread
    for command in [f"RENAME {a} {b}", f"MSETNX {a} 1 {b} 2", f"BLPOP {a} {b} 1", f"WATCH {a} {b}"]:
        assert is_error(client(*command.split()), "CROSSSLOT"), command
    assert is_error(client.pipeline("MULTI", f"INCR {a}", f"INCR {b}", "EXEC")[-1], "CROSSSLOT")
    assert is_error(client.pipeline(f"WATCH {a}", "MULTI", f"INCR {b}", "EXEC")[-1], "CROSSSLOT")
    assert client("EXISTS", a, b) == 0
    assert is_error(client("SELECT", 1), "ERR") and client("SELECT", 0) == OK


def test_transactions_blocking_and_scripts_work_on_every_primary(respite, client, spread):
    sha = client("SCRIPT", "LOAD", "return redis.call('INCR', KEYS[1])")
    for key in spread:
        assert client.pipeline(f"WATCH {key}", "MULTI", f"INCR {key}", "EXEC") == [OK, OK, QUEUED, [1]]
        assert client("WATCH", key) == OK and respite.client()("EVALSHA", sha, 1, key) == 2
        assert client.pipeline("MULTI", f"INCR {key}", "EXEC")[-1] is None
        assert client.pipeline(f"DEL {key}", f"RPUSH {key} v", f"BLPOP {key} 1")[-1] == [key.encode(), b"v"]


def test_every_primary_knows_a_script_that_one_has_run(client, spread):
    sha = hashlib.sha1(b"return 7").hexdigest()
    replies = client.pipeline(
        ("EVAL", "return 7", 1, spread[1]), *[("EVALSHA", sha, 1, key) for key in spread]
    )
    assert replies == [7] * 4
    assert client.pipeline(f"SCRIPT EXISTS {sha} {'0' * 40}") == [[1, 0]]


def test_scans_cover_every_primary(client, direct, upstream):
    assert direct("SET", "other:k", 1) == OK
    client.pipeline(*[("SET", key, 1) for key in KEYS])
    assert client.scan("COUNT", 7) == sorted(client("KEYS", "*")) == sorted(key.encode() for key in KEYS)
    assert client.pipeline("DBSIZE", "FLUSHDB") == [60, OK]
    assert upstream.keys() == [b"other:k"]


def test_messages_and_invalidations_come_from_every_primary(respite, client, direct, spread):
    assert direct("CONFIG", "SET", "notify-keyspace-events", "E$") == OK
    listener = respite.client(protocol=3)
    assert listener("CLIENT", "TRACKING", "ON") == OK and listener("MGET", *spread) == [None] * 3
    for key in spread:
        assert client("SET", key, 1) == OK
        assert listener.push() == [b"invalidate", [key.encode()]]

    subscriber = respite.client()
    assert subscriber("SUBSCRIBE", "__keyevent@0__:set")[2] == 1
    for key in spread:
        name = key.encode()
        assert client("SET", key, 2) == OK and subscriber.push()[2] == name
        assert subscriber("SSUBSCRIBE", key)[1] == name
        assert client("SPUBLISH", key, "hi") == 1 and subscriber.push() == [b"smessage", name, b"hi"]
        assert client("PUBSUB", "SHARDNUMSUB", key, "none") == [name, 1, b"none", 0]
    assert sorted(client("PUBSUB", "SHARDCHANNELS")) == sorted(key.encode() for key in spread)


def test_a_subscription_to_key_events_is_confirmed_only_once_every_primary_has_it(client, upstream):
    slow = upstream.primaries[-1]
    slow.freeze()
    try:
        client.send("SUBSCRIBE", "__keyevent@0__:set", "news")
        assert client.is_silent()
    finally:
        slow.thaw()
    assert [client.push()[1:] for _ in range(2)] == [[b"__keyevent@0__:set", 1], [b"news", 2]]
    assert client("UNSUBSCRIBE")[2] == 1 and client.push()[2] == 0
    assert client("PING") == "PONG"


def test_a_pipeline_keeps_its_order_through_a_migration(client, upstream):
    def push_more():
        length = client("LLEN", "{t}a")
        round = ["RPUSH {t}a v", "MULTI", "RPUSH {t}a v", "EXEC", "INCR {t}b"]
        replies = client.pipeline(*round * 100)
        assert replies[0::5] == list(range(length + 1, length + 201, 2))
        assert replies[3::5] == [[n] for n in range(length + 2, length + 201, 2)]
        assert replies[4::5] == list(range(length // 2 + 1, length // 2 + 101))

    push_more()
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")) as move:
        push_more()
        move("prod:{t}a")
        push_more()
    push_more()


def test_keys_on_both_sides_of_a_migration_are_waited_for(respite, client, upstream):
    assert client("MSET", "{t}a", 1, "{t}b", 2) == OK
    source = upstream.owner("{t}")
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")) as move:
        move("prod:{t}a")
        assert is_error(client("MGET", "{t}a", "{t}b"), "TRYAGAIN")
        assert int(source.client().info("errorstats")["errorstat_TRYAGAIN"].removeprefix("count=")) > 1
        first, second = client.pipeline("MSET {t}a first {t}b first", "SET {t}b second")
        assert is_error(first) and second == OK
    assert client("MGET", "{t}a", "{t}b") == [b"1", b"second"]


def test_a_blocked_pop_follows_its_slot(respite, client, direct, upstream):
    client.send("BLPOP", "{t}q", 0)
    eventually(lambda: direct.info("clients")["blocked_clients"] == "1")
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
        pass
    assert respite.client()("RPUSH", "{t}q", "v") == 1
    assert client.read() == [b"{t}q", b"v"]


def test_a_pop_that_blocks_for_longer_than_the_timeout_follows_a_second_move(start_respite, upstream):
    respite = start_respite(upstream={"timeout": "2s"})
    client = respite.client()
    client.send("BLPOP", "{t}q", 0)
    for quiet in [0.1, 2.1]:
        eventually(lambda: upstream.owner("{t}").client().info("clients")["blocked_clients"] == "1")
        assert client.is_silent(quiet)
        with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
            pass
    assert respite.client()("RPUSH", "{t}q", "v") == 1
    assert client.read() == [b"{t}q", b"v"]


def test_a_read_that_opted_in_is_invalidated_though_split_or_redirected(respite, client, upstream):
    def invalidated_after(*read):
        reader = respite.client(protocol=3)
        assert reader.pipeline("CLIENT TRACKING ON OPTIN", "CLIENT CACHING YES", read)[:2] == [OK, OK]
        assert all(client("SET", key, "new") == OK for key in read[1:])
        names = set()
        while not names >= {key.encode() for key in read[1:]}:
            names.update(reader.push()[1])
        return sorted(name.decode() for name in names)

    assert invalidated_after("MGET", "k1", "k2", "k3", "k4") == ["k1", "k2", "k3", "k4"]
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
        assert invalidated_after("GET", "{t}k") == ["{t}k"]


def test_a_watch_that_is_over_does_not_mind_a_move(respite, upstream):
    client = respite.client(protocol=3)
    for end in [["UNWATCH"], ["MULTI", "SET {t}k v", "EXEC"]]:
        assert not any(map(is_error, client.pipeline("CLIENT TRACKING ON", "WATCH {t}k", *end)))
        with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
            pass
        assert client("SET", "{t}k", "v") == OK


def test_moving_the_lowest_slot_upsets_no_scan_and_no_subscriber(respite, client, upstream):
    lowest = next(key for key in map("{{{}}}".format, itertools.count()) if slot_of(key) == 0)
    subscriber = respite.client()
    assert subscriber("SUBSCRIBE", "news")[2] == 1
    client.pipeline(*[("SET", key, 1) for key in KEYS])
    cursor, first = client("SCAN", 0, "COUNT", 1000)
    with upstream.migrating(lowest, upstream.primaries[1]):
        pass
    nodes = upstream.servers
    asked = sum(node.calls("cluster|slots") for node in nodes)
    assert client("GET", lowest) is None
    eventually(lambda: sum(node.calls("cluster|slots") for node in nodes) > asked)
    assert sorted(first + rest_of_scan(client, cursor)) == sorted(key.encode() for key in KEYS)
    assert client("PUBLISH", "news", "hi") == 1 and subscriber.push()[2] == b"hi"


def test_a_scan_starts_over_when_the_primaries_change(start_respite, cleanup):
    cluster = cleanup(Cluster(replicas=False))
    client = start_respite(cluster).client()
    client.pipeline(*[("SET", key, 1) for key in KEYS])
    cursor, _ = client("SCAN", 0, "COUNT", 1000)
    new = cluster.add_node()
    cluster.wait_until_settled()
    with cluster.migrating("prod:k0", new):
        pass
    assert client("GET", "k0") == b"1"
    eventually(lambda: b"k0" in client("KEYS", "*"))
    assert sorted(rest_of_scan(client, cursor)) == sorted(key.encode() for key in KEYS)


def test_a_map_with_a_gap_is_asked_for_until_it_is_whole(start_respite, cleanup):
    cluster = cleanup(Cluster(replicas=False))
    owner, slot = cluster.owner("{t}"), slot_of("{t}")

    def has_gap_everywhere():
        """A node takes the slot back from gossip that was already on its way."""
        return all([is_error(node.call("CLUSTER", "DELSLOTS", slot)) for node in cluster.servers])

    eventually(has_gap_everywhere, interval=0.2)
    client = start_respite(cluster).client()
    assert is_error(client("SET", "{t}", 1), containing="no primary serves that slot")
    before = cluster.calls("cluster|slots")
    eventually(lambda: sum(node.calls("cluster|slots") for node in cluster.servers) > before + 8)
    assert owner.call("CLUSTER", "ADDSLOTS", slot) == OK
    eventually(lambda: client("SET", "{t}", 1) == OK)


def test_flushall_covers_every_database(start_respite, cleanup, upstream):
    if not upstream.primaries[0].call("CONFIG", "GET", "cluster-databases"):
        pytest.skip("this server's Cluster has one database")
    cluster = cleanup(Cluster(replicas=False, cluster_databases=2))
    client = start_respite(cluster).client()
    assert client.pipeline("SELECT 1", *[("SET", key, 1) for key in KEYS], "SELECT 0", "FLUSHALL")[-1] == OK
    assert cluster.keys(1) == []


def test_a_transaction_never_runs_away_from_its_watch(respite, client, upstream):
    assert client("WATCH", "{t}k") == OK
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
        pass
    assert respite.client()("SET", "{t}k", "theirs") == OK
    assert is_error(
        client.pipeline("MULTI", "SET {t}k mine", "EXEC")[-1], containing="watched keys have moved"
    )
    assert respite.client()("GET", "{t}k") == b"theirs"


def test_a_transaction_is_not_tried_again_without_its_watch(respite, client, upstream):
    assert client.pipeline("SET {t}a old", "WATCH {t}a") == [OK, OK]
    assert respite.client()("SET", "{t}a", "theirs") == OK
    source, slot = upstream.owner("{t}"), slot_of("{t}")
    target = elsewhere(upstream, "{t}").call("CLUSTER", "MYID")
    assert source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target) == OK
    assert source.call("CONFIG", "RESETSTAT") == OK
    client.send_all(["MULTI", "MSET {t}a mine {t}absent mine", "EXEC"])
    eventually(lambda: "cmdstat_exec" in source.client().info("commandstats"))
    assert source.call("CLUSTER", "SETSLOT", slot, "STABLE") == OK
    reply = [client.read() for _ in range(3)][-1]
    # Valkey 9 sees the broken WATCH before it looks at the slot, and so turns nothing away.
    if "errorstat_TRYAGAIN" in source.client().info("errorstats"):
        assert is_error(reply, containing="watched keys have moved")
    else:
        assert reply is None
    assert respite.client()("GET", "{t}a") == b"theirs"


def test_a_miss_is_still_coalesced_and_filled_during_a_migration(start_caching, upstream):
    respite = start_caching(ttl="1h", local=True)
    filler, waiter = respite.client(), respite.client()
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
        assert filler("GET", "c:{t}") is None
        waiter.send("GET", "c:{t}")
        assert waiter.is_silent()
        assert filler("SET", "c:{t}", "v") == OK and waiter.read() == b"v"
        assert filler.pipeline("DEL c:{t}", "GET c:{t}", "SET c:{t} w") == [1, None, OK]
    assert waiter("GET", "c:{t}") == b"w"


def test_a_local_copy_does_not_outlive_its_keys_move(start_caching, upstream):
    respite = start_caching(local=True)
    client = respite.client()
    assert client("SET", "c:{t}", "old") == OK
    eventually(lambda: client("GET", "c:{t}") and respite.metric("respite_hits_total", **{"from": "local"}))
    with upstream.migrating("{t}", elsewhere(upstream, "{t}")):
        pass
    assert upstream.owner("{t}").call("SET", "prod:c:{t}", "new") == OK
    assert eventually(lambda: client("GET", "c:{t}") == b"new")


def test_clusterdown_is_an_outage(start_caching, cleanup):
    cluster = cleanup(Cluster(replicas=False, cluster_require_full_coverage="yes"))
    client = start_caching(cluster, fallback="[]").client()
    for node in cluster.primaries:
        assert node.call("CLUSTER", "DELSLOTS", 0) == OK
        eventually(lambda: b"cluster_state:fail" in node.call("CLUSTER", "INFO"))
    assert is_outage(client("GET", "k"), "not sent")
    assert client("GET", "c:k") == b"[]"


def test_a_script_cannot_send_respite_elsewhere(client, redis):
    moved = f"MOVED {slot_of('prod:n')} 127.0.0.1:{redis.port}"
    for error in [moved, "TRYAGAIN later"]:
        script = "redis.call('INCR', KEYS[1]); return redis.error_reply(ARGV[1])"
        assert is_error(client("EVAL", script, 1, "n", error))
    assert client("GET", "n") == b"2" and redis.calls("hello") == 0


def test_a_cluster_client_sees_one_node(respite, upstream):
    with RedisCluster(*respite.address) as app:
        assert [node.port for node in app.get_nodes()] == [respite.port]
        assert all(app.set(key, key) for key in KEYS)
        assert app.mget_nonatomic(KEYS) == [key.encode() for key in KEYS]
        assert app.pipeline().incr("a").incr("b").execute() == [1, 1]
        assert len(list(app.scan_iter())) == len(upstream.keys()) == 62


def test_only_the_keys_of_a_dead_primary_fail(start_respite, cleanup):
    cluster = cleanup(Cluster(replicas=False))
    dead = cluster.primaries[0]
    lost, kept = cluster.key_on(dead), cluster.key_on(cluster.primaries[1])
    client = start_respite(cluster).client()
    dead.stop()
    for each in [client, start_respite(cluster).client()]:
        assert is_error(each("GET", lost), "ERR respite: upstream")
        assert each("SET", kept, 1) == OK and each("PING") == "PONG"
        assert is_error(each("MSET", lost, 1, kept, 2), containing="may have run")
    dead.start()
    assert eventually(lambda: client("MGET", lost, kept) == [None, b"2"])


def test_a_new_primary_is_found(start_respite, cleanup):
    cluster = cleanup(Cluster(replicas=False))
    client = start_respite(cluster).client()
    assert client("INCR", "n") == 1
    new = cluster.add_node()
    cluster.wait_until_settled()
    with cluster.migrating("prod:n", new) as move:
        move("prod:n")
        assert client("INCR", "n") == 2
    assert client("INCR", "n") == 3
    assert eventually(lambda: client("KEYS", "*") == [b"n"])
