"""Holds on `caches` keys when many threads of the app share a pool, or one multiplexed connection."""

from harness import OK


def test_the_connection_that_got_the_miss_is_held_too(start_caching):
    respite = start_caching()
    pooled = respite.client()
    assert pooled("GET", "c:k") is None
    pooled.hold("GET", "c:k")
    assert respite.client()("SET", "c:k", "v") == OK
    assert pooled.read() == b"v"


def test_a_shape_that_waits_for_itself_gets_its_first_re_read_through(start_caching):
    respite = start_caching(wait="300ms")
    client = respite.client()
    for number in range(5):
        key = f"c:user:{number}"
        assert [client("GET", key), client("GET", key), client("SET", key, "v")] == [None, None, OK]
    assert respite.metric("respite_hold_timeouts_total", cache="c") == 1


def test_a_fill_behind_held_reads_on_the_connection_that_missed_answers_them(start_caching):
    respite = start_caching()
    multiplexed = respite.client()
    multiplexed.send_all(["GET c:k"] * 20)
    assert multiplexed.read() is None
    assert multiplexed.is_silent()
    multiplexed.send("SET", "c:k", "v")
    assert [multiplexed.read() for _ in range(20)] == [b"v"] * 19 + [OK]
    assert respite.metric("respite_misses_total", cache="c") == 1


def test_a_write_does_not_answer_an_earlier_read_of_a_connection_that_had_no_miss(start_caching):
    respite = start_caching()
    assert respite.client().pipeline("GET c:a", "SET c:a mine") == [None, OK]
    assert respite.client()("GET", "c:b") is None
    assert respite.client().pipeline("GET c:b", "SET c:b mine") == [None, OK]

    assert respite.client()("GET", "c:c") is None
    held = respite.client().hold("GET", "c:c")
    held.send("SET", "c:c", "mine")
    assert [held.read(), held.read()] == [None, OK]


def test_another_keys_reply_cuts_a_hold_short(start_caching):
    respite = start_caching()
    assert respite.client().pipeline("SET other 1", "GET c:k") == [OK, None]
    multiplexed = respite.client().hold("GET", "c:k")
    multiplexed.send("GET", "other")
    assert [multiplexed.read(), multiplexed.read()] == [None, b"1"]


def test_with_hold_pipeline_later_commands_run_and_their_replies_wait(start_caching):
    respite = start_caching(hold_pipeline=True)
    filler, multiplexed = respite.client(), respite.client()
    assert filler("GET", "c:k") is None
    multiplexed.send_all(["GET c:k", "RPUSH ran yes"])
    assert filler("BLPOP", "ran", 20) == [b"ran", b"yes"]
    assert multiplexed.is_silent()
    assert filler("SET", "c:k", "v") == OK
    assert [multiplexed.read(), multiplexed.read()] == [b"v", 1]


def test_two_fillers_that_read_each_others_key_both_return(start_caching):
    first, second = start_caching(wait="300ms").client(), start_caching(wait="300ms").client()
    assert [first("GET", "c:x"), second("GET", "c:y")] == [None, None]
    first.send("GET", "c:y")
    second.send("GET", "c:x")
    assert [first.read(), second.read()] == [None, None]
