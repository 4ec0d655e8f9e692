-- KEYS: holders, the execution's progress. ARGV: its id, the note, the channel that workers listen on.
if redis.call("HEXISTS", KEYS[1], ARGV[1]) == 0 then return 0 end
redis.call("RPUSH", KEYS[2], ARGV[2])
redis.call("PUBLISH", ARGV[3], ARGV[1])
return 1
