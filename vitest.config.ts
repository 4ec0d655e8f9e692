import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

// It installs the package twice over, which takes a minute and the registry: `npm test -- --mode install`.
const INSTALL = "tests/install.test.ts";

const isWholeSuite = process.argv.at(-1) === "run";

/** These spend minutes waiting out leases and failovers, so they start first and the rest run beside them. */
const WAITING = /\/(cluster|chaos|recovery)\.test\.ts$/;

class WaitingFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (WAITING.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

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
    maxWorkers: 3,
    sequence: { sequencer: WaitingFirst },
    testTimeout: 60_000,
    // A hook may have to install the server that it starts.
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
}));
