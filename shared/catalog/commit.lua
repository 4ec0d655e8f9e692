-- Makes a change, unless its section has changed since it was read. Gives the new version and the copies to wait for.
-- KEYS: state, copies, then the key of each write
-- ARGV: format, channel, section, the stamp that was read, the new stamp, then for each write: command, count, arguments
if (redis.call('HGET', KEYS[1], ARGV[3]) or '') ~= ARGV[4] then return false end
-- Redis refuses a script for want of memory only at its first write, so no change is ever made in part.
redis.call('HSET', KEYS[1], 'format', ARGV[1], ARGV[3], ARGV[5])

local at = 6
for position = 3, #KEYS do
  local count = tonumber(ARGV[at + 1])
  redis.call(ARGV[at], KEYS[position], unpack(ARGV, at + 2, at + 1 + count))
  at = at + 2 + count
end

local version = redis.call('HINCRBY', KEYS[1], 'version', 1)
redis.call('PUBLISH', ARGV[2], '')
return { version, redis.call('SMEMBERS', KEYS[2]) }
