-- Confines any call that the prelude has no rule for. It runs only once a script makes one.
--
-- `commands` is Respite's command table as text, which costs a run nothing until it is searched:
-- " NAME=STEP;STEP NAME=STEP ". Each step names a function below and its numbers, such as "range,2,-1,2".
-- Positions count from 1, which is the command's name.
local commands, prefix, confine, send = ...
local find, sub = string.find, string.sub
local steps = {}

-- Redis compares an option in any case, and only up to a NUL.
local function option(word)
  return type(word) == "string" and string.lower(string.match(word, "^%Z*"))
end

local function bare(name)
  return sub(name, #prefix + 1)
end

-- Calls `visit` with the position after each option from `first` on, until it returns true. `values`
-- says how many values an option takes: they are skipped, since one may look like an option.
local function walk(args, first, values, visit)
  local i = first
  while i < args.count do
    local word = option(args[i])
    if visit(word, i + 1) then
      return
    end
    i = i + 1 + (values[word] or 0)
  end
end

-- Steps that confine names.

function steps.key(args)
  confine(args, 2, 2, 1)
end

function steps.range(args, first, last, step)
  confine(args, first, last < 0 and args.count + 1 + last or last, step)
end

function steps.counted(args, count_at, first, step)
  local count = tonumber(args[count_at] or "")
  confine(args, first, count and first + (count - 1) * step or args.count, step)
end

function steps.sort(args)
  walk(args, 3, { limit = 2, by = 1, get = 1, store = 1 }, function(word, at)
    if word == "by" or word == "store" or word == "get" and option(args[at]) ~= "#" then
      confine(args, at, at, 1)
    end
  end)
end

function steps.stores(args, first)
  walk(args, first, { store = 1, storedist = 1 }, function(word, at)
    if word == "store" or word == "storedist" then
      confine(args, at, at, 1)
    end
  end)
end

function steps.streams(args)
  walk(args, 2, { group = 2 }, function(word, at)
    if word == "streams" then
      confine(args, at, at + (args.count - at + 1) / 2 - 1, 1)
      return true
    end
  end)
end

-- The last MATCH wins, so one put first is the default.
function steps.scan(args)
  if args.count >= 2 then
    table.insert(args, 3, "*")
    table.insert(args, 3, "MATCH")
    args.count = args.count + 2
  end
  walk(args, 3, { match = 1, count = 1, type = 1 }, function(word, at)
    if word == "match" then
      confine(args, at, at, 1)
    end
  end)
end

function steps.listing(args)
  if args.count == 2 then
    args[3], args.count = "*", 3
  end
  confine(args, 3, args.count, 1)
end

-- Steps that return a function that strips the reply.

local function visible(names)
  local kept = {}
  for _, name in ipairs(names) do
    if sub(name, 1, #prefix) == prefix and not find(bare(name), "^__respite__") then
      kept[#kept + 1] = bare(name)
    end
  end
  return kept
end

function steps.names_list()
  return visible
end

function steps.names_page()
  return function(reply)
    return { reply[1], visible(reply[2]) }
  end
end

-- Every `step`th element is a name, or only the first if `step` is absent.
function steps.names_every(_, step)
  return function(reply)
    for i = 1, #reply, step or #reply do
      reply[i] = bare(reply[i])
    end
    return reply
  end
end

function steps.names_streams()
  return function(reply)
    if reply.map then
      local map = {}
      for name, entries in pairs(reply.map) do
        map[bare(name)] = entries
      end
      reply.map = map
    end
    for _, stream in ipairs(reply) do
      stream[1] = bare(stream[1])
    end
    return reply
  end
end

-- Lua stops at every place that has the first byte sought, so the common space is checked afterwards.
local function rule_for(name)
  local sought = string.lower(name) .. "="
  local first, last = find(commands, sought, 1, true)
  while first and sub(commands, first - 1, first - 1) ~= " " do
    first, last = find(commands, sought, last + 1, true)
  end
  return first and not find(name, "[ =]") and string.match(commands, "^%S*", last + 1)
end

return function(args)
  local name, second = args[1], args[2]
  if type(name) ~= "string" and type(name) ~= "number" then
    -- Redis has an error of its own for this.
    return send(args)
  end
  local rule = rule_for(name)
  if rule == "container" then
    rule = type(second) == "string" and rule_for(name .. "|" .. second)
  end
  if not rule then
    return { err = "ERR respite: '" .. sub(name, 1, 64) .. "' is unknown or refused in scripts; see 'allow'" }
  end
  local strip
  for step, a, b, c in string.gmatch(rule, "([%a_]+),?([%d-]*),?([%d-]*),?([%d-]*)") do
    strip = steps[step](args, tonumber(a), tonumber(b), tonumber(c))
  end
  local reply = send(args)
  if strip and type(reply) == "table" and not reply.err then
    return strip(reply)
  end
  return reply
end
