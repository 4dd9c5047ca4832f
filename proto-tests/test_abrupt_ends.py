"""Clients and upstream connections that end at any moment, in any state."""

import random
import socket
import struct

import pytest

from harness import OK, eventually

COMMANDS = (
    "MULTI; EXEC; EXEC now; DISCARD; WATCH k; UNWATCH; RESET; QUIT; HELLO 2; HELLO 3; SELECT 1; SELECT 99; "
    "GET k; INCR k; GET c:k; SET c:k 1; DEL c:k; RPUSH q v; BLPOP q 0; WAIT 1 0; KEYS *; DBSIZE; FLUSHDB; "
    "SUBSCRIBE a b; SSUBSCRIBE s; UNSUBSCRIBE; PUBLISH a hi; PING; INFO server; CLIENT LIST; "
    "CLIENT TRACKING ON; CLIENT TRACKING ON BCAST REDIRECT {id}; CLIENT TRACKING OFF; CLIENT TRACKINGINFO"
).split("; ")


def reset(client):
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


@pytest.mark.parametrize("before", [[], ["HELLO 3", "SELECT 0"]], ids=["at once", "after a handshake"])
def test_commands_run_even_if_nobody_waits_for_the_replies(respite, client, before):
    with respite.client() as leaver:
        leaver.send_all([*before, *["INCR n"] * 200])
    eventually(lambda: client("GET", "n") == b"200")


def test_nothing_is_left_behind(start_respite, start_relay, redis):
    relay = start_relay(redis)
    respite = start_respite(relay, caches=[{"match": "c:*", "ttl": "1h"}], limits={"dedicated": 6})
    dice, clients = random.Random(1), []
    for _ in range(300):
        client = respite.client()
        commands = [each.format(id=client("CLIENT", "ID")) for each in dice.choices(COMMANDS, k=6)]
        client.send_all(commands)
        clients.append(client)
        if len(clients) > 8:
            dice.choice([reset, type(client).close])(clients.pop(dice.randrange(len(clients))))
        if dice.random() < 0.02:
            relay.cut()
    for client in clients:
        client.close()

    eventually(lambda: respite.metric("respite_clients") == 0)
    assert respite.metric("respite_limit_used", limit="dedicated") == 0
    eventually(lambda: respite.client()("SET", "k", 1) == OK)
    assert all(key.startswith(b"prod:") for database in (0, 1) for key in redis.keys(database))
