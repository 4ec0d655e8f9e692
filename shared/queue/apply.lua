-- The one script that changes executions: it opens them, notes their progress, moves them to other jobs and ends them.
-- It runs in a transaction after BullMQ has added the jobs that it names. ledger.ts describes ARGV[1]; the arguments
-- after it are consumed in order.
--
-- An execution is open exactly while `holders` names the job that carries it. Only that job's latest turn may change
-- it, and ending it removes the entry, so it reaches the journal once however often it ran.

local holders, executions, payloads, lines, paces, journal, journalState = unpack(KEYS)
local change = cjson.decode(ARGV[1])
local prefix, held = change.prefix, change.held

local position = 1
local function nextArgument()
  position = position + 1
  return ARGV[position]
end

for _, job in ipairs(change.jobs) do
  if redis.call("EXISTS", prefix.jobs .. job.line .. ":" .. job.id) == 0 then
    return redis.error_reply("ERR BullMQ did not add job " .. job.id)
  end
end

local heldKey
if held then
  local holder = held.line .. ":" .. held.id
  heldKey = prefix.jobs .. holder
  local state = redis.call("HMGET", heldKey, "ats", "step")
  -- A commit whose reply was lost is sent again.
  if state[2] == held.step then return { "repeated" } end
  if not redis.call("HGET", heldKey, "name") or (tonumber(state[1]) or 0) ~= held.turn then return { "stale" } end
  if held.unlocked and redis.call("EXISTS", heldKey .. ":lock") == 1 then return { "stale" } end
  if #held.ids > 0 then
    for _, actual in ipairs(redis.call("HMGET", holders, unpack(held.ids))) do
      if actual ~= holder then return { "stale" } end
    end
  end
  -- A Redis that is out of memory refuses a script only at its first write, and only if that write adds data.
  redis.call("HSET", heldKey, held.unlocked and "cancel" or "step", held.step)
end

local duplicates, loads, seen = {}, {}, {}

local function open(job, holder)
  local heads, bodies, owners, members, bytes = {}, {}, {}, {}, 0
  for index, id in ipairs(job.ids) do
    local head, payload = nextArgument(), nextArgument()
    local claim = job.claims and job.claims[index]
    local first = claim and redis.call("SET", prefix.claim .. claim.key, id .. claim.fingerprint, "NX", "GET", "PX", claim.ttl)
    if first then
      duplicates[#duplicates + 1] = { id, first }
    else
      local at = #heads + 1
      heads[at], heads[at + 1] = id, head
      bodies[at], bodies[at + 1] = id, payload
      owners[at], owners[at + 1] = id, holder
      members[at], members[at + 1] = "0", id
      bytes = bytes + #payload
    end
  end
  if #heads == 0 then return end
  redis.call("HSET", executions, unpack(heads))
  redis.call("HSET", payloads, unpack(bodies))
  redis.call("HSET", holders, unpack(owners))
  redis.call("ZADD", prefix.line .. job.line, unpack(members))
  if redis.call("HINCRBY", lines, job.line, bytes) == bytes then
    -- Nothing reads BullMQ's event stream.
    redis.call("HSET", prefix.jobs .. job.line .. ":meta", "opts.maxLenEvents", 0)
  end
end

local woken = {}
for _, job in ipairs(change.jobs) do
  local holder = job.line .. ":" .. job.id
  if job.moved then
    for _, id in ipairs(job.ids) do redis.call("HSET", holders, id, holder) end
  else
    open(job, holder)
    seen[job.line] = true
  end
  if job.wake and not woken[job.line] then
    woken[job.line] = true
    redis.call("PUBLISH", change.workChannel, change.shard .. " " .. job.line)
  end
end

local journalBytes
if held then
  for _, id in ipairs(held.noted) do redis.call("RPUSH", prefix.progress .. id, nextArgument()) end
  if held.journals then
    local entry = nextArgument()
    redis.call("XADD", journal, "*", "data", entry)
    journalBytes = redis.call("HINCRBY", journalState, "bytes", #entry)
  end
  for _, recent in ipairs(held.recent) do redis.call("SET", prefix.outcome .. recent.id, nextArgument(), "PX", recent.ttl) end
  for _, channel in ipairs(held.inboxes) do redis.call("PUBLISH", channel, nextArgument()) end

  local ended = held.ended
  if #ended > 0 then
    local progress = {}
    for index, id in ipairs(ended) do progress[index] = prefix.progress .. id end
    redis.call("UNLINK", unpack(progress))
    redis.call("HDEL", holders, unpack(ended))
    redis.call("HDEL", executions, unpack(ended))
    redis.call("HDEL", payloads, unpack(ended))
    redis.call("ZREM", prefix.line .. held.line, unpack(ended))
    if redis.call("EXISTS", prefix.line .. held.line) == 1 then
      redis.call("HINCRBY", lines, held.line, -held.endedBytes)
    else
      redis.call("HDEL", lines, held.line)
    end
  end
  if held.pace then redis.call("HSET", paces, held.line, held.pace) end
  -- BullMQ completes the job next, under this token. It cannot, unless this script has run to its end.
  if held.closingToken then redis.call("SET", heldKey .. ":lock", held.closingToken, "PX", 1000) end
end

for line in pairs(seen) do
  local pace = redis.call("HGET", paces, line)
  loads[#loads + 1] = { line, measure(lines, prefix, line), tonumber(pace) }
end

return { "applied", cjson.encode({
  duplicates = #duplicates > 0 and duplicates or nil,
  loads = #loads > 0 and loads or nil,
  journalBytes = journalBytes or tonumber(redis.call("HGET", journalState, "bytes")) or 0,
}) }
