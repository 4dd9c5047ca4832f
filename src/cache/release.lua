-- Frees a lease, if this claim holds it; see coalesce/lease_store.h.
local key, record = KEYS[1], KEYS[2]
local claim, only_if_present, drop_claim = ARGV[1], ARGV[2] == "1", ARGV[3] == "1"
-- These two are given when a key that gets refreshed has just been written.
local refresh_window, stale_for = tonumber(ARGV[4]), tonumber(ARGV[5])

local ttl = redis.call("PTTL", key)
if only_if_present and ttl == -2 then
  return 0
end
if redis.call("HGET", record, "holder") == claim then
  redis.call("HDEL", record, "holder", "until", "spent")
end
if drop_claim then
  redis.call("HDEL", record, "claim:" .. claim)
end

-- A value that is due within the first half of its life would otherwise be refreshed without pause.
local rest = refresh_window and math.floor((ttl - stale_for) / 2) or 0
if rest > 0 and ttl - rest < refresh_window then
  local time = redis.call("TIME")
  redis.call("HSET", record, "rest", time[1] * 1000 + math.floor(time[2] / 1000) + rest)
  if redis.call("PTTL", record) < rest then
    redis.call("PEXPIRE", record, rest)
  end
end
return 1
