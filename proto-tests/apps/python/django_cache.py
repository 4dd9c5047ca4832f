"""Django's cache and sessions, on django-redis."""

import django_site  # noqa: F401
from django.contrib.sessions.backends.cache import SessionStore
from django.core.cache import cache

assert cache.get_or_set("ranking", lambda: ["ada", "bo"], 600) == ["ada", "bo"]
assert cache.get_or_set("ranking", lambda: ["recomputed"], 600) == ["ada", "bo"]
assert not cache.add("ranking", [])
assert 500 < cache.ttl("ranking") <= 600
assert cache.touch("ranking", 6000) and cache.ttl("ranking") > 5000

cache.set_many({"page:1": "one", "page:2": 2})
assert cache.get_many(["page:1", "page:2", "page:3"]) == {"page:1": "one", "page:2": 2}
assert cache.incr("page:2", 40) == 42
assert sorted(cache.keys("page:*")) == ["page:1", "page:2"]
assert cache.delete_pattern("page:*") == 2

with cache.lock("import", timeout=60):
    assert not cache.lock("import").acquire(blocking=False)

session = SessionStore()
session["user"] = 7
session.create()
assert SessionStore(session.session_key)["user"] == 7
assert "user" not in SessionStore("cookie-of-an-ended-session")

cache.clear()
assert cache.get("ranking") is None and cache.keys("*") == []
print("passed")
