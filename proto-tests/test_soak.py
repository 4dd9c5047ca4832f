"""Every kind of traffic at once through two sidecars, while Redis dies and freezes and the settings change.

Memory must stay flat, and every gauge must return to zero. `./dev soak` sets $SOAK_SECONDS and $FAULT_SEED.
"""

import itertools
import os
import random
import signal
import statistics
import threading
import time

import pytest

from harness import OK, Client, Error, eventually, in_background, is_outage

SECONDS = float(os.environ.get("SOAK_SECONDS", 3))
SEED = int(os.environ.get("FAULT_SEED", 0))
# Between the steps of each activity. It keeps the whole test to about a tenth of a core.
PAUSE = 0.1
MIB = 1 << 20

CACHES = [
    {"match": "lease:*", "ttl": "300ms", "wait": "100ms", "lease": "1s", "on_outage": "miss"},
    {"match": "local:*", "ttl": "5s", "max_age": "10s", "local": True, "on_outage": "stale"},
    {"match": "refresh:*", "ttl": "1s", "refresh_before": "400ms", "stale_for": "1s"},
    {"match": "venue:{id}:*", "ttl": "2s", "namespace": "venue:{id}", "delete_again_after": "50ms"},
]


class Outage(Exception):
    pass


def run(client, *commands):
    replies = client.pipeline(*commands)
    if any(map(is_outage, replies)):
        raise Outage
    assert not any(isinstance(reply, Error) for reply in replies), (commands, replies)
    return replies


def read_or_fill(client, key, size=100):
    value = key.encode().ljust(size)
    (reply,) = run(client, ("GET", key))
    assert reply in (None, value)
    if reply is None:
        time.sleep(PAUSE / 2)
        assert run(client, ("SET", key, value)) == [OK]


def plain(client, dice):
    key, value = f"plain:{dice.randrange(200)}", dice.randbytes(int(2 ** dice.uniform(0, 18)))
    assert run(client, ("SET", key, value, "EX", 30), ("GET", key))[0] == OK
    assert run(client, *[("GET", f"absent:{dice.getrandbits(64)}") for _ in range(10)]) == [None] * 10


def leases(client, dice):
    read_or_fill(client, f"lease:{dice.randrange(3)}")
    run(client, ("DEL", f"lease:{dice.randrange(9)}"), ("GET", f"lease:unfilled:{dice.getrandbits(64)}"))


def local_copies(client, dice):
    read_or_fill(client, f"local:{int(dice.paretovariate(0.4))}", size=10_000)


def refreshes(client, dice):
    read_or_fill(client, f"refresh:{dice.randrange(3)}")


def namespaces(client, dice):
    read_or_fill(client, f"venue:{dice.randrange(5)}:page")
    venue = f"venue:{dice.randrange(20)}"
    run(client, ("RESPITE", "INVALIDATE", venue), ("DEL", f"{venue}:page"))


def transactions(client, dice):
    watch = ["WATCH n"] * dice.randrange(2)
    result = run(client, *watch, "MULTI", "INCR n", "DECR n", "DEL lease:0", "EXEC")[-1]
    assert result is None or result[0] == result[1] + 1


def queues(client, dice):
    run(client, "RPUSH queue job" if dice.random() < 0.4 else "BLPOP queue 0.05")


def messages(client, dice):
    channel = f"news:{dice.getrandbits(64)}".encode()
    with Client(client.socket.getpeername()) as listener:
        assert run(listener, ("SUBSCRIBE", channel)) == [[b"subscribe", channel, 1]]
        if run(client, ("PUBLISH", channel, "hello")) == [1]:
            message = listener.push()
            assert is_outage(message) or message == [b"message", channel, b"hello"]


def scripts(client, dice):
    number = dice.randrange(50)
    assert run(client, ("EVAL", f"redis.call('INCR', KEYS[1]) return {number}", 1, "runs")) == [number]


