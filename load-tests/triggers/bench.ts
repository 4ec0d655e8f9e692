import { tempFolder } from "../../tests/support/folder.ts";
import { startProduct } from "../../tests/support/product.ts";
import type { Suite } from "../harness/suite.ts";
import { benchFanOut } from "./fan-out.ts";
import { benchFiles } from "./files.ts";
import { benchKafka } from "./kafka.ts";
import { benchSchedules } from "./schedules.ts";

const PARTS = { kafka: benchKafka, "fan-out": benchFanOut, schedules: benchSchedules, files: benchFiles };

/** Each part gets a new `logicrail up` with default settings. */
export const run: Suite = async (options) => {
  for (const name of options.only.length > 0 ? options.only : Object.keys(PARTS)) {
    if (!(name in PARTS)) throw new Error(`There is no part ${name}. There are: ${Object.keys(PARTS).join(", ")}`);
    const filesRoot = tempFolder();
    const product = await startProduct({ env: { LOGICRAIL_FILES_ROOT: filesRoot } });
    await PARTS[name as keyof typeof PARTS]({ ...options, product, filesRoot });
    await product.stop();
  }
};
