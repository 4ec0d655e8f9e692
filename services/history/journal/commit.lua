-- Forgets a range that every table holds, and frees the lease. KEYS: journal, state, lease.
-- ARGV: holder, the range's last id, its bytes, the serials it used. Gives 0 if another writer has taken over.
if redis.call('HGET', KEYS[2], 'writer') ~= ARGV[1] then return 0 end
local time, sequence = string.match(ARGV[2], '(%d+)-(%d+)')
local entries = redis.call('XTRIM', KEYS[1], 'MINID', time .. '-' .. (sequence + 1))
redis.call('HINCRBY', KEYS[2], 'stored', entries)
redis.call('HINCRBY', KEYS[2], 'bytes', '-' .. ARGV[3])
redis.call('HINCRBY', KEYS[2], 'serial', ARGV[4])
redis.call('HDEL', KEYS[2], 'pending', 'writer')
redis.call('DEL', KEYS[3])
return 1
