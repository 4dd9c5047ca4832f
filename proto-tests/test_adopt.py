"""respite adopt, on one server and on Cluster."""

import contextlib
import os
import pty
import signal
import subprocess

import pytest

from harness import OK, PATIENCE, eventually, free_port, in_background, is_error, run_respite
from harness.cluster import Cluster
from harness.respite import BINARY


@pytest.fixture(scope="module")
def shared_cluster():
    with contextlib.closing(Cluster(replicas=False)) as servers:
        yield servers


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.reset()
    return shared_cluster


@pytest.fixture(params=["redis", "cluster"])
def servers(request):
    return request.getfixturevalue(request.param)


def flags(servers):
    return ["--environment", "prod", "--upstream", servers.url]


def adopt(servers, *arguments):
    return run_respite("adopt", *arguments, *flags(servers))


def write(servers, *commands):
    assert not any(map(is_error, servers.client().pipeline(*commands)))


def fill(servers, count):
    write(servers, *(f"SET k:{number} {number} EX 1000" for number in range(count)))


def test_a_dry_run_counts_by_first_segment_and_changes_nothing(servers):
    names = ["session:1", "session:2:x", "staging:session:1", "solo", b"s\x1b[2J\n:1", "other:1"]
    write(servers, *(("SET", name, 1) for name in names))
    before = servers.keys()
    result = adopt(servers, "s*")
    rows = [line.split(None, 1) for line in result.stdout.decode().splitlines()]
    assert rows[0] == ["2", '"session:*"'] and ["1", '"staging:*"'] in rows
    assert ["1", 'without a segment, such as "solo"'] in rows
    assert len(rows) == 5 and "\x1b" not in result.output and "Would move 5 keys into prod" in result.output
    assert result.returncode == 0 and servers.keys() == before


def test_every_type_moves_in_and_back_with_its_expiry(servers):
    many = [f"member{number}" for number in range(600)]
    odd = b"k:\xff\0\r\n}{"
    stored = {
        b"k:string": (("SET", "v"), ("GET",)),
        b"k:{tag}": (("SET", "v"), ("GET",)),
        odd: (("SET", b"\0\xff"), ("GET",)),
        b"k:large": (("SET", os.urandom(300_000)), ("GET",)),
        b"k:list": (("RPUSH", *many), ("LRANGE", 0, -1)),
        b"k:hash": (("HSET", *many), ("HMGET", *many)),
        b"k:set": (("SADD", *many), ("SMISMEMBER", *many)),
        b"k:sorted": (("ZADD", 1, "a"), ("ZRANGE", 0, -1)),
        b"k:stream": (("XADD", "1-1", "a", "b"), ("XRANGE", "-", "+")),
    }
    write(servers, *((command, key, *rest) for key, ((command, *rest), _) in stored.items()))
    write(servers, "EXPIRE k:string 100", "EXPIRE k:{tag} 200", "EXPIRE k:large 300", "SET staging:k:1 v")
    direct = servers.client()

    def contents(prefix):
        assert servers.keys() == sorted([b"staging:k:1", *(prefix + key for key in stored)])
        return [
            (direct(command, prefix + key, *rest), direct("PEXPIRETIME", prefix + key))
            for key, (_, (command, *rest)) in stored.items()
        ]

    before = contents(b"")
    result = adopt(servers, "k:*", "--apply")
    assert result.returncode == 0 and "Moved 9 keys into prod" in result.output
    assert contents(b"prod:") == before
    assert "Would move 9 keys out of prod" in adopt(servers, "*", "--undo").output
    assert adopt(servers, "*", "--undo", "--apply").returncode == 0
    assert contents(b"") == before


@pytest.mark.parametrize("direction", [[], ["--undo"]], ids=["in", "out"])
def test_nothing_is_overwritten(servers, direction):
    write(servers, "SET k:1 old", "SET prod:k:1 new", "SET k:2 same", "SET prod:k:2 same")
    result = adopt(servers, "k:*", "--apply", *direction)
    assert result.returncode == 1 and "Left 2 keys whose new name is taken" in result.output
    assert '"k:1"' in result.output and len(servers.keys()) == 4
    assert servers.client().pipeline("GET k:1", "GET prod:k:1") == [b"old", b"new"]


def test_the_environments_keys_and_respites_own_stay(redis):
    write(redis, "MSET page:1 v prod:page:2 v prod:prod:3 v prod:__respite__:a v __respite__:b v")
    assert [adopt(redis, pattern, "--apply").returncode for pattern in ("p*", "_*")] == [0, 0]
    fixed = [b"__respite__:b", b"prod:__respite__:a", b"prod:prod:3"]
    assert redis.keys() == sorted([*fixed, b"prod:page:1", b"prod:page:2"])
    assert "Moved 2 keys" in adopt(redis, "*", "--undo", "--apply").output
    assert redis.keys() == sorted([*fixed, b"page:1", b"page:2"])


def test_a_key_that_cannot_come_out_is_reported(servers):
    write(servers, "SET prod:k v", "SET prod:prod:own v", "SET prod:__respite__:a v")
    for flag, verb in [([], "Would leave"), (["--apply"], "Left")]:
        result = adopt(servers, "*", "--undo", *flag)
        assert result.returncode == 1 and f'{verb} 1 key stored as "prod:prod:*"' in result.output
    assert servers.keys() == [b"k", b"prod:__respite__:a", b"prod:prod:own"]
    write(servers, "DEL prod:prod:own")
    assert adopt(servers, "*", "--undo", "--apply").returncode == 0


