import { Counter, Gauge, type Registry } from "prom-client";
import type { SandboxProcess } from "./sandbox-process.ts";

/** Gives the function that counts a sandbox process that ended before its time. */
export function registerMetrics(registry: Registry, processes: SandboxProcess[]): (cause: string) => void {
  const gauge = (name: string, help: string, read: (process: SandboxProcess) => number): Gauge =>
    new Gauge({
      name,
      help,
      registers: [registry],
      collect() {
        this.set(processes.reduce((sum, process) => sum + read(process), 0));
      },
    });
  gauge("logicrail_isolates", "Isolates that are loaded with a data process", ({ isolates }) => isolates);
  gauge("logicrail_sandbox_processes", "Sandbox processes of this worker", () => 1);
  gauge("logicrail_sandbox_resident_memory_bytes", "Their memory, as they last told it", (each) => each.residentBytes);
  const restarts = new Counter({
    name: "logicrail_sandbox_restarts_total",
    help: "Sandbox processes that died, froze or were replaced after a crash",
    labelNames: ["cause"],
    registers: [registry],
  });
  return (cause) => restarts.inc({ cause });
}
