-- Takes or renews a shard's export lease, and moves its cursor on. KEYS: state, lease.
-- ARGV: holder, lease ms, the serial that has been sent up to. Gives the cursor and the serial that is stored; or
-- nothing, if another has the lease.
if (redis.call('GET', KEYS[2]) or ARGV[1]) ~= ARGV[1] then return nil end
local state = redis.call('HMGET', KEYS[1], 'exported', 'serial')
local cursor, stored = math.max(tonumber(state[1] or 0), tonumber(ARGV[3])), tonumber(state[2] or 0)
if tonumber(ARGV[3]) > 0 then redis.call('HSET', KEYS[1], 'exported', cursor) end
if cursor < stored then redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2]) else redis.call('DEL', KEYS[2]) end
return { cursor, stored }
