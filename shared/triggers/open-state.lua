-- Notes the rule that a trigger runs by. KEYS: its keys, the state first. ARGV: format, revision, rule, the time.
local state = KEYS[1]
local format, revision, rule = unpack(redis.call("HMGET", state, "format", "revision", "rule"))
if tonumber(format or 0) > tonumber(ARGV[1]) then
  return redis.error_reply("ERR A newer Logicrail wrote this trigger's state. Upgrade to use it.")
end

-- A replica that has not yet heard of the latest deploy must not bring the old rule back.
if not rule or (rule ~= ARGV[3] and tonumber(revision) <= tonumber(ARGV[2])) then
  redis.call("HSET", state, "format", ARGV[1], "revision", ARGV[2], "rule", ARGV[3], "since", ARGV[4])
  redis.call("HDEL", state, "firstLook")
end
for _, key in ipairs(KEYS) do redis.call("PERSIST", key) end
return redis.call("HMGET", state, "since", "firstLook")
