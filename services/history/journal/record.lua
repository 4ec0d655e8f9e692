-- Notes the range that is about to be inserted, and renews the lease. KEYS: journal, state, lease.
-- ARGV: holder, lease ms, the range's last id. Gives 0 if another writer has taken over.
if redis.call('HGET', KEYS[2], 'writer') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[3], ARGV[1], 'PX', ARGV[2])
redis.call('HSET', KEYS[2], 'pending', ARGV[3])
return 1
