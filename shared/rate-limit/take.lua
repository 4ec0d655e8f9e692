-- Takes up to ARGV[3] permits, so that no span of ARGV[2] ms holds more than ARGV[1] of them.
-- Grants are counted in slices of a twentieth of that span. A field is "COUNT TIME_OF_LAST_GRANT", and the whole slice
-- is free again one span after that time. Gives the number granted and, if some were not, the wait in ms for the next.
local limit, span, wanted = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local current = string.format("%d", now - now % math.ceil(span / 20))

local used, inCurrent, oldest = 0, 0, now
local slices = redis.call("HGETALL", KEYS[1])
for i = 1, #slices, 2 do
  local count, last = string.match(slices[i + 1], "(%d+) (%d+)")
  count, last = tonumber(count), tonumber(last)
  if last + span < now then
    redis.call("HDEL", KEYS[1], slices[i])
  else
    used = used + count
    oldest = math.min(oldest, last)
    if slices[i] == current then inCurrent = count end
  end
end

local granted = math.max(0, math.min(wanted, limit - used))
if granted > 0 then
  redis.call("HSET", KEYS[1], current, string.format("%d %d", inCurrent + granted, now))
  redis.call("PEXPIRE", KEYS[1], span + 1)
end
return { granted, granted < wanted and oldest + span + 1 - now or 0 }
