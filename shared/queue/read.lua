-- Reads executions at one moment. KEYS: holders. ARGV: the key prefixes as JSON, how much to read ("heads" or "all"),
-- then ids. It gives a row for each id, and the jobs that carry them. A row is {the job's number, notes} while the
-- execution is open, and {0, its outcome} after that; the outcome is kept only briefly.

local prefix, all = cjson.decode(ARGV[1]), ARGV[2] == "all"
local rows, jobs, numbers = {}, {}, {}

for index = 3, #ARGV do
  local id = ARGV[index]
  local name = redis.call("HGET", KEYS[1], id)
  if name and not numbers[name] then
    local key, cargo = prefix.jobs .. name, prefix.cargo .. name
    numbers[name] = #jobs + 1
    jobs[#jobs + 1] = {
      name,
      redis.call("EXISTS", key .. ":lock"),
      tonumber(redis.call("HGET", key, "ats")) or 0,
      redis.call("HGET", cargo, "heads"),
      all and redis.call("HGET", cargo, "payloads"),
    }
  end
  if name then
    rows[#rows + 1] = { numbers[name], all and redis.call("LRANGE", prefix.progress .. id, 0, -1) or {} }
  else
    rows[#rows + 1] = { 0, not all and redis.call("GET", prefix.outcome .. id) }
  end
end
return { rows, jobs }
