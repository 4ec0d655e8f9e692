-- A data process's permits, given out in order of asking. KEYS: holders (by when their lease ends), waiters (by when
-- they asked). ARGV: the action, the limit, the lease in milliseconds, then what the action needs.
-- Replies with whether a permit was granted, whether anyone waits, and the waiters for whom a permit is free now.

local holders, waiters = unpack(KEYS)
local action, limit, leaseMs = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local asked = time[1] .. string.format("%06d", time[2])

local function enlist(waiter, since)
  redis.call("ZADD", waiters, "NX", since, waiter)
end

local function hold(holder)
  redis.call("ZADD", holders, now + leaseMs, holder)
  redis.call("PEXPIRE", holders, leaseMs)
end

if action == "renew" then
  for index = 4, #ARGV do hold(ARGV[index]) end
elseif action == "release" then
  redis.call("ZREM", holders, ARGV[4])
elseif action == "enlist" then
  enlist(ARGV[4], asked)
elseif action == "forget" then
  redis.call("ZREM", waiters, ARGV[4])
end

redis.call("ZREMRANGEBYSCORE", holders, "-inf", now)
local free = limit - redis.call("ZCARD", holders)

if action == "acquire" or action == "resume" then
  local holder, waiter = ARGV[4], ARGV[5]
  -- A parent that lent its permit to its children has waited longest.
  enlist(waiter, action == "resume" and 0 or asked)
  if not redis.call("ZSCORE", holders, holder) and redis.call("ZRANK", waiters, waiter) >= free then return { 0, 1, {} } end
  redis.call("ZREM", waiters, waiter)
  hold(holder)
  return { 1, 1, {} }
end

return { 0, redis.call("EXISTS", waiters), free > 0 and redis.call("ZRANGE", waiters, 0, math.min(free, 1000) - 1) or {} }
