"""Finding and following the primary through Sentinel."""

import pytest

from harness import OK, Sentinels, eventually, free_port, is_error, is_outage

pytestmark = pytest.mark.own_servers


@pytest.fixture
def servers(cleanup):
    return cleanup(Sentinels())


def test_follows_a_failover(start_respite, servers):
    respite = start_respite(servers)
    client, subscriber, watcher, old = respite.client(), respite.client(), respite.client(), servers.primary
    assert client.pipeline("SET k 1", "WAIT 1 0") == [OK, 1]
    assert subscriber("SUBSCRIBE", "c")[2] == 1 and watcher("WATCH", "k") == OK
    servers.fail_over(old)
    assert all(map(is_error, subscriber.read_until_closed() + watcher.read_until_closed()))
    assert eventually(lambda: client("SET", "k", 2) == OK)
    assert servers.primary.call("GET", "prod:k") == b"2"


def test_needs_only_one_sentinel_and_then_none(start_respite, servers):
    dead, frozen, last = servers.sentinels
    primary = servers.primary
    dead.stop()
    frozen.freeze()
    respite = start_respite(servers)
    client = respite.client()
    assert client("INCR", "n") == 1
    last.stop()
    eventually(lambda: "a failover would go unnoticed" in respite.log)
    assert client("INCR", "n") == 2 and primary.call("GET", "prod:n") == b"2"


def test_a_named_primary_that_is_a_replica_is_not_used(start_respite, servers):
    primary = servers.primary
    assert primary.call("REPLICAOF", "127.0.0.1", free_port()) == OK
    client = start_respite(servers, wait_for_upstream=False).client()
    reply = client("GET", "k")
    assert is_outage(reply, "not sent") and "replica" in reply.text
    assert primary.call("REPLICAOF", "NO", "ONE") == OK
    assert eventually(lambda: client("SET", "k", "v") == OK)


def test_sentinels_have_credentials_of_their_own(start_respite, cleanup, tmp_path):
    servers = cleanup(Sentinels(password="data", sentinel_password="guard"))
    url, file = servers.url.replace("://", "://:data@"), tmp_path / "password"
    file.write_text("wrong")
    upstream = {"url": url, "sentinel_password_file": str(file)}
    client = start_respite(upstream=upstream, wait_for_upstream=False).client(password="data")
    assert "WRONGPASS" in client("SET", "k", "v").text
    file.write_text("guard")
    assert eventually(lambda: client("SET", "k", "v") == OK)

    upstream["url"] = url + "-other"
    client = start_respite(upstream=upstream, wait_for_upstream=False).client(password="data")
    assert "knows no primary named main-other" in client("GET", "k").text
