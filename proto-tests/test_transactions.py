"""MULTI, EXEC and WATCH."""

import pytest

from harness import OK, QUEUED, eventually, in_parallel, is_error, is_outage, is_refusal


def test_concurrent_transactions_do_not_mix(respite, client):
    def increment(each):
        return [each("MULTI"), each("INCR", "k"), each("EXEC")]

    results = in_parallel(increment, [respite.client() for _ in range(100)])
    assert sorted(results) == [[OK, QUEUED, [n]] for n in range(1, 101)]
    assert client("GET", "k") == b"100"


def test_nothing_is_sent_before_exec(respite, client, upstream):
    before = upstream.calls("multi")
    assert client.pipeline("MULTI", "SET k v") == [OK, QUEUED]
    assert respite.client()("INCR", "n") == 1
    assert upstream.calls("multi") == before
    client.close()
    eventually(lambda: respite.metric("respite_clients") == 1)
    assert upstream.keys() == [b"prod:n"]


@pytest.mark.standalone
@pytest.mark.parametrize(
    "commands",
    [
        "EXEC; DISCARD; MULTI; EXEC; MULTI; SET k v; DISCARD; EXISTS k",
        "MULTI; SET k v; INCR k; GET k; EXEC",
        "MULTI; SET k v; GET; EXEC; EXISTS k; MULTI; SET k w; EXEC",
        "MULTI; PING; ECHO a; CLIENT SETNAME me; CLIENT GETNAME; UNWATCH; INCR n; EXEC; CLIENT GETNAME",
        "MULTI; SET k 0; SELECT 1; SET k 1; SELECT 99; EXEC; GET k; SELECT 0; GET k",
        "SET k 0; MULTI; SELECT 1; CLIENT SETNAME me; DISCARD; GET k; CLIENT GETNAME",
        "SET k 0; WATCH k; SET k 1; MULTI; SELECT 1; EXEC; GET k",
        "MULTI; BLPOP q 0; BRPOPLPUSH q r 0; XREAD BLOCK 0 STREAMS x $; EXEC",
        "WATCH k; SET k own; MULTI; INCR n; EXEC; MULTI; INCR n; EXEC",
        "WATCH k; UNWATCH; SET k own; MULTI; INCR n; EXEC",
        "WATCH k; MULTI; GET; EXEC; SET k own; MULTI; INCR n; EXEC",
        "WATCH k; SET k own; EXEC; DISCARD; MULTI; INCR n; EXEC",
        "WATCH k; SELECT 1; SET k elsewhere; MULTI; INCR n; EXEC; GET n",
        "WATCH k; SET k own; MULTI; EXEC",
        "WATCH k; MULTI; SET k v; EXEC now; SET k own; MULTI; INCR n; EXEC",
    ],
)
def test_transactions_behave_as_on_redis(same_as_redis, commands):
    assert same_as_redis(*commands.split("; "), "PING")[-1] == "PONG"


def test_wait_does_not_block_a_transaction(start_respite, redis):
    assert start_respite(redis).client().pipeline("MULTI", "WAIT 1 0", "EXEC")[-1] == [0]


@pytest.mark.parametrize("nested", ["MULTI", "WATCH k"])
def test_nesting_is_an_error(client, nested):
    _, error, _, result, pong = client.pipeline("MULTI", nested, "INCR n", "EXEC", "PING")
    assert is_error(error, "ERR") and pong == "PONG"
    assert result == [1] or is_error(result, "EXECABORT")


@pytest.mark.standalone
def test_select_inside_a_transaction_moves_nobody_else(respite, client):
    other = respite.client()
    assert other("SET", "k", "zero") == OK
    assert client.pipeline("MULTI", "SELECT 1", "SET k one", "EXEC")[-1] == [OK, OK]
    assert (other("GET", "k"), client("GET", "k")) == (b"zero", b"one")


def test_a_refused_command_aborts_the_transaction(client, upstream):
    _, _, refusal, result = client.pipeline("MULTI", "SET k v", "SWAPDB 0 1", "EXEC")
    assert is_refusal(refusal) and is_error(result, "EXECABORT")
    assert upstream.keys() == []