def hang_ups(client, dice):
    last_words = ["BLPOP never 0", "WATCH n", "MULTI", "SUBSCRIBE news", "GET lease:1", "CLIENT TRACKING ON"]
    with Client(client.socket.getpeername(), protocol=dice.choice([2, 3])) as visitor:
        visitor.send_all(dice.sample(last_words, 2))
        visitor.send_raw(b"*2\r\n$3\r\nGET\r\n$9\r\nunf")


ACTIVITIES = [plain, leases, local_copies, refreshes, namespaces]
ACTIVITIES += [transactions, queues, messages, scripts, hang_ups]


def keep_busy(activity, respite, dice, calm):
    """Returns the number of steps that met no outage. The last one, after `calm` is set, is among them."""
    steps = 0
    while True:
        try:
            with Client(respite.address) as client:
                while True:
                    is_last = calm.is_set()
                    activity(client, dice)
                    steps += 1
                    if is_last:
                        return steps
                    time.sleep(PAUSE * dice.uniform(1, 3))
        except (Outage, ConnectionError):
            time.sleep(PAUSE)


def kill(redis, _):
    redis.stop()
    time.sleep(0.2)
    redis.start()


def freeze(redis, _):
    redis.freeze()
    time.sleep(1.2)
    redis.thaw()


def reload(_, sidecars):
    for respite in sidecars:
        first, *rest = respite.settings["caches"]
        respite.write_settings(caches=[*rest, first])
        respite.signal(signal.SIGHUP)


def is_at_rest(respite):
    metrics = respite.metrics()
    in_use = {has["limit"]: value for name, has, value in metrics.samples if name == "respite_limit_used"}
    # The rest is the table of how often keys are read.
    assert in_use.pop("local") <= MIB / 16
    assert in_use == dict.fromkeys(in_use, 0)
    assert metrics("respite_clients") == 0
    return metrics("respite_upstream_up") == metrics("respite_config_last_reload_successful") == 1


@pytest.mark.standalone
@pytest.mark.timeout(SECONDS + 120)
def test_memory_stays_flat_and_every_gauge_returns_to_zero(start_respite, redis):
    settings = {"caches": CACHES, "upstream": {"timeout": "1s"}, "limits": {"local": "1MiB"}}
    sidecars = [start_respite(redis, **settings) for _ in range(2)]
    dice, calm, started = random.Random(SEED), threading.Event(), time.monotonic()
    workers = [
        in_background(keep_busy, activity, respite, random.Random(dice.random()), calm)
        for activity, respite in itertools.product(ACTIVITIES, sidecars)
    ]
    memory, faults = [], 0
    try:
        while time.monotonic() - started < SECONDS and not any(worker.done() for worker in workers):
            for fault in dice.sample([kill, freeze, reload], 3):
                time.sleep(min(SECONDS / 6, 5))
                memory.append(max(respite.memory() for respite in sidecars))
                fault(redis, sidecars)
                faults += 1
    finally:
        calm.set()
    steps = sum(worker.result(timeout=60) for worker in workers)

    # Local copies stay until their keys change.
    assert redis.client()("FLUSHALL") == OK
    for respite in sidecars:
        eventually(lambda: is_at_rest(respite))

    third = len(memory) // 3
    medians = [statistics.median(memory[part * third :][:third]) / MIB for part in range(3)]
    commands = sum(respite.metric("respite_commands_total") for respite in sidecars)
    print(f"{steps:,} steps, {commands:,.0f} commands, {faults} faults and reloads")
    print("Median MiB in each third of the run:", *(f"{median:.2f}" for median in medians))
    print("Open files at rest:", *(int(respite.metric("process_open_fds")) for respite in sidecars))
    # In the first third the tables fill, and a short run is all warm-up.
    if SECONDS >= 300 and not sidecars[0].is_sanitized:
        assert medians[2] - medians[1] < 0.5
