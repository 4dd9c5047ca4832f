"""Many clients over a few shared connections."""

import pytest

from harness import OK, eventually, in_parallel, is_error


@pytest.mark.standalone
def test_clients_share_a_few_connections(respite, direct):
    clients = [respite.client() for _ in range(100)]
    assert sorted(in_parallel(lambda client: client("INCR", "n"), clients)) == list(range(1, 101))
    assert len(direct.client_list()) <= 10


def test_every_client_gets_its_own_replies_in_order(respite):
    def count(number):
        commands = [command for i in range(300) for command in (f"INCRBY n{number} {number}", f"ECHO {i}")]
        expected = [reply for i in range(300) for reply in ((i + 1) * number, b"%d" % i)]
        return respite.client(protocol=2 + number % 2).pipeline(*commands) == expected

    assert all(in_parallel(count, range(1, 21)))


def test_a_pipeline_takes_effect_in_order(client):
    assert client.pipeline(*["SET k v", "DEL k"] * 10_000) == [OK, 1] * 10_000


def test_a_pipelined_read_does_not_see_the_write_behind_it(client):
    assert client.pipeline("GET k", "SET k mine") == [None, OK]


def test_order_holds_when_a_client_changes_connection(client):
    round = ["RPUSH q a", "BLPOP q 1", "RPUSH q b", "WATCH q", "LPOP q", "UNWATCH", "LLEN q"]
    assert client.pipeline(*round * 50) == [1, [b"q", b"a"], 1, OK, b"b", OK, 0] * 50


def test_replies_to_a_client_that_left_go_to_nobody(respite, client):
    for round in range(1, 31):
        with respite.client() as leaver:
            leaver.send_all(["INCRBY theirs 1000"] * 50)
        assert client("INCR", "mine") == round
    eventually(lambda: respite.metric("respite_clients") == 1)


@pytest.mark.standalone
def test_select_is_per_client(respite, upstream):
    zero, three = respite.client(), respite.client()
    assert three.pipeline("SELECT 3", "SET k three", "RPUSH q v", "BLPOP q 1") == [OK, OK, 1, [b"q", b"v"]]
    assert zero("SET", "k", "zero") == OK
    zero.send_all(["GET k"] * 100)
    three.send_all(["GET k"] * 100)
    for _ in range(100):
        assert (zero.read(), three.read()) == (b"zero", b"three")
    assert upstream.keys(3) == [b"prod:k"]


@pytest.mark.standalone
def test_select_in_a_pipeline_and_its_errors(same_as_redis):
    replies = same_as_redis(
        *["SET k 0", "SELECT 1", "SET k 1", "SELECT 16", "GET k", "SELECT -1", "SELECT x", "SELECT 01"],
        *[
            "GET k",
            "SELECT 0",
            "GET k",
            "MOVE k 2",
            "SELECT 2",
            "GET k",
            "COPY k c DB 15",
            "SELECT 15",
            "GET c",
        ],
    )
    assert replies[-1] == b"0"


def test_select_knows_how_many_databases_the_server_has(start_respite, start_redis):
    client = start_respite(start_redis(databases=40)).client()
    assert client.pipeline("SELECT 39", "SET k v") == [OK, OK]
    assert is_error(client("SELECT", 40), "ERR DB index is out of range")
    assert client("GET", "k") == b"v"


@pytest.mark.standalone
def test_a_database_in_use_is_not_left_on_a_pooled_connection(respite):
    first, second = respite.client(protocol=3), respite.client()
    assert first.pipeline("SELECT 5", "ZADD z 5 m", "ZADD z 6 n", "BZPOPMIN z 1")[-1] == [b"z", b"m", 5.0]
    assert second.pipeline("ZADD z 0 m", "BZPOPMIN z 1")[-1] == [b"z", b"m", b"0"]


def test_a_command_sent_right_after_readiness_works(start_respite):
    assert start_respite(wait_for_upstream=False).client()("SET", "k", "v") == OK
