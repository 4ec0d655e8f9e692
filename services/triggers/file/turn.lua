-- Takes or extends the turn to list a trigger's folder. ARGV: the replica, how long. Gives 0 if another has it.
local holder = redis.call("GET", KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
return 1
