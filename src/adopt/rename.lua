-- RENAMENX, for which a key that expired since SCAN found it is no error.
if redis.call("EXISTS", KEYS[1]) == 0 then return "gone" end
return redis.call("RENAMENX", KEYS[1], KEYS[2]) == 1 and "moved" or "taken"
