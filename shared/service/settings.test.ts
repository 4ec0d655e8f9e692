import { expect, test } from "vitest";
import { z } from "zod";
import { settingName } from "../model/setting-name.ts";
import { readSettings, settingsSchema } from "./settings.ts";

const REDIS = { LOGICRAIL_REDIS_URL: "redis://store" };

test("settings are read in their units, and an empty variable counts as absent", () => {
  const settings = readSettings({
    ...REDIS,
    LOGICRAIL_GRACE: "2m",
    LOGICRAIL_PORT: "",
    LOGICRAIL_SECRET_KEYS: " a, b,",
  });
  expect(settings).toMatchObject({ grace: 120_000, port: 7400, secretKeys: ["a", "b"] });
});

test("a proxy setting lies over the standard variable", () => {
  const settings = readSettings({
    ...REDIS,
    HTTP_PROXY: "http://a",
    https_proxy: "http://b",
    LOGICRAIL_HTTPS_PROXY: "http://c",
  });
  expect(settings).toMatchObject({ httpProxy: "http://a", httpsProxy: "http://c" });
});

test("every wrong setting is named", () => {
  expect(() => readSettings({ ...REDIS, LOGICRAIL_PORT: "70000", LOGICRAIL_MAX_BODY: "lots" })).toThrow(
    /LOGICRAIL_PORT: .*\nLOGICRAIL_MAX_BODY: expected a size/,
  );
});

test("the manual's table is the schema's; `npm test -- shared/service -u` rewrites it", async () => {
  const rows = Object.entries(settingsSchema.shape).map(([key, schema]) => {
    const given = String(z.toJSONSchema(schema, { io: "input" }).default ?? schema.def.defaultValue ?? "");
    return `| \`${settingName(key)}\` | ${given && `\`${given}\``} | ${schema.description} |`;
  });
  await expect(`# Settings

Each setting is an environment variable of \`logicrail up\` and \`logicrail serve\`. Durations read \`500ms\`, \`30s\`, \`5m\`,
\`2h\` or \`7d\`; sizes read \`32KB\`, \`16MB\` or \`1GB\`; lists have commas. Give all services of an installation the same
limits. [Operating](operating.md) says which settings each way of running needs.

| Variable | Default | Meaning |
|---|---|---|
${rows.join("\n")}
`).toMatchFileSnapshot("../../docs/settings.md");
});
