-- Makes sure that a namespace has a version, and that it will stay for some time yet.
-- KEYS[1]: the version's key. ARGV[1]: a new version. ARGV[2]: the least time to keep it, in milliseconds.
local left, least = redis.call('PTTL', KEYS[1]), tonumber(ARGV[2])
if left == -2 then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', 2 * least)
elseif left < least then
  -- Renewing makes every sidecar read the version again, so it is renewed far ahead.
  redis.call('PEXPIRE', KEYS[1], 2 * least)
end
