"""redis-py: plain commands, pipelines, WATCH, scripts, locks, blocking pops, streams and pub/sub."""

import os
from concurrent.futures import ThreadPoolExecutor

import redis

client = redis.Redis.from_url(os.environ["APP_REDIS_URL"], client_name="web", decode_responses=True)

assert client.mset({"user:1": "ada", "user:2": "bo"})
assert client.mget("user:1", "user:3", "user:2") == ["ada", None, "bo"]
assert sorted(client.scan_iter("user:*")) == sorted(client.keys()) == ["user:1", "user:2"]
assert client.dbsize() == 2
assert "web" in [each["name"] for each in client.client_list()]
assert client.info()["role"] == "master"

for transaction in True, False:
    pipeline = client.pipeline(transaction)
    assert pipeline.get("n").set("n", 1).incr("n").delete("n").execute() == [None, True, 2, 1]


def add_one(pipeline):
    count = int(pipeline.get("watched") or 0)
    pipeline.multi()
    pipeline.set("watched", count + 1)


def add_one_under_lock(_):
    with client.lock("lock:report", timeout=60, sleep=0.005):
        client.set("locked", int(client.get("locked") or 0) + 1)


with ThreadPoolExecutor(8) as pool:
    list(pool.map(lambda _: client.transaction(add_one, "watched"), range(100)))
    list(pool.map(add_one_under_lock, range(40)))
    assert client.mget("watched", "locked") == ["100", "40"]

    popped = pool.submit(client.blpop, ["idle", "jobs"], 30)
    client.rpush("jobs", "first")
    assert popped.result() == ("jobs", "first")

script = client.register_script("return {KEYS[1], redis.call('GET', ARGV[1] .. ':2')}")
assert script(["user:1"], ["user"]) == ["user:1", "bo"]
assert client.script_exists(script.sha) == [True]

client.xgroup_create("events", "readers", mkstream=True)
entry = client.xadd("events", {"kind": "login"})
assert client.xreadgroup("readers", "one", {"events": ">"}, block=30_000) == [
    ["events", [(entry, {"kind": "login"})]]
]

with client.pubsub() as subscription:
    subscription.psubscribe("news.*")
    assert subscription.get_message(timeout=30)["channel"] == "news.*"
    assert client.publish("news.sport", "goal") == 1
    message = subscription.get_message(timeout=30)
    assert message == {"type": "pmessage", "pattern": "news.*", "channel": "news.sport", "data": "goal"}

other_database = redis.Redis.from_url(os.environ["APP_REDIS_URL"], db=3)
assert other_database.set("user:1", "someone else")
assert client.get("user:1") == "ada"

assert client.flushall()
assert client.keys() == other_database.keys() == []
print("passed")
