-- The order of two JSON values by the field at a pointer: a number, or an RFC 3339 time.
local function field(json, pointer)
  local ok, node = pcall(cjson.decode, json)
  for name in pointer:gmatch("/([^/]*)") do
    if not ok or type(node) ~= "table" then return nil end
    local is_index = node[1] ~= nil and (name == "0" or name:find("^[1-9]%d*$"))
    node = node[is_index and name + 1 or (name:gsub("~1", "/"):gsub("~0", "~"))]
  end
  return node
end

-- Whole seconds since 1970 and their fraction, apart so that nanoseconds count.
local function seconds(text)
  local year, month, day, hour, minute, second, fraction, zone =
    text:match("^(%d%d%d%d)%-([01]%d)%-([0-3]%d)[Tt ]([0-2]%d):([0-5]%d):([0-6]%d)(%.?%d*)(.+)$")
  if not year or fraction:find("^%d") or fraction == "." then return nil end
  local sign, hours, minutes = zone:gsub("^[Zz]$", "+00:00"):match("^([+-])([0-2]%d):([0-5]%d)$")
  if not sign or month + 0 < 1 or month + 0 > 12 then return nil end
  -- Years that start in March have their leap day last.
  year, month = year - (month + 0 < 3 and 1 or 0), (month + 9) % 12
  local days = year * 365 + math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
    + math.floor((153 * month + 2) / 5) + day - 719469
  local offset = (hours * 60 + minutes) * (sign == "+" and 1 or -1)
  return ((days * 24 + hour) * 60 + minute - offset) * 60 + second, tonumber("0" .. fraction)
end

local function version(json, pointer)
  local found = field(json, pointer)
  if type(found) == "string" then return seconds(found) end
  if type(found) == "number" and found == found then return math.floor(found), found % 1 end
end

-- Lua rounds integers past 2^53, so a tie between such is settled by their last digits.
local function last_digits(json, pointer)
  local short = json:gsub("%d+", function(digits) return #digits > 15 and "1" .. digits:sub(-9) end)
  return tonumber(field(short, pointer)) or 0
end

return function(new, old, pointer)
  local whole, fraction = version(new, pointer)
  if not whole then
    return false, "ERR respite: the value has no number or RFC 3339 time at its version_field"
  end
  if type(old) ~= "string" then return false end
  local old_whole, old_fraction = version(old, pointer)
  if whole ~= old_whole then return old_whole and whole < old_whole end
  if math.abs(whole) < 2 ^ 53 then return fraction < old_fraction end
  return (last_digits(new, pointer) - last_digits(old, pointer)) % 1e9 > 5e8
end
