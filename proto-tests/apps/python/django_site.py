"""The settings of a Django site that caches in Redis."""

import os

from django.conf import settings

settings.configure(
    SECRET_KEY="only for tests",
    CACHES={"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": os.environ["APP_REDIS_URL"]}},
)
