"""`namespace` and `respite invalidate`: a venue is renamed, and all its keys go at once."""

import signal

import pytest

from harness import OK, QUEUED, eventually, is_error, is_outage


@pytest.fixture
def start_venues(start_caching):
    defaults = {"match": "venue:{id}:*", "namespace": "venue:{id}", "ttl": "1h"}
    return lambda server=None, **cache: start_caching(server, **{**defaults, **cache})


def invalidate(respite, namespace="venue:17"):
    result = respite.run("invalidate", namespace)
    assert (result.returncode, result.output) == (0, f"invalidated {namespace}\n")


def test_one_invalidate_drops_a_venue_on_all_sidecars_and_spares_its_neighbour(start_venues):
    here, there = start_venues(), start_venues()
    writer, reader = here.client(), there.client()
    assert writer.pipeline("SET venue:17:a 1", "HSET venue:17:h f v", "SET venue:170:a 2") == [OK, 1, OK]
    assert reader.pipeline("GET venue:17:a", "HLEN venue:17:h") == [b"1", 1]
    invalidate(here)
    for client in writer, reader:
        assert client.pipeline("EXISTS venue:17:a venue:17:h", "GET venue:170:a") == [0, b"2"]
    assert [reader("SET", "venue:17:a", 3), writer("GET", "venue:17:a")] == [OK, b"3"]


def test_it_costs_one_command_however_many_keys_there_are(start_venues, redis):
    respite = start_venues(redis)
    client, direct = respite.client(), redis.client()
    assert client("SET", "venue:17:0", "v") == OK
    [stored] = direct("KEYS", "prod:venue:17:0*")
    copy = "for i = 1, 100000 do redis.call('SET', 'prod:venue:17:' .. i .. ARGV[1], 'v') end"
    direct("EVAL", copy, 0, stored.removeprefix(b"prod:venue:17:0"))
    assert client("GET", "venue:17:100000") == b"v"

    direct("CONFIG", "RESETSTAT")
    invalidate(respite)
    ran = {name.removeprefix("cmdstat_") for name in direct.info("commandstats")}
    assert ran - {"ping", "config|resetstat"} == {"del"} and redis.calls("del") == 1
    assert client("EXISTS", *(f"venue:17:{number}" for number in range(0, 100001, 1000))) == 0


def test_a_hit_costs_redis_one_command(start_venues, upstream):
    client = start_venues().client()
    assert client("SET", "venue:17:a", 1) == OK
    before = upstream.calls("get"), upstream.calls("eval")
    assert [client("GET", "venue:17:a") for _ in range(20)] == [b"1"] * 20
    assert (upstream.calls("get") - 20, upstream.calls("eval")) == before


def test_local_copies_go_too(start_venues):
    here, there = start_venues(local=True), start_venues(local=True)
    assert here.client()("SET", "venue:17:a", "old") == OK
    readers = [here.client(), there.client()]
    for sidecar, reader in zip((here, there), readers):
        eventually(
            lambda: reader("GET", "venue:17:a") and sidecar.metric("respite_hits_total", from_="local")
        )
    invalidate(here)
    assert readers[0]("GET", "venue:17:a") is None
    readers[0].close()
    eventually(lambda: readers[1]("GET", "venue:17:a") is None)


@pytest.mark.parametrize("same_sidecar", [True, False], ids=["here", "elsewhere"])
@pytest.mark.parametrize(
    "fill", [["SET venue:17:a old"], ["MULTI", "MSET venue:17:a old", "EXEC"]], ids=["set", "multi"]
)
def test_a_fill_in_flight_is_discarded(start_venues, same_sidecar, fill):
    here = start_venues()
    filler = here.client()
    assert [filler("GET", "venue:17:a"), filler("GET", "venue:170:a")] == [None, None]
    invalidate(here if same_sidecar else start_venues())
    assert filler.pipeline(*fill)[-1] in (OK, [OK])
    assert filler.pipeline("SET venue:170:a kept", "GET venue:170:a") == [OK, b"kept"]
    assert filler("GET", "venue:17:a") is None
    assert filler.pipeline("SET venue:17:a new", "GET venue:17:a") == [OK, b"new"]
    assert here.metric("respite_refreshes_total", cache="c", result="discarded") == 1


