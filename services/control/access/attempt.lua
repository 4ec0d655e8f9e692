-- Counts a sign-in as failed before its password is checked, so that guesses sent together are slowed like any others.
-- Gives the milliseconds to wait, or 0 if this attempt may go on.
-- KEYS: a counter each. ARGV: for each, its free attempts and its longest wait in milliseconds
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local wait = 0
for _, key in ipairs(KEYS) do
  wait = math.max(wait, tonumber(redis.call('HGET', key, 'until') or 0) - now)
end
if wait > 0 then return wait end

for position, key in ipairs(KEYS) do
  local over = redis.call('HINCRBY', key, 'count', 1) - tonumber(ARGV[position * 2 - 1])
  if over >= 0 then
    local delay = math.min(2000 * 2 ^ math.min(over, 20), tonumber(ARGV[position * 2]))
    redis.call('HSET', key, 'until', string.format('%d', now + delay))
  end
  redis.call('EXPIRE', key, 3600)
end
return 0
