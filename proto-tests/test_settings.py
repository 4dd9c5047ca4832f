"""Settings, flags, variables and `respite check`."""

import re
import subprocess

import pytest

from harness import OK, Client, Respite, free_port, run_respite
from harness.respite import BINARY, REPOSITORY


@pytest.fixture
def config(tmp_path):
    def write(text):
        path = tmp_path / "settings.yaml"
        path.write_bytes(text.encode())
        return path

    return write


@pytest.fixture
def check(config):
    return lambda text, *flags, **options: run_respite("check", "--config", config(text), *flags, **options)


def test_version_and_help():
    version, usage = run_respite("--version"), run_respite("--help")
    assert version.returncode == usage.returncode == 0
    assert re.search(r"\d+\.\d+\.\d+", version.output)
    for word in "serve check status seed invalidate adopt --config --environment --listen".split():
        assert word in usage.output
    for word in "--admin --upstream --cache --log-level --version".split():
        assert word in usage.output


@pytest.mark.parametrize("arguments", [["--no-such-flag"], ["nosuchcommand"], ["check", "--environment"]])
def test_bad_arguments_are_named(arguments):
    result = run_respite(*arguments)
    assert result.returncode == 1
    assert arguments[-1].lstrip("-") in result.output


@pytest.mark.parametrize(
    "arguments, error",
    [
        ("check --environment= --cache k", "--environment: has nothing after its ="),
        ("check --environment --cache=k", "--environment: needs a value"),
        ("check --cache -h", "--cache: needs a value"),
        ("adopt k:* --config --apply", "--config: needs a value"),
        ("adopt k:* --apply=", "--apply: has nothing after its ="),
        ("seed k --ttl --replace", "--ttl: needs a value"),
        ("check --upstrem redis://:hunter@h", "unexpected flag --upstrem"),
        ("check --upstrem=redis://:hunter@h", "unexpected flag --upstrem"),
        ("check --password --hunter", "unexpected flag --password"),
        ("check -ahunter", "unexpected flag -a"),
        ("check hunter", "argument 2 is unexpected"),
        ("redis://:hunter@h", "argument 1 is unexpected"),
    ],
)
def test_a_usage_error_names_the_flag_and_no_value(arguments, error):
    result = run_respite(*arguments.split())
    assert (result.returncode, result.output) == (1, f"respite: {error}; see respite --help\n")


@pytest.mark.parametrize("command", ["adopt", "seed"])
def test_a_database_is_a_decimal_number(command):
    for number in ["", "0x1", "-1", "+1", " 1", "1.0", "2147483648"]:
        result = run_respite(command, "k", "--db", number)
        assert result.returncode == 1 and "--db: must be a database's number" in result.output, number


def test_check_survives_output_that_cannot_be_written(config):
    caches = "".join(f'  - match: "kind{number}:*"\n' for number in range(100))
    path = config(f"environment: dev\nupstream:\n  password_file: missing\ncaches:\n{caches}")
    with open("/dev/full", "w") as full:
        assert subprocess.run([BINARY, "check", "--config", path], stdout=full, stderr=full).returncode == 0


def test_no_library_is_taken_from_the_current_directory(tmp_path):
    (tmp_path / "libstdc++.so.6").touch()
    assert run_respite("--version", cwd=tmp_path).returncode == 0


def test_the_shipped_config_is_valid():
    assert run_respite("check", "--config", REPOSITORY / "config.yaml").returncode == 0


def test_check_prints_the_effective_settings_and_the_sizing_without_connecting(check, redis):
    direct = redis.client()
    connections = direct.info("stats")["total_connections_received"]
    result = check(f"environment: blue\nwait: 321ms\nupstream: {{url: '{redis.url}'}}\n")
    assert result.returncode == 0
    for text in ["blue", "321ms", "127.0.0.1:6380", "127.0.0.1:9379", "memory", "connections"]:
        assert text in result.output.lower()
    assert direct.info("stats")["total_connections_received"] == connections


@pytest.mark.parametrize("url", ["redis://app:hunter2@127.0.0.1:1", "redis://app:hunter2@127.0.0.1:port"])
def test_check_never_prints_a_password(check, url):
    for result in [
        check(f"environment: a\nupstream:\n  url: {url}\n"),
        check("environment: a", "--upstream", url),
    ]:
        assert result.returncode == url.endswith("port")
        assert "hunter2" not in result.output


@pytest.mark.parametrize("command", ["check", "serve"])
def test_there_is_no_way_to_run_without_an_environment(config, redis, command):
    path = config(f"upstream: {{url: '{redis.url}'}}\nlisten: 127.0.0.1:{free_port()}\n")
    result = run_respite(command, "--config", path)
    assert result.returncode == 1
    assert "environment" in result.output


