const TESTS = "\\.test\\.tsx?$";

/** Only files under `owner` may import the packages. */
const onlyIn = (owner, packages) => ({
  name: `only-${owner.replace(/\W+/g, "-")}-imports-${packages[0].replace(/\W+/g, "-")}`,
  severity: "error",
  from: { path: "^(cli|services|shared)/", pathNot: [`^${owner}/`, TESTS] },
  to: { path: `^node_modules/(${packages.join("|")})/` },
});

module.exports = {
  forbidden: [
    {
      name: "a-service-imports-no-other-service",
      severity: "error",
      from: { path: "^services/([^/]+)/", pathNot: TESTS },
      // Studio is a client of the control API, whose reply types it may use.
      to: { path: "^services/", pathNot: "^services/$1/", dependencyTypesNot: ["type-only"] },
    },
    {
      name: "shared-imports-no-service",
      severity: "error",
      from: { path: "^shared/", pathNot: TESTS },
      to: { path: "^services/" },
    },
    {
      name: "servers-import-no-command",
      severity: "error",
      from: { path: "^(services|shared)/", pathNot: TESTS },
      to: { path: "^cli/" },
    },
    {
      name: "the-product-imports-no-test",
      severity: "error",
      from: { path: "^(bin|cli|infra|services|shared)/", pathNot: TESTS },
      to: { path: ["^(tests|load-tests)/", TESTS] },
    },
    onlyIn("services/history", ["chdb", "@clickhouse/client"]),
    onlyIn("shared/sandbox", ["isolated-vm"]),
    onlyIn("shared/kafka", ["kafkajs"]),
    {
      name: "no-cycle",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^services/studio/dist/" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};
