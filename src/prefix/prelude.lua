-- Runs before every script, and returns the `redis` that the script sees: one whose calls stay inside
-- the prefix. It is sent as a single line without comments, so that the script keeps its line numbers.
--
-- `rules` has the commands that the script spells out and whose keys all come first: for each, the position
-- of its last key. `load_others` is other_commands.lua, and is left out if the script can call no others.
local prefix, rules, load_others = ...
local real, type, find = redis, type, string.find
local send_other

-- KEYS arrive with the prefix, because Cluster and ACLs go by them.
for i = 1, #KEYS do
  KEYS[i] = string.sub(KEYS[i], #prefix + 1) -- luacheck: ignore 122
end

local function confine(args, first, last, step)
  for i = first, last < args.count and last or args.count, step do
    local name = args[i]
    if type(name) == "number" then
      -- Each version of Redis spells numbers in its own way.
      name = real.call("ECHO", name)
    end
    if type(name) == "string" then
      if find(name, "^__respite__") then
        args.refusal = { err = "ERR respite: keys that start with __respite__ are Respite's own" }
      end
      args[i] = prefix .. name
    end
  end
end

local function send(args)
  return args.refusal or real.pcall(unpack(args, 1, args.count))
end

local function try(...)
  local args = { count = select("#", ...), ... }
  local last_key = rules[args[1]]
  local reply
  if last_key then
    confine(args, 2, last_key, 1)
    reply = send(args)
  else
    send_other = send_other or load_others(prefix, confine, send)
    reply = send_other(args)
  end
  if type(reply) ~= "table" or not reply.err then
    return reply
  end
  if find(reply.err, "^NOGROUP") then
    reply.err = string.gsub(reply.err, "(key[ name]* ')" .. string.gsub(prefix, "%p", "%%%0"), "%1", 1)
  end
  return reply, true
end

local function call(...)
  local reply, failed = try(...)
  if not failed then
    return reply
  end
  -- Redis notes in the error the line that raised it, which is this one. Make it note the caller's.
  local line = string.match(select(2, pcall(error, "", 3)), "(%d+): $")
  error(setmetatable(reply, {
    __newindex = function(_, field, value)
      rawset(reply, field, field == "line" and line or value)
    end,
  }))
end

return setmetatable({
  call = call,
  pcall = function(...)
    return (try(...))
  end,
}, { __index = real, __metatable = false })
