"""`daily`: a problem of the day, seeded ahead, that rolls over at its zone's midnight."""

import struct
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import OK, QUEUED, eventually, is_error, run_respite

KOLKATA = ZoneInfo("Asia/Kolkata")
GRACE = 3600


def midnight(days):
    """The start of a day in Kolkata, counted from today."""
    return datetime.now(KOLKATA).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days)


def dated(days):
    return midnight(days).strftime("potd:%Y%m%d")


def expiry(days):
    return int(midnight(days + 1).timestamp()) + GRACE


@pytest.fixture
def start_daily(start_respite):
    """The pod's own zone is on the other side of the date line."""
    eventually(lambda: midnight(1).timestamp() - time.time() > 30, timeout=60)

    def start(zone="Asia/Kolkata", zones="/usr/share/zoneinfo", environment="prod", probes=None, **cache):
        daily = {"zone": zone, "format": "%Y%m%d", "starts_at": "00:00", "grace": "1h"}
        cache = {
            "match": "potd:{date}",
            "name": "potd",
            "daily": daily,
            "wait": "40s",
            "lease": "60s",
            **cache,
        }
        variables = {"TZ": "Pacific/Pago_Pago", "TZDIR": str(zones)}
        return start_respite(caches=[cache], environment=environment, probes=probes, variables=variables)

    return start


def zone_with_midnight_in(seconds, folder):
    """Writes a zone with one fixed offset, in the format of RFC 8536, and returns its name."""
    offset = (43200 - int(time.time()) - seconds) % 86400 - 43200
    (folder / "Soon").write_bytes(
        struct.pack(">4s16x6ll2B4s", b"TZif", 0, 0, 0, 0, 1, 4, offset, 0, 0, b"SOO")
    )
    return "Soon"


def test_aliases_resolve_in_the_caches_zone_and_expire_with_their_own_day(start_daily, direct):
    client = start_daily().client()
    for alias, days in ("potd:today", 0), ("potd:tomorrow", 1):
        assert client("RESPITE", "RESOLVE", alias) == dated(days).encode()
        assert client.pipeline(("SET", alias, days), ("GET", dated(days))) == [OK, b"%d" % days]
        assert direct("EXPIRETIME", "prod:" + dated(days)) == expiry(days)
    assert client("RESPITE", "RESOLVE", "potd:yesterday") == dated(-1).encode()
    assert [client("RESPITE", "RESOLVE", name) for name in (dated(5), "today")] == [
        dated(5).encode(),
        b"today",
    ]
    assert client.scan() == [dated(0).encode(), dated(1).encode()]


def test_aliases_work_in_transactions_scripts_and_watch(start_daily, direct):
    respite = start_daily()
    client = respite.client()
    assert client.pipeline("MULTI", "SET potd:today a", "GET potd:today", "EXEC")[-1] == [OK, b"a"]
    assert direct("EXPIRETIME", "prod:" + dated(0)) == expiry(0)
    assert client("EVAL", "return redis.call('GET', KEYS[1])", 1, "potd:today") == b"a"
    assert client("WATCH", "potd:today") == OK
    assert respite.client()("SET", dated(0), "b") == OK
    assert client.pipeline("MULTI", "SET potd:today c", "EXEC") == [OK, QUEUED, None]


@pytest.mark.parametrize(
    "write", ["SET potd:today v EX 5", "EXPIRE potd:today 5", "PERSIST potd:today", "GETEX potd:today EX 5"]
)
def test_only_a_delete_shortens_a_days_key(start_daily, direct, write):
    client = start_daily().client()
    client.pipeline("SET potd:today v", write)
    assert direct("EXPIRETIME", "prod:" + dated(0)) == expiry(0)
    assert client("DEL", "potd:today") == 1


@pytest.mark.parametrize("key", ["potd:20200101", "potd:20991340", "potd:someday"])
def test_a_write_to_a_past_or_malformed_date_is_an_error(start_daily, direct, key):
    assert is_error(start_daily().client()("SET", key, "v"), "ERR respite:")
    assert direct("EXISTS", "prod:" + key) == 0


def test_an_alias_and_its_date_share_one_lease_and_one_local_copy(start_daily):
    here, there = start_daily(local=True), start_daily(local=True)
    filler = here.client()
    assert filler("GET", "potd:today") is None
    reader = there.client().hold("GET", dated(0))
    assert [filler("SET", "potd:today", "a"), reader.read()] == [OK, b"a"]
    eventually(lambda: reader("GET", "potd:today") and there.metric("respite_hits_total", from_="local"))
    assert reader.pipeline(("SET", dated(0), "b"), "GET potd:today") == [OK, b"b"]


