"""Who may connect."""

import pytest

from harness import OK, eventually, is_error, run_respite

SECRET = "hunter2"


@pytest.fixture
def guarded(start_redis):
    return start_redis(password=SECRET)


@pytest.fixture
def url(guarded):
    return f"redis://:{SECRET}@127.0.0.1:{guarded.port}"


@pytest.fixture
def respite(start_respite, url):
    return start_respite(upstream={"url": url}, log_level="debug")


def test_clients_authenticate_as_they_did_with_redis(client, guarded):
    commands = [
        *["GET k", "PING", "MULTI", "SUBSCRIBE c", "INFO", "CLIENT LIST", "HELLO 3"],
        *["AUTH wrong", f"AUTH {SECRET}x", f"AUTH {SECRET[:-1]}", f"AUTH nobody {SECRET}", "GET k"],
        *[f"AUTH {SECRET}", "SET k v", "AUTH wrong", "GET k", "RESET", "GET k"],
        *[f"AUTH default {SECRET}", "GET k"],
    ]
    direct = guarded.client(password=None)
    for command in commands:
        ours, theirs = client(*command.split()), direct(*command.split())
        if is_error(theirs):
            assert is_error(ours, theirs.text.split()[0]), command
        else:
            assert ours == theirs, command


def test_respites_own_command_needs_the_password_too(client):
    assert is_error(client("RESPITE", "STATUS"), "NOAUTH")


def test_hello_authenticates(client):
    assert is_error(client("HELLO", 3, "AUTH", "default", "wrong"), "WRONGPASS")
    assert is_error(client("GET", "k"), "NOAUTH")
    assert client("HELLO", 3, "AUTH", "default", SECRET, "SETNAME", "me")[b"proto"] == 3
    assert client("CLIENT", "GETNAME") == b"me"


def test_a_failed_auth_in_a_pipeline_gets_its_one_reply(client):
    replies = client.pipeline(f"AUTH {SECRET}", "INCR n", "AUTH wrong", "INCR n")
    assert replies[:2] == [OK, 1] and is_error(replies[2], "WRONGPASS") and replies[3] == 2


def test_a_large_request_may_follow_auth_in_the_same_write(client):
    assert client.pipeline(("AUTH", SECRET), ("SET", "k", "x" * 100_000), ("DEL", *range(50))) == [OK, OK, 0]


@pytest.mark.parametrize("header", [b"*11\r\n", b"*2\r\n$4\r\nAUTH\r\n$20000\r\n"])
def test_requests_before_auth_are_small(client, header):
    client.send_raw(header + b"$1\r\nx\r\n" * 3000)
    assert is_error(client.read_until_closed()[-1])


def test_auth_without_a_password_is_an_error_as_on_redis(start_respite):
    client = start_respite().client()
    assert is_error(client("AUTH", "anything"), "ERR", "without any password")
    assert client("AUTH", "default", "anything") == OK


def test_an_acl_user_in_the_url(start_respite, guarded):
    assert guarded.client()("ACL", "SETUSER", "app", "on", ">p@ss", "~prod:*", "&prod:*", "+@all") == OK
    proxy = start_respite(upstream={"url": f"redis://app:p%40ss@127.0.0.1:{guarded.port}"})
    assert is_error(proxy.client()("AUTH", "p@ss"))
    assert proxy.client(user="app", password="p@ss").pipeline("RPUSH q v", "BLPOP q 1") == [1, [b"q", b"v"]]


def test_clients_may_have_a_password_of_their_own(start_respite, url, tmp_path):
    (tmp_path / "password").write_bytes(b"theirs\r\n")
    client = start_respite(
        upstream={"url": url}, clients={"password_file": str(tmp_path / "password")}
    ).client()
    assert is_error(client("AUTH", SECRET), "WRONGPASS")
    assert client.pipeline("AUTH theirs", "SET k v") == [OK, OK]


def test_auth_none_lifts_the_password(start_respite, url):
    assert start_respite(upstream={"url": url}, clients={"auth": "none"}).client()("SET", "k", "v") == OK


@pytest.mark.parametrize(
    "settings, accepted",
    [
        ("listen: 0.0.0.0:6380", False),
        ("listen: ['127.0.0.1:6380', '[::]:6380']", False),
        ("listen: 0.0.0.0:6380\nupstream: {url: 'redis://:p@127.0.0.1:1'}", True),
        ("listen: 0.0.0.0:6380\nupstream: {url: 'redis://:p@127.0.0.1:1'}\nclients: {auth: none}", False),
        ("listen: 'unix:/run/respite.sock'\nclients: {auth: none}", True),
    ],
)
def test_listening_beyond_loopback_needs_a_password(tmp_path, settings, accepted):
    (tmp_path / "c.yaml").write_text(f"environment: prod\n{settings}\n")
    result = run_respite("check", "--config", tmp_path / "c.yaml")
    assert result.returncode == (0 if accepted else 1), result.output


def test_recovers_when_the_password_file_changes(start_respite, guarded, tmp_path):
    file = tmp_path / "password"
    file.write_text(SECRET + "\n")
    proxy = start_respite(guarded, upstream={"password_file": str(file)})
    client = proxy.client(password=SECRET)
    assert client("SET", "k", "v") == OK

    file.write_text("rotated\n")
    guarded.client().pipeline("CONFIG SET requirepass rotated", "CLIENT KILL TYPE normal")
    assert eventually(lambda: client("GET", "k") == b"v")
    assert eventually(lambda: proxy.client()("AUTH", "rotated") == OK)
    assert is_error(proxy.client()("AUTH", SECRET), "WRONGPASS")


def test_passwords_and_values_reach_no_log_metric_or_reply(respite):
    client = respite.client(password=SECRET)
    replies = client.pipeline(
        "AUTH guessed-password",
        "SET k private-value",
        "INCR k",
        "CONFIG SET requirepass private-value",
        "CONFIG GET *",
        "CONFIG GET requirepass",
        "CONFIG GET REQUIRE*",
        "CLIENT LIST",
        "INFO everything",
    )
    assert SECRET not in repr(replies)
    client.send_raw(b"*1\r\nprivate-value\r\n")
    client.read_until_closed()
    for secret in [SECRET, "guessed-password", "private-value"]:
        assert secret not in respite.log + respite.metrics().text
