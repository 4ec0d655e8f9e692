export { defineExecutionActions } from "./work/actions.ts";
export { defineRun } from "./work/run.ts";
