"""What client libraries send on connecting, replayed, with the checks that each makes on the replies."""

import pytest

from harness import OK, is_error

pytestmark = pytest.mark.standalone


@pytest.fixture(params=["open", "password"])
def hello(request):
    return "HELLO 3 AUTH default hunter2" if request.param == "password" else "HELLO 3"


@pytest.fixture
def respite(start_respite, start_redis, hello):
    if "AUTH" not in hello:
        return start_respite()
    return start_respite(
        upstream={"url": f"redis://:hunter2@127.0.0.1:{start_redis(password='hunter2').port}"}
    )


def set_info(library, version):
    return [f"CLIENT SETINFO LIB-NAME {library}", f"CLIENT SETINFO LIB-VER {version}"]


def works(client):
    return client.pipeline("HSET h f v", "HGETALL h") == [1, {b"f": b"v"}]


def test_go_redis(client, hello):
    assert client.pipeline(hello)[0][b"proto"] == 3
    assert client.pipeline("SELECT 1", "CLIENT SETNAME app") == [OK, OK]
    assert client.pipeline(*set_info("go-redis(,go1.22.1)", "9.7.0")) == [OK, OK]
    assert works(client)


def test_jedis(client, hello):
    greeting = client.pipeline(hello)[0]
    assert isinstance(greeting[b"server"], bytes) and isinstance(greeting[b"version"], bytes)
    assert client.pipeline(*set_info("jedis", "5.2.0"), "PING") == [OK, OK, "PONG"]
    assert works(client)


def test_lettuce(client, hello):
    greeting = client.pipeline(f"{hello} SETNAME app")[0]
    assert isinstance(greeting[b"id"], int)
    assert (greeting[b"mode"], greeting[b"role"]) == (b"standalone", b"master")
    assert int(greeting[b"version"].split(b".")[0]) >= 7
    assert client.pipeline(*set_info("Lettuce", "6.5.0.RELEASE/7f455ec")) == [OK, OK]
    assert works(client)


def test_redis_client(client, hello):
    greeting, *rest = client.pipeline(hello, "SELECT 2", "CLIENT SETNAME sidekiq", "ROLE")
    assert greeting[b"proto"] == 3 and rest[:2] == [OK, OK] and rest[2][0] == b"master"
    assert works(client)


def test_node_redis(client, hello):
    maintenance = "CLIENT MAINT_NOTIFICATIONS ON moving-endpoint-type internal-ip"
    greeting, *rest, unsupported = client.pipeline(hello, *set_info("node-redis", "6.0.0"), maintenance)
    assert greeting[b"proto"] == 3 and rest == [OK, OK]
    assert is_error(unsupported, "ERR")
    assert client.info()["loading"] == "0"
    assert works(client)


def test_stackexchange_redis(respite, client, hello):
    greeting, named, *_, client_id = client.pipeline(
        f"{hello} SETNAME web-1", "CLIENT SETNAME web-1", *set_info("SE.Redis", "2.8.16"), "CLIENT ID"
    )
    assert named == OK and client_id == greeting[b"id"]
    read_only, databases, sentinel, replication, server, cluster, tie_breaker, echo = client.pipeline(
        *["CONFIG GET replica-read-only", "CONFIG GET databases", "SENTINEL MASTERS", "INFO replication"],
        *["INFO server", "CLUSTER NODES", "GET __Booksleeve_TieBreak", ("ECHO", b"\x00\xff\r\n")],
    )
    assert read_only == {b"replica-read-only": b"yes"} and databases == {b"databases": b"16"}
    assert is_error(sentinel) and is_error(cluster)
    assert b"role:master" in replication and b"_mode:standalone" in server and b"run_id:" in server
    assert tie_breaker is None and echo == b"\x00\xff\r\n"

    # In RESP3 it subscribes on the connection that also carries its commands.
    channel = b"__Booksleeve_MasterChanged"
    client.send("SUBSCRIBE", channel)
    assert client.push() == [b"subscribe", channel, 1]
    assert works(client)
    assert respite.client().pipeline(hello, ("PUBLISH", channel, "*"))[1] == 1
    assert client.push() == [b"message", channel, b"*"]