@pytest.mark.parametrize(
    "pattern, cause",
    [
        ("*", "wildcard"),
        ("?:1", "wildcard"),
        ("[a-z]*", "wildcard"),
        ("", "empty"),
        ("prod:*", "without the"),
    ],
)
def test_unsafe_patterns_are_refused(redis, pattern, cause):
    fill(redis, 2)
    result = adopt(redis, pattern, "--apply")
    assert result.returncode == 1 and cause in result.output and redis.keys() == [b"k:0", b"k:1"]


def test_one_database_moves(redis):
    write(redis, "SET k:0 v", "SELECT 3", "SET k:3 v")
    assert adopt(redis, "k:*", "--apply", "--db", 3).returncode == 0
    assert (redis.keys(0), redis.keys(3)) == ([b"k:0"], [b"prod:k:3"])


@pytest.mark.parametrize("flag, advice", [([], "Nothing has changed"), (["--apply"], "Fix the cause")])
def test_a_missing_database_is_not_worth_the_same_command(redis, flag, advice):
    result = adopt(redis, "k:*", "--db", 99, *flag)
    assert result.returncode == 1 and "out of range" in result.output
    assert advice in result.output and "same command" not in result.output


def test_a_leading_zero_is_not_octal(redis):
    assert "in database 10." in adopt(redis, "k:*", "--db", "010").output


def test_an_unreachable_redis_is_an_error():
    url = f"redis://127.0.0.1:{free_port()}"
    result = run_respite("adopt", "k:*", "--apply", "--environment", "prod", "--upstream", url)
    assert result.returncode == 1 and "not sent" in result.output


def test_a_terminal_gets_a_progress_bar(redis):
    fill(redis, 10)
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        command = [BINARY, "adopt", "k:*", "--apply", *flags(redis)]
        subprocess.run(command, stdout=writer, stderr=writer, check=True, timeout=PATIENCE)
        shown = b""
        while b"Moved" not in shown:
            shown += reader.read(4096)
    assert b"#]  100%  10 of 10" in shown


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_a_stopped_run_is_finished_by_the_next(servers, number):
    fill(servers, 4000)
    direct = servers.client()
    assert direct("CLIENT", "PAUSE", 60_000, "WRITE") == OK
    command = [BINARY, "adopt", "k:*", "--apply", *flags(servers), "--log-level", "error"]
    with subprocess.Popen(command) as process:
        eventually(lambda: direct.info("clients")["blocked_clients"] != "0")
        process.send_signal(number)
        assert direct("CLIENT", "UNPAUSE") == OK
        assert process.wait(PATIENCE) != 0
    assert len(servers.keys()) == 4000 and direct("KEYS", "k:*")
    assert adopt(servers, "k:*", "--apply").returncode == 0
    assert servers.keys() == sorted(b"prod:k:%d" % number for number in range(4000))


def stop_between_copy_and_delete(cluster):
    try:
        assert all(node.call("ACL", "SETUSER", "default", "-unlink") == OK for node in cluster.primaries)
        assert adopt(cluster, "k:*", "--apply").returncode == 1
    finally:
        assert all(node.call("ACL", "SETUSER", "default", "+unlink") == OK for node in cluster.primaries)
    assert {b"k:1", b"prod:k:1"} < set(cluster.keys())


def test_a_key_left_under_both_names_is_finished(cluster):
    # A large set's copy does not dump to the same bytes.
    write(cluster, ("SADD", "k:1", *(f"member{number}" for number in range(600))))
    stop_between_copy_and_delete(cluster)
    assert adopt(cluster, "k:*", "--apply").returncode == 0
    assert cluster.keys() == [b"prod:k:1"] and cluster.client()("SCARD", "prod:k:1") == 600


@pytest.mark.parametrize("changed", ["k:1", "prod:k:1"])
def test_but_not_once_either_has_changed(cluster, changed):
    write(cluster, "SET k:1 old")
    stop_between_copy_and_delete(cluster)
    write(cluster, ("SET", changed, "new"))
    assert "taken" in adopt(cluster, "k:*", "--apply").output
    assert sorted(cluster.client().pipeline("GET k:1", "GET prod:k:1")) == [b"new", b"old"]


def test_a_write_during_the_copy_is_not_lost(cluster):
    key = next(k for k in map("k:{}".format, range(99)) if cluster.owner(k) is not cluster.owner(f"prod:{k}"))
    source, target = cluster.owner(key).client(), cluster.owner(f"prod:{key}").client()
    assert source("SET", key, "old") == target("CLIENT", "PAUSE", 60_000, "WRITE") == OK
    run = in_background(adopt, cluster, "k:*", "--apply")
    eventually(lambda: target.info("clients")["blocked_clients"] == "1")
    assert source("SET", key, "new") == target("CLIENT", "UNPAUSE") == OK
    assert run.result().returncode == 1 and "run this again" in run.result().output
    assert cluster.keys() == [key.encode()]
    assert adopt(cluster, "k:*", "--apply").returncode == 0
    assert target("GET", f"prod:{key}") == b"new"
