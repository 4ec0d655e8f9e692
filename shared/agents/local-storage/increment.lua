-- Adds ARGV[1] to a number kept as "j" and its JSON. A counter expires ARGV[2] ms after it was made, however often it
-- is raised, so that it can count what happens in a span of time.
local stored = redis.call("GET", KEYS[1])
local value = 0
if stored then
  value = string.sub(stored, 1, 1) == "j" and tonumber(string.sub(stored, 2))
  if not value then return false end
end
value = value + tonumber(ARGV[1])
if math.abs(value) == math.huge then return false end
local text = string.format("%.17g", value)
if stored then
  redis.call("SET", KEYS[1], "j" .. text, "KEEPTTL")
else
  redis.call("SET", KEYS[1], "j" .. text, "PX", ARGV[2])
end
return text
