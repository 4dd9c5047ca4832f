-- A SET whose effect depends on what is stored. Returns {verdict, SET's reply}, or an error.
-- With a pointer, `is_older` from version.lua comes before this text.
-- luacheck: read globals is_older
local key = KEYS[1]
local value, condition, comparand, get, expiry, time, stale_for, otherwise, budget, pointer = unpack(ARGV)
local PLAIN, OUTDATED, NO_EXPIRY = 0, 1, 2

local old = (get ~= "" or pointer ~= "") and redis.pcall("get", key)
if type(old) == "table" and get ~= "" then return old end

local left = redis.call("pttl", key)
local is_past = stale_for ~= "0" and left >= 0 and left <= tonumber(stale_for)
if is_past and redis.call("type", key).ok == "string" then
  -- Past its deadline, the key counts as gone.
  if condition == "nx" then condition = "" end
  if expiry == "keepttl" then expiry = "" end
end

local verdict, reply = PLAIN
local older, problem = false, nil
if pointer ~= "" then older, problem = is_older(value, old, pointer) end
if problem then return redis.error_reply(problem) end

if older and condition ~= "nx" then
  verdict, reply = OUTDATED, (condition == "" or condition == "xx") and { ok = "OK" }
else
  local command = { "set", key, value }
  for _, word in ipairs({ expiry, time, condition }) do
    if word ~= "" then command[#command + 1] = word end
  end
  if #condition > 2 then command[#command + 1] = comparand end
  reply = redis.pcall(unpack(command))
  if reply and reply.err then return reply end
  if reply and time == "" then
    if otherwise ~= "0" then redis.call("pexpire", key, otherwise, "nx") end
    if budget ~= "0" then redis.call("pexpire", key, budget, "lt") end
    if redis.call("pttl", key) == -1 then verdict = NO_EXPIRY end
  end
end
if get ~= "" then reply = old end
return { verdict, reply }
