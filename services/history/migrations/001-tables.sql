-- Replicas may run a migration at the same time, so each statement must be safe to repeat. In a replicated database,
-- each MergeTree engine becomes its Replicated kin. Times are epoch milliseconds.
--
-- `serial` numbers a shard's tasks and events in journal order: 256 times a count, plus the shard.
-- `deadline` is set on one row of an insert. It keeps out an insert that arrives after its writer's lease ended.

CREATE TABLE IF NOT EXISTS executions (
  deadline Int64,
  id FixedString(36),
  serial UInt64 CODEC(Delta, LZ4),
  created_at Int64 CODEC(Delta, LZ4),
  completed_at Int64 CODEC(Delta, LZ4),
  status LowCardinality(String),
  plan LowCardinality(String),
  project LowCardinality(String),
  trigger LowCardinality(String),
  trigger_type LowCardinality(String),
  processes Array(LowCardinality(String)),
  source LowCardinality(String),
  key String,
  parent_id String,
  replay_of String,
  task_statuses Array(LowCardinality(String)),
  task_durations Array(Float32),
  task_errors Array(String),
  retried_errors Array(String),
  -- The id, name and revision of each logic that ran, as a JSON array.
  logics Array(LowCardinality(String)),
  log_tasks Array(UInt16),
  log_logics Array(LowCardinality(String)),
  log_levels Array(LowCardinality(String)),
  log_times Array(Int64) CODEC(Delta, LZ4),
  log_messages Array(String),
  log_is_json Array(UInt8),
  detail String,
  payload_kind LowCardinality(String),
  payload_fields String,
  payload_data String,
  INDEX by_serial serial TYPE minmax GRANULARITY 8,
  INDEX by_key key TYPE bloom_filter GRANULARITY 8,
  INDEX by_parent parent_id TYPE minmax GRANULARITY 8,
  INDEX by_replayed replay_of TYPE minmax GRANULARITY 8,
  PROJECTION counts (
    SELECT intDiv(completed_at, 3600000) AS completed_hour, intDiv(created_at, 3600000) AS created_hour,
      project, trigger, trigger_type, source, processes, status, task_statuses, count(), max(created_at)
    GROUP BY completed_hour, created_hour, project, trigger, trigger_type, source, processes, status, task_statuses
  ),
  CONSTRAINT in_time CHECK deadline = 0 OR deadline > toUnixTimestamp64Milli(now64())
) ENGINE = MergeTree
PARTITION BY intDiv(completed_at, 86400000)
ORDER BY id
SETTINGS index_granularity = 2048, index_granularity_bytes = 4194304, min_bytes_for_wide_part = 268435456,
  fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1,
  auto_statistics_types = '';

-- Each event is here three times, with its label, its source and its target as `key`, so that a search by any of them
-- reads one range in time order. Rows of the project '' are the receipts of inserts.
CREATE TABLE IF NOT EXISTS events (
  deadline Int64,
  keyed_by Enum8('label' = 1, 'source' = 2, 'target' = 3),
  key String,
  project LowCardinality(String),
  automatic UInt8,
  timestamp Int64 CODEC(Delta, LZ4),
  serial UInt64 CODEC(Delta, LZ4),
  label LowCardinality(String),
  source String,
  target String,
  type LowCardinality(String),
  meta String,
  sequence UInt32,
  execution_id UUID,
  task UInt16,
  -- A JSON array: the id, name and revision of the data process, then those of the logic.
  emitter LowCardinality(String),
  INDEX by_time timestamp TYPE minmax GRANULARITY 16,
  INDEX by_execution toUInt128(execution_id) TYPE minmax GRANULARITY 16,
  CONSTRAINT in_time CHECK deadline = 0 OR deadline > toUnixTimestamp64Milli(now64())
) ENGINE = MergeTree
ORDER BY (keyed_by, project, automatic, key, timestamp, serial)
SETTINGS index_granularity = 2048, min_compress_block_size = 16384, min_bytes_for_wide_part = 268435456,
  max_bytes_to_merge_at_max_space_in_pool = 8589934592,
  fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1,
  auto_statistics_types = '';

-- The graph: how many events each distinct edge has, once from each end, so that a walk costs the same however often an
-- edge repeats. `emits` rows count labels, with a data process as `node` and its logic as `other`.
-- Rows of the project '' are the receipts of inserts.
CREATE TABLE IF NOT EXISTS edges (
  deadline SimpleAggregateFunction(max, Int64),
  side Enum8('source' = 1, 'target' = 2, 'emits' = 3),
  project LowCardinality(String),
  node String,
  other String,
  label LowCardinality(String),
  type LowCardinality(String),
  events SimpleAggregateFunction(sum, Int64),
  last_at SimpleAggregateFunction(max, Int64),
  CONSTRAINT in_time CHECK deadline = 0 OR deadline > toUnixTimestamp64Milli(now64())
) ENGINE = AggregatingMergeTree
ORDER BY (side, project, node, other, label, type)
SETTINGS index_granularity = 256, min_compress_block_size = 4096, min_bytes_for_wide_part = 33554432,
  max_bytes_to_merge_at_max_space_in_pool = 8589934592,
  fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 1,
  auto_statistics_types = '';

-- The edge from what started an execution to each of its data processes, in the shape of `events`.
CREATE VIEW IF NOT EXISTS trigger_events AS
SELECT
  project,
  created_at AS timestamp,
  toUInt64(executions.serial + 256 * task) AS serial,
  'triggers' AS label,
  source,
  concat('process:', project, '/', process) AS target,
  'automatic' AS type,
  '' AS meta,
  toUInt32(0) AS sequence,
  toUUID(toString(id)) AS execution_id,
  toUInt16(position - 1) AS task,
  toJSONString((
    JSONExtractString(plan, 'tasks', position, 'process', 'id'), process,
    JSONExtractInt(plan, 'tasks', position, 'process', 'revision'), '', '', 0
  )) AS emitter,
  id,
  completed_at
FROM executions
ARRAY JOIN processes AS process, arrayEnumerate(processes) AS position
WHERE source != '';