def test_readers_that_are_held_across_an_invalidate_share_one_new_recompute(start_venues):
    here, there = start_venues(), start_venues()
    filler = here.client()
    assert filler("GET", "venue:17:a") is None
    waiters = [sidecar.client().hold("GET", "venue:17:a") for sidecar in (here, there) * 2]
    invalidate(here)
    assert filler("SET", "venue:17:a", "old") == OK

    [heir] = eventually(lambda: [waiter for waiter in waiters if not waiter.is_silent(0.02)])
    assert [heir.read(), heir("SET", "venue:17:a", "new")] == [None, OK]
    assert [waiter.read() for waiter in waiters if waiter is not heir] == [b"new"] * 3


def test_a_fleet_shares_one_miss_of_a_new_namespace(start_venues):
    filler = start_venues().client()
    assert filler("GET", "venue:1:a") is None
    waiter = start_venues().client().hold("GET", "venue:1:a")
    assert [filler("SET", "venue:1:a", "v"), waiter.read()] == [OK, b"v"]


def test_listings_show_the_current_version_under_bare_names(start_venues):
    respite = start_venues()
    client = respite.client()
    client.pipeline(
        "SET venue:17:old 1", "SET venue:17:name 1", "SET venue:18:name 1", "SET venue:18:names 1"
    )
    invalidate(respite)
    client("SET", "venue:17:name", 2)

    stranger = start_venues().client()
    assert stranger.scan() == [b"venue:17:name", b"venue:18:name", b"venue:18:names"]
    assert stranger.scan("MATCH", "venue:*:name") == [b"venue:17:name", b"venue:18:name"]
    assert stranger("KEYS", "venue:18:name") == [b"venue:18:name"]
    assert stranger("KEYS", "*respite*") == []
    assert stranger("DBSIZE") == 3 and stranger("RANDOMKEY") in stranger.scan()


def test_a_listing_in_a_transaction_shows_only_current_keys(start_venues, redis):
    client = start_venues(redis).client()
    client.pipeline("SET venue:17:a 1", "SET venue:17:b 1", "RESPITE INVALIDATE venue:17", "SET venue:17:a 2")
    commands = "MULTI", "ECHO one", "KEYS *", "SCAN 0 COUNT 100", "ECHO two", "EXEC"
    replies = start_venues(redis).client().pipeline(*commands)[-1]
    assert replies == [b"one", [b"venue:17:a"], [b"0", [b"venue:17:a"]], b"two"]


def test_more_namespaces_than_a_sidecar_keeps_are_listed_and_refused_in_one_transaction(start_venues, redis):
    client = start_venues(redis, upstream={"timeout": "60s"}).client()
    names = [f"venue:{number:0>1000}" for number in range(8000)]
    client.pipeline(*[("SET", f"{name}:a", 1) for name in names])
    client.pipeline(*[("RESPITE", "INVALIDATE", name) for name in names[1:-1]])
    assert sorted(client("KEYS", "*")) == [f"{name}:a".encode() for name in (names[0], names[-1])]

    replies = client.pipeline("MULTI", *[("EXISTS", f"{name}:a") for name in names], "EXEC")[-1]
    assert any(is_error(reply, containing="too many namespaces") for reply in replies)


def test_a_late_fill_is_discarded_after_many_other_misses(start_venues):
    respite = start_venues(lease="5m")
    filler, crawler = respite.client(), respite.client()
    assert [filler("GET", "venue:17:a"), filler("GET", "venue:18:a")] == [None, None]
    for page in range(12):
        crawler("MGET", *(f"venue:1:{{t}}{page}:{number:0>1000}" for number in range(500)))
    invalidate(respite)
    assert filler.pipeline("SET venue:17:a late", "SET venue:18:a kept") == [OK, OK]
    assert filler.pipeline("EXISTS venue:17:a", "GET venue:18:a") == [0, b"kept"]


def test_an_invalidate_breaks_a_watch(start_venues, protocol):
    respite = start_venues()
    client, other = respite.client(protocol=protocol), respite.client()
    transaction = "MULTI", "SET venue:17:a mine", "EXEC"
    assert client.pipeline("SET venue:17:a 1", "WATCH venue:17:a") == [OK, OK]
    assert other.pipeline("RESPITE INVALIDATE venue:17", "SET venue:17:a theirs") == [OK, OK]
    assert client.pipeline(*transaction, "GET venue:17:a") == [OK, QUEUED, None, b"theirs"]

    assert [client("WATCH", "venue:17:a"), other("RESPITE", "INVALIDATE", "venue:18")] == [OK, OK]
    assert client.pipeline(*transaction) == [OK, QUEUED, [OK]]


