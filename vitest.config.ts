import { defineConfig } from "vitest/config";

// It installs the package twice over, which takes a minute and the registry: `npm test -- --mode install`.
const INSTALL = "tests/install.test.ts";

const isWholeSuite = process.argv.at(-1) === "run";

export default defineConfig(({ mode }) => ({
  test: {
    include:
      mode === "install"
        ? [INSTALL]
        : ["{cli,infra,load-tests,services,shared,tests}/**/*.test.{ts,tsx}", `!${INSTALL}`],
    globalSetup: isWholeSuite ? ["tests/support/install-programs.ts"] : [],
    setupFiles: ["tests/support/setup.ts"],
    // isolated-vm needs this flag, and a native addon needs a process of its own.
    pool: "forks",
    execArgv: ["--no-node-snapshot"],
    // Tests mostly wait on servers, so they overlap well even on two cores.
    maxWorkers: 2,
    testTimeout: 60_000,
    // A hook may have to install the server that it starts.
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
}));
