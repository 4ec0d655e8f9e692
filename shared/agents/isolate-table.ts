/**
 * The members that each `shared/agents/FOLDER/isolate.ts` gives. Each is exported by the SDK and is a global, except
 * that `search` and `searchWithPattern` are methods of EventAgent.
 */
export const ISOLATE_HALVES: Record<string, string[]> = {
  http: ["HttpAgent", "fetch"],
  database: ["DatabaseAgent"],
  files: ["FileStorageAgent"],
  mail: ["MailAgent", "Mail"],
  kafka: ["KafkaAgent"],
  "local-storage": ["LocalStorageAgent"],
  "event-search": ["search", "searchWithPattern"],
};
