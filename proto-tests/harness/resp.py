"""RESP2 and RESP3 as Python values.

Simple strings are `str` and bulk strings `bytes`, so a comparison also checks the type on the wire.
Errors and pushes have their own classes; the rest is None, int, float, bool, list, dict and set.
"""

from dataclasses import dataclass

OK = "OK"
QUEUED = "QUEUED"


@dataclass(frozen=True)
class Error:
    text: str


class Push(list):
    """An out-of-band RESP3 frame. It equals the list that RESP2 sends in its place."""


def is_error(reply, start="", containing=""):
    return isinstance(reply, Error) and reply.text.startswith(start) and containing in reply.text


def is_refusal(reply):
    return is_error(reply, "ERR respite:", "allow")


def is_outage(reply, fate=None):
    """`fate` is "not sent" or "may have run"; by default either will do."""
    fates = [fate] if fate else ["not sent", "may have run"]
    return any(is_error(reply, "ERR respite: upstream", each) for each in fates)


def encode(*words):
    parts = [b"*%d\r\n" % len(words)]
    for word in words:
        data = word if isinstance(word, bytes) else str(word).encode()
        parts.append(b"$%d\r\n%b\r\n" % (len(data), data))
    return b"".join(parts)


def decode(source):
    """Reads one frame from `source`, which has `read_line()` and `read_exactly(size)`."""
    line = source.read_line()
    kind, rest = line[:1], line[1:]
    if kind in b"$=!":
        if rest == b"-1":
            return None
        data = source.read_exactly(int(rest) + 2)
        assert data.endswith(b"\r\n"), f"a bulk ends in {data[-2:]!r}"
        if kind == b"!":
            return Error(data[:-2].decode("latin-1"))
        return data[4:-2] if kind == b"=" else data[:-2]
    if kind in b"*>~":
        if rest == b"-1":
            return None
        items = [decode(source) for _ in range(int(rest))]
        if kind == b"~" and not any(isinstance(item, (list, dict, set)) for item in items):
            return set(items)
        return Push(items) if kind == b">" else items
    if kind == b"%":
        return {decode(source): decode(source) for _ in range(int(rest))}
    assert kind in _SCALARS, f"not RESP: {line[:100]!r}"
    return _SCALARS[kind](rest)


_SCALARS = {
    b"+": lambda text: text.decode("latin-1"),
    b"-": lambda text: Error(text.decode("latin-1")),
    b":": int,
    b"(": int,
    b",": float,
    b"#": lambda text: text == b"t",
    b"_": lambda text: None,
}
