// Node refuses to strip types under node_modules. An installed copy therefore loads, for each source file, what build.js
// made of it. A module keeps its source's URL, so the files beside it and the lines in a stack are as in a checkout.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";

const root = new URL("../../", import.meta.url).href;

registerHooks({
  load(url, context, nextLoad) {
    if (!url.startsWith(root) || !url.endsWith(".ts")) return nextLoad(url, context);
    const source = readFileSync(new URL(`dist/${url.slice(root.length, -"ts".length)}js`, root));
    return { format: "module", source, shortCircuit: true };
  },
});
