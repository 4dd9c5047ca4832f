-- The old name's side of a move between slots. ARGV: "read" and a size limit, or "delete" and a digest.
local dump = redis.call("DUMP", KEYS[1])
if not dump then return "gone" end
local most = ARGV[1] == "read" and tonumber(ARGV[2])
if most and #dump > most then return "large" end

local expiry = string.format("%d", math.max(redis.call("PEXPIRETIME", KEYS[1]), 0))
local digest = redis.sha1hex(dump) .. expiry
if ARGV[1] == "read" then return { digest, dump, expiry } end

if digest ~= ARGV[2] then return "changed" end
redis.call("UNLINK", KEYS[1])
return "deleted"
