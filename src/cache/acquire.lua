-- One look at a key and its record; see coalesce/lease_store.h. Returns {outcome, present, claim, left}.
-- It has no shebang, and writes only when it must, so that a replica or a full server still runs it.
local key, record = KEYS[1], KEYS[2]
local claim, fresh_claim, lease = ARGV[1], ARGV[2], tonumber(ARGV[3])
local may_lease, force, spend = ARGV[4] == "1", ARGV[5] == "1", ARGV[6] == "1"
local refresh_window = tonumber(ARGV[7])

local NOTHING, CLAIMED, LEASED = 0, 1, 2
-- A sidecar starts its clock when the reply arrives, so its claim must outlast the lease.
local claim_life = lease + 1000

local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local ttl = redis.call("PTTL", key)
local present = ttl ~= -2 and 1 or 0
local fields = redis.call("HMGET", record, "until", "spent", "rest", "claim:" .. claim)
local left = math.max((tonumber(fields[1]) or 0) - now, 0)
local free, spent = left == 0, fields[2]

if refresh_window then
  local wait = math.max(left, (tonumber(fields[3]) or 0) - now)
  if ttl < 0 or ttl > refresh_window or wait > 0 then
    return { NOTHING, present, "", wait }
  end
elseif not force and (present == 1 or not (free or spent or spend)) then
  return { NOTHING, present, "", left }
end

if not fields[4] then
  claim = fresh_claim
end
redis.call("HSET", record, "claim:" .. claim, now + claim_life)
if redis.call("PTTL", record) < claim_life then
  redis.call("PEXPIRE", record, claim_life)
end

if not free then
  if spend then
    redis.call("HSET", record, "spent", 1)
  end
  return { CLAIMED, present, claim, (spent or spend) and 0 or left }
end
if not may_lease or (present == 1 and not refresh_window) then
  return { CLAIMED, present, claim, 0 }
end

-- A key that is missed for ever keeps its record for ever, so each new lease clears out the old claims.
local all = redis.call("HGETALL", record)
for i = 1, #all, 2 do
  if all[i] == "spent" or (all[i]:sub(1, 6) == "claim:" and tonumber(all[i + 1]) <= now) then
    redis.call("HDEL", record, all[i])
  end
end
redis.call("HSET", record, "holder", claim, "until", now + lease)
return { LEASED, present, claim, lease }