def test_tomorrow_is_seeded_once_and_a_correction_keeps_the_expiry(start_daily, direct):
    respite = start_daily()
    first, second = [respite.run("seed", "potd:tomorrow", stdin=b"two sum") for _ in range(2)]
    assert first.returncode == 0 and first.output.startswith(f"published {dated(1)}")
    assert second.returncode == 0 and second.output.startswith(f"already published {dated(1)}")

    assert respite.run("seed", "potd:tomorrow", stdin=b"three sum").returncode == 1
    assert respite.run("seed", "potd:tomorrow", "--replace", stdin=b"three sum").returncode == 0
    assert "--ttl" in respite.run("seed", "potd:tomorrow", "--replace", "--ttl", "1m", stdin=b"x").output
    key = "prod:" + dated(1)
    assert [direct("GET", key), direct("EXPIRETIME", key)] == [b"three sum", expiry(1)]


def test_stagings_seeder_cannot_touch_production(start_daily, upstream):
    prod, staging = start_daily(), start_daily(environment="staging")
    assert staging.run("seed", "potd:today", stdin=b"test").returncode == 0
    astray = staging.run("seed", "potd:today", "--listen", prod.settings["listen"], stdin=b"test")
    assert astray.returncode == 1 and "serves the environment prod" in astray.output
    assert upstream.keys() == [f"staging:{dated(0)}".encode()]


@pytest.mark.parametrize("seeded", [b"new", None], ids=["seeded", "unseeded"])
def test_a_request_that_straddles_midnight_does_not_write_into_the_new_day(start_daily, tmp_path, seeded):
    respite = start_daily(zone_with_midnight_in(6, tmp_path), tmp_path)
    slow, clock = respite.client(), respite.client()
    if seeded:
        assert slow("SET", "potd:tomorrow", seeded) == OK
    assert slow("GET", "potd:today") is None
    assert clock("WATCH", "potd:today") == OK
    old_day = clock("RESPITE", "RESOLVE", "potd:today")
    eventually(lambda: clock("RESPITE", "RESOLVE", "potd:yesterday") == old_day)

    assert clock.pipeline("MULTI", "DEL potd:today", "EXEC")[-1] is None
    assert slow("SET", "potd:today", "old") == OK
    assert slow("GET", "potd:today") == seeded
    assert slow.pipeline("SET potd:today fresh", "GET potd:today") == [OK, b"fresh"]
    assert slow.pipeline(("SET", old_day, "old"), "GET potd:yesterday") == [OK, b"old"]


def test_a_probe_tells_an_unseeded_day_from_a_key_that_lost_its_expiry(start_daily, direct):
    respite = start_daily(probes=["potd:today", "potd:tomorrow"])

    def states(today, tomorrow):
        metrics = respite.metrics()
        return metrics("respite_probe_state") == 2 and all(
            metrics("respite_probe_state", probe=probe, state=state)
            for probe, state in (("potd:today", today), ("potd:tomorrow", tomorrow))
        )

    assert respite.run("seed", "potd:today", stdin=b"v").returncode == 0
    eventually(lambda: states("ok", "missing"))
    direct("PERSIST", "prod:" + dated(0))
    eventually(lambda: states("no_expiry", "missing"))
    lines = [line.split() for line in respite.run("status").output.splitlines()]
    assert ["potd:today", "no_expiry"] in lines and ["potd:tomorrow", "missing"] in lines
    assert respite.metric("respite_misses_total") == 0


@pytest.mark.parametrize(
    "cache, cause",
    [
        ('match: "p:{date}", daily: {zone: Mars/Olympus}', "Mars/Olympus"),
        ('match: "p:{date}", daily: {zone: UTC, format: "%Y%m"}', "format"),
        ('match: "p:*", daily: {zone: UTC}', "{date}"),
        ('match: "p:{date}", daily: {zone: UTC}, ttl: 1h', "ttl"),
        ('match: "p:*", version_field: updated_at', "version_field"),
        ('match: "p:{id}:*", namespace: "p:{id}"', "ttl"),
        ('match: "p:{id}:*", namespace: "p:{other}", ttl: 1h', "other"),
    ],
)
def test_check_gives_the_cause(tmp_path, cache, cause):
    (tmp_path / "config.yaml").write_text(f"environment: prod\ncaches:\n  - {{{cache}}}\n")
    result = run_respite("check", "--config", "config.yaml", cwd=tmp_path)
    assert result.returncode == 1 and cause in result.output
