"""A show moves from 8 pm to 9 pm while a slow reader holds the old row."""

import json

import pytest

from harness import OK, eventually, in_parallel, is_error


def row(starts, version):
    return json.dumps({"starts": starts, "updated_at": version}).encode()


@pytest.mark.parametrize(
    "older, newer", [(9, 10), ("2030-01-01T12:00:00+05:30", "2030-01-01T07:00:00Z")], ids=["number", "time"]
)
@pytest.mark.parametrize("local", [False, True], ids=["shared", "local"])
def test_the_old_row_never_comes_back_on_any_sidecar(start_caching, older, newer, local):
    here, there = [start_caching(version_field="/updated_at", ttl="1h", local=local) for _ in range(2)]
    slow, editor = here.client(), there.client()
    old, new = row("8 pm", older), row("9 pm", newer)
    assert slow("GET", "c:show") is None
    assert editor("SET", "c:show", new) == OK

    assert slow("SET", "c:show", old) == OK
    assert slow.pipeline("MULTI", ("SETEX", "c:show", 100, old), "EXEC")[-1] == [OK]
    assert [client("GET", "c:show") for client in (slow, editor) * 3] == [new] * 6
    assert here.metric("respite_outdated_writes_total", cache="c") == 2


def test_the_newest_of_many_racing_writers_wins(start_caching):
    fleet = [start_caching(version_field="/updated_at") for _ in range(2)]
    writers = list(enumerate(sidecar.client() for sidecar in fleet * 10))
    assert in_parallel(lambda each: each[1]("SET", "c:show", row("", each[0])), writers) == [OK] * 20
    assert fleet[0].client()("GET", "c:show") == row("", 19)


def test_a_value_without_the_field_is_an_error_and_a_seed_cannot_go_back(start_caching):
    respite = start_caching(version_field="/updated_at", ttl="1h")
    client = respite.client()
    assert is_error(client("SET", "c:show", "{}"), "ERR respite:", "version_field")
    assert client("SET", "c:show", row("9 pm", 2)) == OK
    seed = respite.run("seed", "c:show", "--replace", stdin=row("8 pm", 1))
    assert seed.returncode == 1 and "version_field" in seed.output
    assert client("GET", "c:show") == row("9 pm", 2)


@pytest.mark.parametrize("delete", [["DEL c:show"], ["MULTI", "UNLINK c:show", "EXEC"]], ids=["del", "multi"])
@pytest.mark.parametrize("local", [False, True], ids=["shared", "local"])
def test_an_old_row_written_outside_respite_is_gone_within_the_delay(start_caching, direct, delete, local):
    respite = start_caching(delete_again_after="2s", ttl="1h", local=local)
    with respite.client() as editor:
        editor.pipeline("SET c:show 8pm", *delete)
    assert direct("SET", "prod:c:show", "8pm") == OK
    reader = respite.client()
    assert reader("GET", "c:show") == b"8pm"
    eventually(lambda: reader("GET", "c:show") is None)


def test_a_pending_second_delete_is_not_lost_at_shutdown(start_caching, direct):
    respite = start_caching(delete_again_after="1m")
    assert respite.client()("DEL", "c:show") == 0
    assert direct("SET", "prod:c:show", "8pm") == OK
    respite.stop()
    assert direct("EXISTS", "prod:c:show") == 0
