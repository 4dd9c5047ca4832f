-- Closes the other ordinary ways to the real `redis`, for a script that mentions one of them.
-- Returns what the script sees as `server`, `_G`, `load` and `loadstring`.
local confined = ...
-- Only Valkey has this second name.
local server = rawget(_G, "server") and confined
local globals = { redis = confined, server = server }

-- Compiled code sees the real globals, so it is handed the same locals as the script.
function globals.loadstring(text, name)
  local compiled, problem = loadstring(text, name)
  if not compiled then
    return nil, problem
  end
  local source = "local redis, server, _G, load, loadstring = ...; return function(...) " .. text .. "\nend"
  return loadstring(source, name or text)(confined, server, globals, globals.load, globals.loadstring)
end

function globals.load(read, name)
  local pieces = {}
  repeat
    local piece = read() or ""
    pieces[#pieces + 1] = piece
  until piece == ""
  return globals.loadstring(table.concat(pieces), name or "=(load)")
end

globals._G = setmetatable(globals, { __index = _G, __metatable = false })
return server, globals, globals.load, globals.loadstring
