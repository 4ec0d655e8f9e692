-- What waits in a shard's journal, without taking it. KEYS: journal, state. ARGV: the id to read from, the most bytes.
-- Gives the serial that is stored, the oldest waiting id and the entries; or nothing, if more than that many bytes wait.
local state = redis.call('HMGET', KEYS[2], 'serial', 'bytes')
if tonumber(state[2] or 0) > tonumber(ARGV[2]) then return nil end
local oldest = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)[1]
return { tonumber(state[1] or 0), oldest and oldest[1] or '', redis.call('XRANGE', KEYS[1], ARGV[1], '+') }
