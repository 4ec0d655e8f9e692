-- How far a shard's journal is stored. KEYS: journal, state.
-- Stored entries are trimmed at once, so the stream holds exactly those that are waiting.
local state = redis.call('HMGET', KEYS[2], 'stored', 'serial', 'bytes')
return { redis.call('XLEN', KEYS[1]), tonumber(state[1] or 0), tonumber(state[2] or 0), tonumber(state[3] or 0) }
