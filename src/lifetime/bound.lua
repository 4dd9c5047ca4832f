-- Runs a command that changes a key's expiry, if one is given, then brings the key within its cache's
-- lifetimes. Returns {verdict, the command's reply}, or its error.
local key = KEYS[1]
local stale_for, budget, otherwise, command = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[5]
local PLAIN, NO_EXPIRY = 0, 2
if redis.call("type", key).ok ~= "string" then stale_for, otherwise = 0, ARGV[4] end

local reply = false
if command then
  local left, expires = redis.call("pttl", key), redis.call("pexpiretime", key)
  local words = { unpack(ARGV, 6) }
  if command == "pexpire" or command == "pexpireat" then
    words[1] = string.format("%.0f", words[1] + stale_for)
  end
  reply = redis.pcall(command, key, unpack(words))
  if type(reply) == "table" then return reply end
  -- Nothing records the value's age, so under a budget its present expiry is the latest that is safe.
  if left >= 0 and (budget ~= "0" or (stale_for > 0 and left <= stale_for)) then
    redis.call("pexpireat", key, string.format("%.0f", expires), "lt")
  end
end
if otherwise ~= "0" then redis.call("pexpire", key, otherwise, "nx") end
if budget ~= "0" then redis.call("pexpire", key, budget, "lt") end
return { redis.call("pttl", key) == -1 and NO_EXPIRY or PLAIN, reply }
