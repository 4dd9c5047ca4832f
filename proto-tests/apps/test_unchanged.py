"""Real libraries, unchanged, through Respite with default settings."""

import pytest

# Each program, and a key that it writes.
APPS = {
    "python/redis_py.py": b"lock:report",
    "python/django_cache.py": b":1:ranking",
    "python/celery_tasks.py": b"_kombu.binding.celery",
    "node/ioredis.js": b"built:in-lua",
    "node/node-redis.js": b"balance",
    "node/bullmq.js": b"bull:sums:1",
    "ruby/rails_cache.rb": b"views/home",
    "ruby/sidekiq_jobs.rb": b"queue:default",
    "php/symfony_cache.php": b"shop:product.1",
}
BYSTANDERS = {"staging::1:ranking": b"theirs", "staging:shop:product.1": b"theirs", "unprefixed": b"theirs"}


class Witness:
    """Records every key written, even a short-lived one, and every publication outside the prefix."""

    def __init__(self, redis):
        self._direct, self._listener = redis.client(), redis.client()
        assert self._direct("CONFIG", "SET", "notify-keyspace-events", "EA") == "OK"
        # Listening inside the prefix would add one to the receivers that the programs count.
        for pattern in ["[^p]*", "p[^r]*", "pr[^o]*", "pro[^d]*", "prod[^:]*"]:
            assert self._listener("PSUBSCRIBE", pattern)[0] == b"psubscribe"

    def names(self):
        self._direct("PUBLISH", "end", "")
        names = set()
        while (message := self._listener.push())[2] != b"end":
            _, _, channel, payload = message
            names.add(payload if channel.startswith(b"__keyevent@") else channel)
        return names


@pytest.mark.parametrize("program", APPS)
def test_the_program_expects_what_redis_itself_does(program, run_app, redis):
    assert run_app(program, redis).endswith("passed\n")


@pytest.mark.parametrize("program", APPS)
def test_the_program_works_and_stays_inside_the_prefix(program, run_app, redis, start_respite):
    direct = redis.client()
    for key, value in BYSTANDERS.items():
        direct("SET", key, value)
    witness = Witness(redis)

    assert run_app(program, start_respite(redis)).endswith("passed\n")

    names = witness.names()
    assert b"prod:" + APPS[program] in names
    assert {name for name in names if not name.startswith(b"prod:")} == set()
    assert {key: direct("GET", key) for key in BYSTANDERS} == BYSTANDERS
