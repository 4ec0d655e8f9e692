-- Sends one request over and over and checks every reply. When time is up it sends no more and waits for the replies that
-- are still due, so that what the server accepted and what was counted here can be compared exactly.
local ffi = require("ffi")
ffi.cdef([[
  struct timeval { long seconds; int microseconds; };
  int gettimeofday(struct timeval *, void *);
  int getpid(void);
  int kill(int, int);
]])
local SIGINT = 2
local clock = ffi.new("struct timeval")
local function now()
  ffi.C.gettimeofday(clock, nil)
  return tonumber(clock.seconds) + clock.microseconds / 1e6
end

local worker
function setup(thread)
  worker = thread
end

local messages = {}
local seconds, wanted_status, wanted_text, started
local due, sent = 0, 0
right, refused, wrong, elapsed, example = 0, 0, 0, 0, ""

function init(args)
  local file = assert(io.open(args[2], "rb"))
  local body, paths = file:read("*a"), tonumber(args[6])
  for number = 1, math.max(paths, 1) do
    messages[number] = wrk.format(args[1], paths > 0 and wrk.path .. number or nil, nil, body)
  end
  seconds, wanted_status, wanted_text = tonumber(args[3]), tonumber(args[4]), args[5]
  -- wrk asks for one request to inspect, which it does not send.
  due = -1
end

function request()
  started = started or now()
  if now() - started >= seconds then return "" end
  due, sent = due + 1, sent + 1
  return messages[sent % #messages + 1]
end

function response(status, _, body)
  due = due - 1
  if status == wanted_status and body and body:find(wanted_text, 1, true) then
    right = right + 1
  elseif status == 429 or status == 503 then
    refused = refused + 1
  else
    wrong = wrong + 1
    example = status .. " " .. (body or ""):sub(1, 500):gsub("%s", " ")
  end
  elapsed = now() - started
  if due == 0 and elapsed >= seconds then
    wrk.thread:stop()
    ffi.C.kill(ffi.C.getpid(), SIGINT)
  end
end

function done(summary, latency)
  local errors = summary.errors
  io.write(("RESULT %d %d %d %d %f %d %d %s\n"):format(
    worker:get("right"), worker:get("refused"), worker:get("wrong"), errors.connect + errors.read + errors.write,
    worker:get("elapsed"), latency:percentile(50), latency:percentile(99), worker:get("example")))
end
