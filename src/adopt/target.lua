-- The new name's side of a move between slots. ARGV: "write" or "withdraw", digest, dump, expiry.
local target, receipt = KEYS[1], KEYS[2]

-- A restored hash or set may dump in another order than its source did, so the receipt has both digests.
local function describe()
  return ARGV[2] .. redis.sha1hex(redis.call("DUMP", target) or "")
end
local expected = redis.call("GET", receipt)
local is_our_copy = expected and expected == describe()

if ARGV[1] == "withdraw" then
  if is_our_copy then redis.call("UNLINK", target, receipt) end
  return "withdrawn"
end

if redis.call("EXISTS", target) == 1 then return is_our_copy and "written" or "taken" end
redis.call("RESTORE", target, ARGV[4], ARGV[3], "ABSTTL")
-- By this node's clock, the key has expired already.
if redis.call("EXISTS", target) == 0 then return "gone" end
redis.call("SET", receipt, describe(), "EX", 7 * 24 * 3600)
return "written"
