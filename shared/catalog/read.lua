-- Enrols a copy and gives it the sections that changed. Both in one step: a change is either in the reply, or waits for it.
-- KEYS: state, copies, current, paused, keys, secrets
-- ARGV: the copy's id, the stamps it has of releases, keys and secrets, and the format it knows
local state = redis.call('HMGET', KEYS[1], 'format', 'version', 'releases', 'keys', 'secrets')
if tonumber(state[1] or 0) > tonumber(ARGV[5]) then return { state } end
-- A Redis that is out of memory still serves its catalog.
if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 0 then redis.pcall('SADD', KEYS[2], ARGV[1]) end

local function changed(section, command, key)
  return (state[section + 2] or '') ~= ARGV[section + 1] and redis.call(command, key)
end

return {
  state,
  changed(1, 'HGETALL', KEYS[3]),
  changed(1, 'SMEMBERS', KEYS[4]),
  changed(2, 'HGETALL', KEYS[5]),
  changed(3, 'HGETALL', KEYS[6]),
}
