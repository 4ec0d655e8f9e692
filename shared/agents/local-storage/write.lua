-- Puts, raises or deletes the value at KEYS[1], and keeps count of the process's bytes: KEYS[2] has the size of each
-- value and their "total", and KEYS[3] the time at which each expires.
local key, sizes, expiries = KEYS[1], KEYS[2], KEYS[3]
local limit, action, value, lifetime = tonumber(ARGV[1]), ARGV[2], ARGV[3], tonumber(ARGV[4])
local OVERHEAD, LONGEST_LIFETIME = 200, 86400000
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function forget(name)
  local size = redis.call("HGET", sizes, name)
  if not size then return end
  redis.call("HDEL", sizes, name)
  redis.call("ZREM", expiries, name)
  redis.call("HINCRBY", sizes, "total", -size)
end

if action == "delete" then
  forget(key)
  redis.call("DEL", key)
  return "done"
end

local reply = "done"
if action == "increment" then
  local stored = redis.call("GET", key)
  local number = 0
  if stored then
    number = string.sub(stored, 1, 1) == "j" and tonumber(string.sub(stored, 2))
    -- A counter expires as it was first told to, so that it can count what happens in a span of time.
    lifetime = math.max(1, redis.call("PTTL", key))
  end
  if not number or math.abs(number + value) == math.huge then return "no number" end
  reply = string.format("%.17g", number + value)
  value = "j" .. reply
end

local size = OVERHEAD + 3 * #key + #value
local function isFull()
  local known = redis.call("HMGET", sizes, "total", key)
  return (known[1] or 0) - (known[2] or 0) + size > limit
end
repeat
  local expired = redis.call("ZRANGEBYSCORE", expiries, 0, now - 1, "LIMIT", 0, 100)
  for _, name in ipairs(expired) do forget(name) end
  local full = isFull()
  if full and #expired == 0 then return "full" end
until not full

forget(key)
redis.call("SET", key, value, "PX", lifetime)
redis.call("HSET", sizes, key, size)
redis.call("HINCRBY", sizes, "total", size)
redis.call("ZADD", expiries, now + lifetime, key)
redis.call("PEXPIRE", sizes, LONGEST_LIFETIME)
redis.call("PEXPIRE", expiries, LONGEST_LIFETIME)
return reply
