<!-- The user that Grafana reads history as. It sees the documented views and no table. -->
<clickhouse>
  <profiles>
    <reader>
      <!-- 2 forbids writes and still lets Grafana set its query timeout. -->
      <readonly>2</readonly>
      <max_memory_usage>2000000000</max_memory_usage>
    </reader>
  </profiles>
  <users>
    <reader>
      <password from_env="CLICKHOUSE_READER_PASSWORD"/>
      <profile>reader</profile>
      <networks><ip>::/0</ip></networks>
      <grants>
        <query>GRANT SELECT ON logicrail.executions_view</query>
        <query>GRANT SELECT ON logicrail.tasks_view</query>
        <query>GRANT SELECT ON logicrail.logs_view</query>
        <query>GRANT SELECT ON logicrail.events_view</query>
        <query>GRANT SELECT ON logicrail.edges_view</query>
      </grants>
    </reader>
  </users>
</clickhouse>
