-- How loaded a line is. Placed in front of each script that needs it.
local function measure(lines, prefix, line)
  local jobs = prefix.jobs .. line .. ":"
  local oldest = redis.call("LINDEX", jobs .. "wait", -1)
  -- A job that was delayed or has had a turn is old for reasons other than load.
  local job = oldest and redis.call("HMGET", jobs .. oldest, "timestamp", "name", "ats")
  return {
    count = redis.call("ZCARD", prefix.line .. line),
    bytes = tonumber(redis.call("HGET", lines, line)) or 0,
    waitingSince = job and job[2] == "batch" and not job[3] and tonumber(job[1]) or nil,
  }
end
