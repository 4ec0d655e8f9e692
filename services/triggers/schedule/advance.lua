-- Moves a schedule's cursor, unless another replica has. Gives 1 or 0 for that, and the cursor as it now is.
-- KEYS: state, health, skips. ARGV: the cursor as it was read, the new one, and the ticks that this step skips, if any.
local KEPT_SKIPS = 20

local cursor = redis.call("HGET", KEYS[1], "cursor") or ""
if cursor ~= ARGV[1] then return { 0, cursor } end
redis.call("HSET", KEYS[1], "cursor", ARGV[2])
if ARGV[3] then
  if cjson.decode(ARGV[3]).reason == "overlap" then redis.call("HINCRBY", KEYS[2], "skipped", 1) end
  redis.call("LPUSH", KEYS[3], ARGV[3])
  redis.call("LTRIM", KEYS[3], 0, KEPT_SKIPS - 1)
end
return { 1, ARGV[2] }
