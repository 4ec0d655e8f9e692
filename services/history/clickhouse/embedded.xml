<!-- The embedded ClickHouse shares its machine with the rest of the product, so its caches and pools are small. -->
<clickhouse>
  <mark_cache_size>268435456</mark_cache_size>
  <index_mark_cache_size>33554432</index_mark_cache_size>
  <query_condition_cache_size>16777216</query_condition_cache_size>
  <background_pool_size>2</background_pool_size>
  <background_merges_mutations_concurrency_ratio>4</background_merges_mutations_concurrency_ratio>
  <memory_worker_period_ms>1000</memory_worker_period_ms>
  <merge_tree>
    <!-- Parts that were merged, dropped or erased leave the disk within seconds, not minutes. -->
    <cleanup_delay_period>1</cleanup_delay_period>
    <max_cleanup_delay_period>3</max_cleanup_delay_period>
    <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
    <number_of_free_entries_in_pool_to_execute_mutation>2</number_of_free_entries_in_pool_to_execute_mutation>
    <number_of_free_entries_in_pool_to_lower_max_size_of_merge>4</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
    <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>2</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
  </merge_tree>
</clickhouse>
