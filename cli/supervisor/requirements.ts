import { Problem } from "../../shared/model/problem.ts";

const ADDONS = {
  "isolated-vm": "runs logic. It needs Node.js 24 or 26, on Linux or an Apple silicon Mac",
  chdb: "is the embedded ClickHouse. It needs macOS, or Linux with glibc; elsewhere use `logicrail serve` with a ClickHouse server",
};

/** npm leaves an optional package out without a word when it does not fit the machine. */
export function requireAddons(names: (keyof typeof ADDONS)[]): void {
  if (process.platform === "win32") {
    throw new Problem(
      501,
      "Logicrail's server needs Linux or macOS. On Windows, run it in WSL 2 or with Docker Compose.",
    );
  }
  for (const name of names) {
    try {
      import.meta.resolve(name);
    } catch {
      throw new Problem(
        501,
        `The package ${name} is not installed. It ${ADDONS[name]}. This is Node.js ${process.version} on ` +
          `${process.platform} ${process.arch}; if that fits, install Logicrail again with its optional dependencies.`,
      );
    }
  }
}
