-- Looks through one stretch of the audit log, newest first. Short stretches keep Redis free for executions.
-- KEYS: the log. ARGV: the newest and oldest ids, how many entries to look at, the filter as JSON
-- Gives the last id looked at, or false at the end, and the ids that match.
local filter = cjson.decode(ARGV[4])
local entries = redis.call('XREVRANGE', KEYS[1], ARGV[1], ARGV[2], 'COUNT', ARGV[3])

local projects
if filter.projects then
  projects = {}
  for _, project in ipairs(filter.projects) do projects[project] = true end
end

local ids = {}
for _, entry in ipairs(entries) do
  local project, actor, action = entry[2][2], entry[2][4], entry[2][6]
  if (not projects or projects[project])
    and (not filter.actor or actor == filter.actor)
    and (not filter.action or action == filter.action or action:match('^[^.]*') == filter.action) then
    ids[#ids + 1] = entry[1]
  end
end
return { #entries == tonumber(ARGV[3]) and entries[#entries][1], table.concat(ids, ' ') }
