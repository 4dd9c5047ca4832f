-- Runs a command whose keys bring their own expiry, then moves that of each string that it wrote.
-- ARGV has each key's position in the command, then how far its expiry moves, then the command.
local command = { unpack(ARGV, 2 * #KEYS + 1) }
for i, key in ipairs(KEYS) do command[tonumber(ARGV[i])] = key end
local reply = redis.pcall(unpack(command))
if reply == 0 or (type(reply) == "table" and reply.err) then return reply end

local moved = {}
for i, key in ipairs(KEYS) do
  local shift, expires = tonumber(ARGV[#KEYS + i]), redis.call("pexpiretime", key)
  if shift ~= 0 and expires > 0 and not moved[key] and redis.call("type", key).ok == "string" then
    moved[key] = true
    redis.call("pexpireat", key, string.format("%.0f", expires + shift))
  end
end
return reply
