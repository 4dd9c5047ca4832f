"""A server that Respite cannot use, or one that has become a replica."""

import socketserver

import pytest

from harness import OK, eventually, free_port, in_background, is_error, is_outage

pytestmark = pytest.mark.own_servers
SECRET = "hunter2-hunter2"


@pytest.fixture
def impostor():
    """A server that gives `reply` to whatever it gets, and counts its connections."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.server.visits += 1
            self.request.recv(1024)
            self.request.sendall(self.server.reply)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.visits, server.port = 0, server.server_address[1]
        in_background(server.serve_forever, 0.01)
        yield server
        server.shutdown()


def start_with_password(start_respite, port):
    upstream = {"url": f"redis://:{SECRET}@127.0.0.1:{port}"}
    return start_respite(upstream=upstream, wait_for_upstream=False, log_level="debug")


def assert_one_complaint(respite, words):
    reply = respite.client(password=SECRET)("SET", "k", "v")
    assert is_outage(reply, "not sent") and words in reply.text
    assert eventually(lambda: respite.log.count(words)) == 1
    assert SECRET not in respite.log + reply.text


@pytest.mark.parametrize(
    "reply, words",
    [
        (b"*4\r\n+server\r\n+redis\r\n+version\r\n+6.2.14\r\n", "version 6.2.14: Respite needs Redis 7.0"),
        (b"-ERR unknown command `HELLO`, with args beginning with: `%s`\r\n" % SECRET.encode(), "Redis 7.0"),
        (b"-ERR something about %s\r\n" % SECRET.encode(), "refused HELLO"),
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak the Redis protocol"),
    ],
    ids=["redis-6", "redis-5", "quoting", "http"],
)
def test_an_old_or_foreign_server(start_respite, impostor, reply, words):
    impostor.reply = reply
    respite = start_with_password(start_respite, impostor.port)
    eventually(lambda: impostor.visits > 3)
    assert_one_complaint(respite, words)


def test_a_wrong_password(start_respite, start_redis):
    redis = start_redis(password="another")
    respite = start_with_password(start_respite, redis.port)
    eventually(lambda: redis.calls("hello") > 3)
    assert_one_complaint(respite, "refused the user name or password")
    assert "needs a password" in start_respite(redis, wait_for_upstream=False).client()("GET", "k").text


def test_a_url_for_the_wrong_topology(start_respite, start_redis, redis):
    def error_with(url):
        return start_respite(upstream={"url": url}, wait_for_upstream=False).client()("GET", "k").text

    assert "redis+cluster://" in error_with(start_redis(cluster_enabled="yes", cluster_port=free_port()).url)
    assert "cluster support disabled" in error_with(f"redis+cluster://127.0.0.1:{redis.port}")
    assert "no Sentinel names the primary" in error_with(f"redis+sentinel://127.0.0.1:{redis.port}/main")


def test_a_unix_socket(start_respite, redis):
    assert start_respite(upstream={"url": f"unix://{redis.unix_socket}"}).client()("SET", "k", "v") == OK


def test_readonly_makes_it_connect_again(start_respite, start_relay, start_redis):
    old, new = start_redis(), start_redis()
    relay = start_relay(old)
    client = start_respite(relay).client()
    assert client.pipeline("SET k old", "RPUSH q v", "BLPOP q 1")[0] == OK
    relay.target = new.address
    assert old.call("REPLICAOF", *new.address) == OK
    assert is_error(client("SET", "k", "new"), "READONLY")
    assert eventually(lambda: client("SET", "k", "new") == OK)
    assert client.pipeline("RPUSH q v", "BLPOP q 1") == [1, [b"q", b"v"]]
    assert new.keys() == [b"prod:k"]


def test_a_replica_that_is_used_on_purpose_keeps_serving_reads(start_respite, redis):
    assert redis.client().pipeline("SET prod:k v", f"REPLICAOF 127.0.0.1 {free_port()}") == [OK, OK]
    client = start_respite(redis).client()
    checks = redis.calls("hello")
    while redis.calls("hello") < checks + 3:
        refused, value = client.pipeline("SET k w", "GET k")
        assert is_error(refused, "READONLY") and value == b"v"


def test_a_closed_idle_connection_fails_nobody(start_respite, redis):
    client = start_respite(redis).client()
    for count in range(1, 4):
        assert client("INCR", "n") == count
        (shared,) = [row for row in redis.client().client_list() if row["cmd"] == "incr"]
        assert redis.call("CLIENT", "KILL", "ID", shared["id"]) == 1
        assert client("CLIENT", "ID") > 0


def test_a_rotated_password_works_before_any_reconnect(start_respite, redis, tmp_path):
    assert redis.call("ACL", "SETUSER", "app", "on", ">old", ">new", "~prod:*", "&prod:*", "+@all") == OK
    file = tmp_path / "password"
    file.write_text("old")
    respite = start_respite(
        upstream={"url": f"redis://app@127.0.0.1:{redis.port}", "password_file": str(file)}
    )
    file.write_text("new")
    client = respite.client()
    assert client.pipeline("AUTH app new", "AUTH app old", "SET k v") == [OK] * 3

    assert redis.client().pipeline("ACL SETUSER app <old", "CLIENT KILL USER app")[0] == OK
    assert eventually(lambda: is_error(respite.client()("AUTH", "app", "old"), "WRONGPASS"))
    assert eventually(lambda: respite.client(user="app", password="new")("GET", "k") == b"v")


def test_a_value_too_large_for_redis_is_logged_with_the_settings(start_respite, redis):
    respite = start_respite(redis)
    try:
        assert redis.call("CONFIG", "SET", "proto-max-bulk-len", "1mb") == OK
        assert is_error(respite.client()("SET", "k", b"v" * (2**20 + 1)))
    finally:
        assert redis.call("CONFIG", "SET", "proto-max-bulk-len", "512mb") == OK
    eventually(lambda: "lower limits.request to its proto-max-bulk-len" in respite.log)