@pytest.mark.parametrize("command", ["SUBSCRIBE a b", "CLIENT REPLY OFF", "HELLO 3", "CLIENT TRACKING ON"])
def test_connection_state_in_a_transaction_harms_nobody_else(respite, client, command):
    client.send_all(["MULTI", command, "INCR theirs", "EXEC", "QUIT"])
    assert client.read() == OK
    while client.socket.recv(4096):
        pass
    assert respite.client().pipeline("HSET h f v", "HGETALL h") == [1, [b"f", b"v"]]


def test_watch_sees_another_clients_write(respite, client):
    assert client("WATCH", "k") == OK
    assert respite.client()("SET", "k", "theirs") == OK
    assert client.pipeline("MULTI", "SET k mine", "EXEC", "GET k") == [OK, QUEUED, None, b"theirs"]


def test_watch_ignores_the_same_name_in_another_environment(client, direct):
    assert client("WATCH", "k") == OK
    direct.pipeline("SET k 1", "SET staging:k 1")
    assert client.pipeline("MULTI", "INCR k", "EXEC")[-1] == [1]


@pytest.mark.parametrize("ending", [["MULTI", "DISCARD"], ["UNWATCH"], ["RESET"], ["MULTI", "EXEC"]])
def test_a_watch_that_ended_is_forgotten(respite, client, ending):
    client.pipeline("WATCH {a}k", *ending)
    assert respite.client()("SET", "{a}k", 1) == OK
    assert client.pipeline("MULTI", "INCR {a}n", "EXEC")[-1] == [1]
    assert client.pipeline("WATCH {a}other", "MULTI", "INCR {a}n", "EXEC")[-1] == [2]


def test_a_watch_does_not_outlive_its_client(respite, client):
    with respite.client() as leaver:
        assert leaver("WATCH", "{a}k") == OK
    eventually(lambda: respite.metric("respite_clients") == 1)
    assert client.pipeline("SET {a}k 1", "WATCH {a}other", "MULTI", "INCR {a}n", "EXEC")[-1] == [1]


def test_optimistic_locking_loses_no_update(respite, client):
    def add_ten(each):
        done = 0
        while done < 10:
            value = int(each.pipeline("WATCH n", "GET n")[1] or 0)
            done += each.pipeline("MULTI", ("SET", "n", value + 1), "EXEC")[-1] is not None

    in_parallel(add_ten, [respite.client() for _ in range(10)])
    assert client("GET", "n") == b"100"


def test_an_abort_names_what_redis_turned_down(start_caching, redis):
    client = start_caching(redis, ttl="1h").client()
    assert redis.client()("CONFIG", "SET", "maxmemory", 1) == OK
    assert is_error(client.pipeline("MULTI", "SET k v", "EXEC")[-1], "EXECABORT", containing="OOM")
    assert is_error(client.pipeline("WATCH w", "SET c:k v")[-1], "OOM")


def test_a_select_that_meets_an_outage_says_so_and_aborts(start_respite, redis):
    respite = start_respite(redis)
    client = respite.client()
    redis.stop()
    respite.wait_for_upstream(up=False)
    assert client("MULTI") == OK and is_outage(client("SELECT", 3))
    assert is_error(client("EXEC"), "EXECABORT")


def test_a_watch_past_the_limit_breaks_one_transaction(start_respite):
    respite = start_respite(limits={"dedicated": 1})
    holder, client = respite.client(), respite.client()
    assert holder("WATCH", "other") == OK
    refusal, *replies = client.pipeline("WATCH k", "MULTI", "INCR k", "EXEC")
    assert is_error(refusal, containing="limits.dedicated") and replies == [OK, QUEUED, None]
    assert client.pipeline("MULTI", "INCR k", "EXEC")[-1] == [1]
    assert client.pipeline("WATCH k", "UNWATCH", "MULTI", "INCR k", "EXEC")[-1] == [2]
