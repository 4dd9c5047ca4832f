"""The plain path allocates nothing. glibc's libmemusage counts the calls, and prints them at exit."""

import re

import pytest

from harness import OK


def allocations(start_respite, rounds):
    respite = start_respite(variables={"LD_PRELOAD": "libmemusage.so"}, caches=[{"match": "other:*"}])
    client = respite.client()
    key = "a-key-too-long-for-a-short-string"
    for _ in range(rounds):
        assert client.pipeline(*[f"SET {key} 1", f"GET {key}", f"INCR {key}"] * 20) == [OK, b"1", 2] * 20
        assert client("GET", key) == b"2"
    client.close()
    respite.stop()
    plain_log = re.sub(r"\x1b\[[\d;]*m", "", respite.log)
    return sum(map(int, re.findall(r"(?:malloc|realloc|calloc)\|\s*(\d+)", plain_log)))


@pytest.mark.standalone
def test_more_commands_take_no_more_allocations(respite, start_respite):
    if respite.is_sanitized:
        pytest.skip("AddressSanitizer has its own allocator")
    few, many = allocations(start_respite, 10), allocations(start_respite, 2010)
    # Timers and health checks allocate a little. One allocation per write to a socket would add 8,000.
    assert few > 0 and many - few < 2000
