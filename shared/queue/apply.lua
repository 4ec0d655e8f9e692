-- The one script that changes executions: it opens them, notes their progress, moves them to other jobs and ends them.
-- ledger.ts describes ARGV[1]; the arguments after it are consumed in order.
--
-- An execution is open exactly while `holders` names the job that carries it. Only that job's latest turn may change
-- it, and ending it removes the entry, so it reaches the journal once however often it ran.

local holders, lines, paces, journal, journalState = unpack(KEYS)
local change = cjson.decode(ARGV[1])
local prefix, held = change.prefix, change.held

local position = 1
local function take(count)
  position = position + count
  return unpack(ARGV, position - count + 1, position)
end

-- Takes the arguments of a BullMQ script, and gives a function that runs it.
local function takeCall(call)
  local script = bull[call.script]
  local keys, args = { take(script.keys) }, { take(call.count - script.keys) }
  return function() script.run(keys, args) end
end

local heldName = held and held.line .. ":" .. held.id
if held then
  local key = prefix.jobs .. heldName
  local state = redis.call("HMGET", key, "name", "ats", "step")
  -- A step whose reply was lost is sent again.
  if state[3] == held.step then
    -- Only a write waits for a replica, which may still lack the first one.
    redis.call("HSET", key, "step", held.step)
    return "{}"
  end
  local stale = not state[1] or (tonumber(state[2]) or 0) ~= held.turn
  stale = stale or (held.unlocked and redis.call("EXISTS", key .. ":lock") == 1)
  for _, holder in ipairs(#held.ids > 0 and redis.call("HMGET", holders, unpack(held.ids)) or {}) do
    stale = stale or holder ~= heldName
  end
  if stale then return '{"stale":true}' end
  -- A Redis that is out of memory refuses a script only at its first write, and only if that write adds data.
  redis.call("HSET", key, held.unlocked and "cancel" or "step", held.step)
end

local duplicates, taken, touched, woken = {}, {}, {}, {}

for _, job in ipairs(change.jobs) do
  local name = job.line .. ":" .. job.id
  local idList, heads, payloads = take(3)
  local add, activate = takeCall(job.add), nil
  if job.take then activate = takeCall(job.take) end
  local owners, members = {}, {}
  for index, id in ipairs(cjson.decode(idList)) do
    local claim = job.claims and job.claims[index]
    local first = claim and redis.call("SET", prefix.claim .. claim.key, id .. claim.fingerprint, "NX", "GET", "PX", claim.ttl)
    if first then
      duplicates[#duplicates + 1] = { id, first }
    else
      local at = #owners + 1
      owners[at], owners[at + 1] = id, name
      members[at], members[at + 1] = "0", id
    end
  end

  if #owners > 0 then
    redis.call("HSET", prefix.cargo .. name, "heads", heads, "payloads", payloads)
    redis.call("HSET", holders, unpack(owners))
    redis.call("ZADD", prefix.line .. job.line, unpack(members))
    if redis.call("HINCRBY", lines, job.line, #payloads) == #payloads then
      -- Nothing reads BullMQ's event stream.
      redis.call("HSET", prefix.jobs .. job.line .. ":meta", "opts.maxLenEvents", 0)
    end
    add()
    touched[job.line] = true
    if activate and (job.hasBegun or redis.call("LLEN", prefix.jobs .. job.line .. ":wait") == 1) then
      activate()
      taken[#taken + 1] = job.id
    elseif not woken[job.line] then
      woken[job.line] = true
      redis.call("SPUBLISH", change.workChannel, job.line)
    end
  end
end

-- Only a write waits for a replica, which may still lack the first execution.
if #duplicates > 0 then redis.call("HINCRBY", journalState, "duplicates", #duplicates) end

local journalBytes
local results = change.results
if results then
  local entry = take(1)
  redis.call("XADD", journal, "*", "data", entry)
  journalBytes = redis.call("HINCRBY", journalState, "bytes", #entry)
  for _, recent in ipairs(results.recent) do redis.call("SET", prefix.outcome .. recent[1], take(1), "PX", recent[2]) end
  for _, channel in ipairs(results.inboxes) do redis.call("SPUBLISH", channel, take(1)) end
end

if held then
  for _, id in ipairs(held.noted) do redis.call("RPUSH", prefix.progress .. id, take(1)) end
  local line = prefix.line .. held.line
  if held.ending > 0 then
    local progress = {}
    for index = 1, held.ending do progress[index] = prefix.progress .. held.ids[index] end
    redis.call("UNLINK", unpack(progress))
    redis.call("HDEL", holders, unpack(held.ids, 1, held.ending))
    redis.call("ZREM", line, unpack(held.ids, 1, held.ending))
  end
  if redis.call("EXISTS", line) == 0 then
    redis.call("HDEL", lines, held.line)
  elseif held.complete then
    redis.call("HINCRBY", lines, held.line, 0 - redis.call("HSTRLEN", prefix.cargo .. heldName, "payloads"))
  end
  if held.complete then
    redis.call("DEL", prefix.cargo .. heldName)
    -- The turn is what proves that the job is ours. Its lock may have lapsed meanwhile.
    redis.call("SET", prefix.jobs .. heldName .. ":lock", held.step, "PX", 1000)
    takeCall(held.complete)()
  end
  if held.pace then redis.call("HSET", paces, held.line, held.pace) end
end

local loads = {}
for line in pairs(touched) do
  loads[#loads + 1] = { line, measure(lines, prefix, line), (tonumber(redis.call("HGET", paces, line))) }
end

return cjson.encode({
  duplicates = #duplicates > 0 and duplicates or nil,
  taken = #taken > 0 and taken or nil,
  loads = #loads > 0 and loads or nil,
  journalBytes = journalBytes or tonumber(redis.call("HGET", journalState, "bytes")) or 0,
})
