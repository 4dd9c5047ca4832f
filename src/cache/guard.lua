-- Follows a fill in the same transaction, and undoes it if a delete has removed the claim since the miss.
if redis.call("HEXISTS", KEYS[2], "claim:" .. ARGV[1]) == 1 then
  return 1
end
redis.call("UNLINK", KEYS[1])
return 0
