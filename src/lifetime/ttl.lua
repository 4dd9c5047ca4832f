-- TTL and its family, up to the deadline rather than to Redis's expiry. Only strings are served stale.
local command, stale_for, unit = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call(command, KEYS[1])
if time < 0 then return time end
if redis.call("type", KEYS[1]).ok == "string" then time = math.max(time - stale_for, 0) end
return math.floor(time / unit + 0.5)
