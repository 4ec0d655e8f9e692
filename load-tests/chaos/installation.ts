import type { Client } from "../../tests/support/client.ts";
import type { Fault } from "./faults.ts";

/** The product under test, and all that can go wrong with it. Each file in layouts/ exports a `startInstallation`. */
export interface Installation {
  client: Client;
  gatewayUrls: string[];
  faults: Fault[];
  /** What its processes have logged. */
  output(): string;
}

export type StartInstallation = () => Promise<Installation>;
