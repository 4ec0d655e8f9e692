-- Reads executions at one moment. KEYS: holders, executions, payloads. ARGV: the key prefixes as JSON, how much to read
-- ("head" or "all"), then ids. For each id it gives {holder, head, locked, turn, payload, notes} while the execution is
-- open, and {false, outcome} after that; the outcome is kept only briefly.

local holders, executions, payloads = unpack(KEYS)
local prefix, all = cjson.decode(ARGV[1]), ARGV[2] == "all"
local rows, jobs = {}, {}

for index = 3, #ARGV do
  local id = ARGV[index]
  local holder = redis.call("HGET", holders, id)
  if holder then
    local key = prefix.jobs .. holder
    jobs[holder] = jobs[holder] or { redis.call("EXISTS", key .. ":lock"), tonumber(redis.call("HGET", key, "ats")) or 0 }
    local row = { holder, redis.call("HGET", executions, id), jobs[holder][1], jobs[holder][2] }
    if all then
      row[5] = redis.call("HGET", payloads, id)
      row[6] = redis.call("LRANGE", prefix.progress .. id, 0, -1)
    end
    rows[#rows + 1] = row
  else
    rows[#rows + 1] = { false, redis.call("GET", prefix.outcome .. id) }
  end
end
return rows
