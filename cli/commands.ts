import type { Command } from "commander";

interface Entry {
  name: string;
  summary: string;
  /** It talks to no server, so it does not take `--url` and its kin. */
  offline?: true;
  /** Adds its arguments, options, examples and action, or its subcommands. */
  define(command: Command): Promise<void>;
}

// A command's module is loaded only when that command is named, which keeps help and start-up quick.
const history = () => import("./commands/history.ts");
const catalog = () => import("./commands/catalog.ts");
const login = () => import("./commands/login.ts");
const releasing = () => import("./commands/releasing.ts");
const work = () => import("./commands/work.ts");

export const COMMANDS: Record<string, Entry[]> = {
  "Running a server:": [
    {
      name: "up",
      summary: "Run everything on this machine and deploy folders",
      offline: true,
      define: async (command) => (await import("./commands/up.ts")).defineUp(command),
    },
    {
      name: "serve",
      summary: "Run services against your own Redis and ClickHouse",
      offline: true,
      define: async (command) => (await import("./commands/serve.ts")).defineServe(command),
    },
  ],
  "Developing:": [
    {
      name: "init",
      summary: "Make a new project",
      offline: true,
      define: async (command) => (await import("./commands/init.ts")).defineInit(command),
    },
    {
      name: "dev",
      summary: "Redeploy on save and show runs as they happen",
      define: async (command) => (await import("./commands/dev.ts")).defineDev(command),
    },
    {
      name: "check",
      summary: "Validate, build and type-check a project",
      offline: true,
      define: async (command) => (await import("./commands/check.ts")).defineCheck(command),
    },
    {
      name: "test",
      summary: "Run a project's test cases with mocked agents",
      define: async (command) => (await import("./commands/test.ts")).defineTest(command),
    },
    {
      name: "run",
      summary: "Run a data process or a trigger by hand",
      define: async (command) => (await work()).defineRun(command),
    },
  ],
  "Releasing:": [
    {
      name: "deploy",
      summary: "Build a project and make it live",
      define: async (command) => (await releasing()).defineDeploy(command),
    },
    {
      name: "diff",
      summary: "Show what a deploy would change, or compare revisions",
      define: async (command) => (await releasing()).defineDiff(command),
    },
    {
      name: "pull",
      summary: "Write a deployed project to a folder",
      define: async (command) => (await releasing()).definePull(command),
    },
    {
      name: "revisions",
      summary: "List a project's revisions",
      define: async (command) => (await catalog()).defineRevisions(command),
    },
    {
      name: "rollback",
      summary: "Go back to an earlier revision",
      define: async (command) => (await releasing()).defineRollback(command),
    },
    {
      name: "undeploy",
      summary: "Stop serving a project",
      define: async (command) => (await releasing()).defineUndeploy(command),
    },
    {
      name: "projects",
      summary: "List deployed projects",
      define: async (command) => (await catalog()).defineProjects(command),
    },
    {
      name: "processes",
      summary: "Search data processes by words and tags",
      define: async (command) => (await catalog()).defineProcesses(command),
    },
    {
      name: "library",
      summary: "List library logic and who uses which revision",
      define: async (command) => (await catalog()).defineLibrary(command),
    },
    {
      name: "builds",
      summary: "List a project's builds with their errors",
      define: async (command) => (await catalog()).defineBuilds(command),
    },
    {
      name: "openapi",
      summary: "Describe a project's HTTP routes as OpenAPI",
      define: async (command) => (await catalog()).defineOpenApi(command),
    },
  ],
  "History:": [
    {
      name: "executions",
      summary: "List, show, cancel and replay executions",
      async define(command) {
        (await history()).defineExecutions(command);
        (await work()).defineExecutionActions(command);
      },
    },
    {
      name: "logs",
      summary: "Show or follow what logic logged",
      define: async (command) => (await history()).defineLogs(command),
    },
    {
      name: "events",
      summary: "List stored events",
      define: async (command) => (await history()).defineEvents(command),
    },
    {
      name: "lineage",
      summary: "Walk the lineage graph from a node",
      define: async (command) => (await history()).defineLineage(command),
    },
    {
      name: "stats",
      summary: "Show counts, failures and run times",
      define: async (command) => (await history()).defineStats(command),
    },
    {
      name: "erase",
      summary: "Erase data from history",
      define: async (command) => (await history()).defineErase(command),
    },
  ],
  "Operating:": [
    {
      name: "triggers",
      summary: "List, pause and resume triggers",
      define: async (command) => (await import("./commands/triggers.ts")).defineTriggers(command),
    },
    {
      name: "agents",
      summary: "List and test a project's agents",
      define: async (command) => (await import("./commands/agents.ts")).defineAgents(command),
    },
    {
      name: "secrets",
      summary: "Set, list and delete a project's secrets",
      define: async (command) => (await import("./commands/secrets.ts")).defineSecrets(command),
    },
    {
      name: "keys",
      summary: "Create, list and revoke API keys",
      define: async (command) => (await import("./commands/keys.ts")).defineKeys(command),
    },
    {
      name: "users",
      summary: "Manage users and their roles",
      define: async (command) => (await import("./commands/users.ts")).defineUsers(command),
    },
    {
      name: "audit",
      summary: "Show who did what",
      define: async (command) => (await import("./commands/audit.ts")).defineAudit(command),
    },
    {
      name: "backup",
      summary: "Write a consistent copy of a running installation",
      define: async (command) => (await import("./commands/backup.ts")).defineBackup(command),
    },
    {
      name: "restore",
      summary: "Make a data folder from a backup",
      offline: true,
      define: async (command) => (await import("./commands/backup.ts")).defineRestore(command),
    },
  ],
  "Signing in:": [
    {
      name: "login",
      summary: "Sign in to a server and save it under a name",
      offline: true,
      define: async (command) => (await login()).defineLogin(command),
    },
    {
      name: "logout",
      summary: "Sign out of a saved server and forget it",
      offline: true,
      define: async (command) => (await login()).defineLogout(command),
    },
    {
      name: "servers",
      summary: "List saved servers, or choose one",
      offline: true,
      define: async (command) => (await login()).defineServers(command),
    },
    {
      name: "whoami",
      summary: "Show the server in use, and your roles there",
      define: async (command) => (await login()).defineWhoami(command),
    },
    {
      name: "studio",
      summary: "Print a link that signs you in to Studio once",
      define: async (command) => (await login()).defineStudio(command),
    },
  ],
};
