-- The views that dashboards and people may query. Their columns stay as they are when the tables under them change.

CREATE VIEW IF NOT EXISTS executions_view SQL SECURITY DEFINER AS
SELECT
  toString(executions.id) AS id,
  project,
  JSONExtractInt(plan, 'revision') AS revision,
  trigger,
  trigger_type,
  processes,
  status,
  fromUnixTimestamp64Milli(executions.created_at, 'UTC') AS created_at,
  fromUnixTimestamp64Milli(executions.completed_at, 'UTC') AS completed_at,
  executions.completed_at - executions.created_at AS duration_ms,
  key,
  parent_id,
  replay_of
FROM executions;

CREATE VIEW IF NOT EXISTS tasks_view SQL SECURITY DEFINER AS
SELECT
  toString(id) AS execution_id,
  project,
  trigger,
  process,
  task_status AS status,
  fromUnixTimestamp64Milli(executions.completed_at, 'UTC') AS completed_at,
  duration_ms,
  error
FROM executions
ARRAY JOIN processes AS process, task_statuses AS task_status, task_durations AS duration_ms, task_errors AS error;

CREATE VIEW IF NOT EXISTS logs_view SQL SECURITY DEFINER AS
SELECT
  toString(id) AS execution_id,
  project,
  processes[task + 1] AS process,
  logic,
  level,
  fromUnixTimestamp64Milli(time, 'UTC') AS timestamp,
  message
FROM executions
ARRAY JOIN log_tasks AS task, log_logics AS logic, log_levels AS level, log_times AS time, log_messages AS message;

CREATE VIEW IF NOT EXISTS events_view SQL SECURITY DEFINER AS
SELECT
  project,
  key AS label,
  source,
  target,
  type,
  meta,
  fromUnixTimestamp64Milli(events.timestamp, 'UTC') AS timestamp,
  toString(events.execution_id) AS execution_id,
  JSONExtractString(emitter, 2) AS process,
  JSONExtractString(emitter, 5) AS logic
FROM events
WHERE keyed_by = 'label' AND project != '';

CREATE VIEW IF NOT EXISTS edges_view SQL SECURITY DEFINER AS
SELECT
  project,
  node AS source,
  other AS target,
  label,
  type,
  sum(edges.events) AS events,
  fromUnixTimestamp64Milli(max(edges.last_at), 'UTC') AS last_at
FROM edges
WHERE side = 'source' AND project != ''
GROUP BY project, node, other, label, type;