def test_an_outage_fill_deletes_the_old_value_in_a_namespace_that_the_sidecar_never_saw(start_venues, redis):
    assert start_venues(redis).client()("MSET", "venue:17:a", "old", "venue:17:b", "kept") == OK
    respite = start_venues(redis, on_outage="miss", upstream={"timeout": "500ms"})
    client = respite.client()
    redis.freeze()
    assert [client("GET", "venue:17:a"), client("SET", "venue:17:a", "new")] == [None, OK]
    redis.thaw()
    eventually(lambda: not any(key.startswith(b"prod:venue:17:a") for key in redis.keys()))
    eventually(lambda: client("GET", "venue:17:b") == b"kept")


def test_a_shared_version_outlives_the_keys_of_every_cache(start_respite, direct):
    caches = [
        {"match": f"venue:{{id}}:{kind}", "namespace": "venue:{id}", "ttl": ttl}
        for kind, ttl in (("short", "1h"), ("long", "720h"))
    ]
    assert start_respite(caches=caches).client()("SET", "venue:1:short", 1) == OK
    assert direct("TTL", "prod:__respite__:version:venue:1") > 720 * 3600


def test_a_reload_that_adds_the_namespace_breaks_a_watch(start_respite):
    cache = {"match": "venue:{id}:*", "ttl": "1h"}
    respite = start_respite(caches=[cache])
    client = respite.client()
    assert client("WATCH", "venue:1:a") == OK
    respite.write_settings(caches=[{**cache, "namespace": "venue:{id}"}])
    respite.signal(signal.SIGHUP)
    eventually(lambda: respite.client()("RESPITE", "INVALIDATE", "venue:2") == OK)
    assert client.pipeline("MULTI", "SET venue:1:a mine", "EXEC") == [OK, QUEUED, None]


def test_a_listing_is_whole_when_versions_cannot_be_tracked(start_venues, start_relay, redis):
    keys = [f"venue:{number}:a" for number in range(6000)]
    start_venues(redis).client()("MSET", *(word for key in keys for word in (key, 1)))
    assert redis.call("ACL", "SETUSER", "default", "-client|tracking") == OK
    relay = start_relay(redis)
    relay.delay = 0.06
    client = start_venues(relay, upstream={"timeout": "60s"}).client()
    assert sorted(client("KEYS", "*")) == sorted(key.encode() for key in keys)


def test_a_tracking_client_cannot_list_in_a_transaction(start_venues):
    client = start_venues().client(protocol=3)
    assert is_error(client.pipeline("CLIENT TRACKING ON", "MULTI", "KEYS *")[-1], containing="inside MULTI")


def test_a_namespace_may_hold_escaped_braces(start_venues):
    respite = start_venues(namespace=r"t\{x\}{id}")
    assert respite.client()("SET", "venue:1:a", 1) == OK
    invalidate(respite, "t{x}1")
    assert respite.client()("EXISTS", "venue:1:a") == 0


def test_errors_name_a_key_as_the_client_did(start_venues):
    reply = start_venues().client()("XPENDING", "venue:17:log", "group")
    assert is_error(reply, "NOGROUP", containing="'venue:17:log'")


def test_transactions_scripts_and_watch_use_the_current_version(start_venues):
    respite = start_venues()
    client = respite.client()
    assert client.pipeline("MULTI", "SET venue:17:a 1", "INCR venue:17:a", "EXEC")[-1] == [OK, 2]
    read = ("EVAL", "return redis.call('GET', KEYS[1])", 1, "venue:17:a")
    assert client(*read) == b"2"
    assert client("WATCH", "venue:17:a") == OK
    assert respite.client()("SET", "venue:17:a", 5) == OK
    assert client.pipeline("MULTI", "INCR venue:17:a", "EXEC") == [OK, QUEUED, None]
    invalidate(respite)
    assert client(*read) is None


def test_replies_that_name_a_key_name_it_as_the_client_did(start_venues, protocol):
    client = start_venues().client(protocol=protocol)
    assert client("RPUSH", "venue:17:list", "a", "b") == 2
    assert client("BLPOP", "venue:17:list", 1) == [b"venue:17:list", b"a"]
    assert client("LMPOP", 1, "venue:17:list", "LEFT") == [b"venue:17:list", [b"b"]]
    client("XADD", "venue:17:log", "1-1", "f", "v")
    assert dict(client("XREAD", "STREAMS", "venue:17:log", 0)) == {b"venue:17:log": [[b"1-1", [b"f", b"v"]]]}


