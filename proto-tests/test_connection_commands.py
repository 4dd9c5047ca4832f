"""What Respite keeps for each client and answers itself."""

import pytest

from harness import OK, eventually, is_error


def test_hello_describes_the_server_and_this_client(client, direct):
    hello = client("HELLO", 3)
    assert {b"server", b"version", b"proto", b"id", b"mode", b"role", b"modules"} <= hello.keys()
    assert hello[b"version"] == direct("HELLO", 3)[b"version"]
    assert (hello[b"proto"], hello[b"role"], hello[b"id"]) == (3, b"master", client("CLIENT", "ID"))


def test_hello_takes_effect_at_its_place_in_a_pipeline(client):
    replies = client.pipeline(
        "HSET h f v", "HGETALL h", "HELLO 3", "HGETALL h", "HELLO", "HELLO 2", "HGETALL h"
    )
    assert [type(reply) for reply in replies] == [int, list, dict, dict, dict, list, list]


def test_a_bad_hello_changes_nothing(same_as_redis):
    replies = same_as_redis(
        *["HELLO 4", "HELLO x", "HELLO 3 NOSUCH", "HELLO 2 AUTH u", ("HELLO", 3, "SETNAME", "a b")],
        *["HGETALL none", "CLIENT GETNAME"],
    )
    assert is_error(replies[0], "NOPROTO")


def test_names(same_as_redis):
    replies = same_as_redis(
        *["CLIENT GETNAME", "CLIENT SETNAME me", ("CLIENT", "SETNAME", "a b"), ("CLIENT", "SETNAME", "a\n")],
        *["CLIENT GETNAME", ("CLIENT", "SETNAME", ""), "CLIENT GETNAME"],
    )
    assert replies[4] == b"me"


def test_client_list_shows_this_sidecars_clients_by_name(respite, direct):
    assert direct("CLIENT", "SETNAME", "stranger") == OK
    worker, listener, asker = respite.client(), respite.client(), respite.client()
    ids = [each("CLIENT", "ID") for each in (worker, listener, asker)]
    worker.pipeline("CLIENT SETNAME worker", "CLIENT SETINFO LIB-NAME mylib")
    listener.pipeline("CLIENT SETNAME listener", "SUBSCRIBE c")

    rows = {int(row["id"]): row for row in asker.client_list()}
    assert ids == sorted(rows)
    assert [rows[each]["name"] for each in ids] == ["worker", "listener", ""]
    assert rows[ids[0]]["lib-name"] == "mylib"
    assert rows[ids[0]]["addr"] == "%s:%d" % worker.socket.getsockname()
    assert [row["name"] for row in asker.client_list("ID", ids[0])] == ["worker"]
    assert [row["name"] for row in asker.client_list("TYPE", "pubsub")] == ["listener"]
    worker.close()
    eventually(lambda: len(asker.client_list()) == 2)


@pytest.mark.standalone
def test_client_info_has_the_fields_that_libraries_parse(client):
    client.pipeline("CLIENT SETNAME me", "SELECT 2")
    info = dict(field.split("=", 1) for field in client("CLIENT", "INFO").decode().split())
    assert (info["name"], info["db"], int(info["id"])) == ("me", "2", client("CLIENT", "ID"))
    numbers = "id age idle db sub psub multi qbuf qbuf-free obl argv-mem oll omem tot-mem"
    assert all(info[field].lstrip("-").isdigit() for field in numbers.split())


@pytest.mark.standalone
def test_reset_forgets_everything(client, direct):
    client("SET", "k", "zero")
    client.pipeline("HELLO 3", "SELECT 1", "CLIENT TRACKING ON", "WATCH w", "MULTI", "SET k lost")
    assert client("RESET") == "RESET"
    direct.pipeline("SELECT 1", "SET prod:w changed")
    assert client.pipeline("HGETALL none", "CLIENT GETREDIR", "MULTI", "GET k", "EXEC") == [
        *[[], -1, OK, "QUEUED", [b"zero"]]
    ]


def test_quit_answers_what_came_before_and_runs_nothing_after(client, upstream):
    client.send_all(["INCR n", "QUIT", "SET after 1"])
    assert client.read_until_closed() == [1, OK]
    assert upstream.keys() == [b"prod:n"]


def test_client_reply_never_silences_a_shared_connection(respite, client):
    client.send_all(["CLIENT REPLY OFF", "INCR n", "CLIENT REPLY ON", "ECHO done"])
    while client.read() != b"done":
        pass
    assert respite.client()("INCR", "n") == 2


@pytest.mark.standalone
def test_info_has_the_fields_that_clients_parse(respite, direct, protocol):
    ours, theirs = respite.client(protocol=protocol).info(), direct.info()
    for field in ["redis_version", "maxmemory_policy", "role", "run_id", "loading"]:
        assert ours[field] == theirs[field]
    assert ours.get("redis_mode") == theirs.get("redis_mode")


@pytest.mark.standalone
def test_config_get_reads_what_is_not_secret(same_as_redis):
    replies = same_as_redis(
        *["CONFIG GET maxmemory-policy", "CONFIG GET databases", "CONFIG GET timeout", "CONFIG GET nosuch"],
        *["CONFIG GET notify-keyspace-events", "CONFIG GET slave-read-only", "CONFIG GET maxmemory-poli*"],
    )
    assert b"maxmemory-policy" in replies[0]


def test_command_describes_the_server_with_bare_keys(same_as_redis):
    replies = same_as_redis(
        "COMMAND COUNT", "COMMAND INFO get", "COMMAND DOCS get", "COMMAND GETKEYS MSET a 1 b 2"
    )
    assert replies[-1] == [b"a", b"b"]