@pytest.mark.parametrize("name", ["a:b", "a*", "{a}", "a b", "é", ""])
def test_an_environment_is_a_plain_word(name):
    result = run_respite("check", "--environment", name)
    assert result.returncode == 1
    assert "environment" in result.output


@pytest.mark.parametrize(
    "lines, cause",
    [
        ("wiat: 1s", "wiat"),
        ("limits: {clinets: 1}", "clinets"),
        ("environment: again", "environment"),
        ("wait:", "wait"),
        ("wait: 500", "unit"),
        ("wait: -1s", "wait"),
        ("keep_ttl: perhaps", "keep_ttl"),
        ("log_level: loud", "log_level"),
        ("log_format: xml", "log_format"),
        ("listen: 127.0.0.1:99999", "listen"),
        ("limits: {request: lots}", "request"),
        ("upstream: {url: 'http://127.0.0.1:1'}", "url"),
        ("caches: [{match: 'a*', max_age: 1m, stale_for: 2m}]", "stale_for"),
    ],
)
def test_a_bad_setting_is_reported_with_file_line_and_cause(check, lines, cause):
    result = check(f"environment: prod\n\n{lines}\n")
    assert result.returncode == 1
    assert "settings.yaml:3" in result.output
    assert cause in result.output


@pytest.mark.parametrize("command", ["check", "serve"])
def test_all_errors_come_at_once(config, redis, command):
    path = config("environment: prod\nwiat: 1s\nwait: 5\nlog_level: loud\n")
    result = run_respite(command, "--config", path, "--upstream", redis.url)
    assert result.returncode == 1
    assert set(re.findall(r"settings.yaml:(\d+)", result.output)) == {"2", "3", "4"}


@pytest.mark.parametrize("text", ["environment: [", "- a\n- b", "a: &a [*a]", "\0\1\2"])
def test_a_file_that_is_not_settings_is_named(check, text):
    result = check(text)
    assert result.returncode == 1
    assert "settings.yaml" in result.output


def test_a_missing_file_is_named(tmp_path):
    result = run_respite("check", "--environment", "prod", "--config", tmp_path / "absent.yaml")
    assert result.returncode == 1
    assert "absent.yaml" in result.output


def test_a_file_saved_on_windows_works_like_a_clean_one(check):
    clean, saved = check("environment: prod\nwait: 1s\n"), check(
        '\ufeffenvironment: "prod"  \r\nwait: 1s\r\n'
    )
    assert (saved.returncode, saved.output) == (0, clean.output)


@pytest.mark.parametrize(
    "variables, flags, stored",
    [
        ({}, [], b"prod:k"),
        ({"RESPITE_ENVIRONMENT": "variable"}, [], b"variable:k"),
        ({"RESPITE_ENVIRONMENT": "variable"}, ["--environment", "flag"], b"flag:k"),
    ],
)
def test_flag_beats_variable_beats_file(start_respite, upstream, variables, flags, stored):
    assert start_respite(variables=variables, arguments=flags).client()("SET", "k", 1) == OK
    assert upstream.keys() == [stored]


@pytest.mark.parametrize("by", ["flags", "variables"])
def test_flags_or_variables_are_enough_to_serve(cleanup, upstream, by):
    proxy = cleanup(Respite({}))
    given = {**proxy.settings, "environment": "solo", "upstream": upstream.url, "log-level": "debug"}
    proxy.write_settings(listen=None, admin=None)
    if by == "flags":
        proxy.arguments = [word for name, value in given.items() for word in (f"--{name}", value)]
    else:
        proxy.variables = {
            f"RESPITE_{name.upper().replace('-', '_')}": value for name, value in given.items()
        }
    proxy.start()
    assert proxy.client()("SET", "k", 1) == OK
    assert upstream.keys() == [b"solo:k"]


def test_the_cache_flag_repeats():
    result = run_respite("check", "--environment", "prod", "--cache", "first:*", "--cache", "second:*")
    assert result.returncode == 0
    assert "first:*" in result.output and "second:*" in result.output


def test_listens_on_tcp_and_unix_sockets_at_once(start_respite, redis, tmp_path):
    port, path = free_port(), tmp_path / "s"
    proxy = start_respite(
        listen=[f"127.0.0.1:{port}", f"unix:{path}"], upstream={"url": f"unix://{redis.unix_socket}"}
    )
    with Client(("127.0.0.1", port)) as over_tcp, Client(path) as over_unix:
        assert over_tcp("SET", "k", "v") == OK
        assert over_unix("GET", "k") == b"v"
    proxy.kill()
    proxy.start()
    with Client(path) as after_a_crash:
        assert after_a_crash("GET", "k") == b"v"


def test_a_port_in_use_is_named(respite, upstream):
    taken, admin = respite.settings["listen"], f"127.0.0.1:{free_port()}"
    result = run_respite(
        "--environment", "b", "--upstream", upstream.url, "--listen", taken, "--admin", admin
    )
    assert result.returncode == 1
    assert taken in result.output