@pytest.mark.standalone
@pytest.mark.parametrize(
    "read", [["GET venue:17:a"], ["MULTI", "GET venue:17:a", "EXEC"]], ids=["get", "multi"]
)
def test_an_app_with_its_own_tracking_is_told_to_keep_no_copy(start_venues, read):
    respite = start_venues()
    assert respite.client()("SET", "venue:17:a", 1) == OK
    tracker = respite.client(protocol=3)
    assert tracker.pipeline("CLIENT TRACKING ON", "GET other", *read)[-1] in (b"1", [b"1"])
    assert not tracker.pushes and tracker.push() == [b"invalidate", [b"venue:17:a"]]


def test_hash_tags_do_not_change(start_venues):
    client = start_venues().client()
    assert client.pipeline("SET venue:17:{t}a v", "RENAME venue:17:{t}a {t}b", "GET {t}b") == [OK, OK, b"v"]


def test_an_invalidate_covers_every_database(start_venues, redis):
    client = start_venues(redis).client()
    commands = "SELECT 2", "SET venue:17:a 1", "RESPITE INVALIDATE venue:17", "GET venue:17:a"
    assert client.pipeline(*commands) == [OK, OK, OK, None]


@pytest.mark.parametrize("loss", ["eviction", "flush"])
def test_losing_the_version_brings_no_old_key_back(start_venues, upstream, direct, loss):
    respite = start_venues()
    client = respite.client()
    for value in "first", "second":
        assert client("SET", "venue:17:a", value) == OK
        invalidate(respite)
    assert client("SET", "venue:17:b", "current") == OK
    assert direct("TTL", "prod:__respite__:version:venue:17") > 3600

    old_keys = [key for key in upstream.keys() if key.startswith(b"prod:venue:17:a")]
    assert direct("DEL", "prod:__respite__:version:venue:17") if loss == "eviction" else client("FLUSHDB")
    assert [direct("SET", key, "survivor") for key in old_keys] == [OK, OK]
    eventually(lambda: client("EXISTS", "venue:17:b") == 0)
    assert [each("EXISTS", "venue:17:a") for each in (client, start_venues().client())] == [0, 0]


def test_a_sidecar_that_lost_its_tracking_connection_reads_the_version_again(start_venues, redis):
    client, direct = start_venues(redis).client(), redis.client()
    assert client("SET", "venue:17:a", 1) == OK
    trackers = [each["id"] for each in direct.client_list() if "t" in each["flags"]]
    assert [direct("CLIENT", "KILL", "ID", each) for each in trackers] == [1]
    assert direct("DEL", "prod:__respite__:version:venue:17") == 1
    eventually(lambda: client("EXISTS", "venue:17:a") == 0)


def test_a_full_redis_serves_hits_and_can_be_invalidated(start_venues, redis):
    assert start_venues(redis).client()("SET", "venue:17:a", 1) == OK
    assert redis.client()("CONFIG", "SET", "maxmemory", 1) == OK
    respite = start_venues(redis)
    assert respite.client()("GET", "venue:17:a") == b"1"
    invalidate(respite)
    assert respite.client()("GET", "venue:17:a") is None


def test_in_an_outage_local_copies_are_still_found_and_an_invalidate_fails(start_venues, redis):
    respite = start_venues(redis, local=True, max_age="1h", on_outage="stale")
    client = respite.client()
    assert client("SET", "venue:17:a", 1) == OK
    eventually(lambda: client("GET", "venue:17:a") and respite.metric("respite_hits_total", from_="local"))
    redis.stop()
    respite.wait_for_upstream(up=False)
    assert client("GET", "venue:17:a") == b"1"
    assert is_outage(client("SET", "venue:18:a", 1)) and is_outage(
        client("RESPITE", "INVALIDATE", "venue:17")
    )


@pytest.mark.parametrize("name", ["venue", "venue:17:a", "venues:17", ""])
def test_a_name_that_is_no_namespace_is_an_error_that_shows_the_form(start_venues, name):
    assert is_error(start_venues().client()("RESPITE", "INVALIDATE", name), "ERR respite:", "venue:{id}")
