import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../../infra/toolchain/find-program.js";
import { startChild } from "../child.ts";
import { tempFolder, writeFiles } from "../folder.ts";
import { type Call, call, type Reply } from "../http.ts";
import { freePort } from "../ports.ts";

export interface CouchDb {
  url: string;
  /** Of the user `admin`. */
  password: string;
  /** A request as that user, outside the product. */
  call(path: string, options?: Call): Promise<Reply>;
}

export async function startCouchDb(): Promise<CouchDb> {
  const program = realpathSync(await findProgram("couchdb"));
  const [folder, port, password] = [tempFolder(), await freePort(), "s3cret-of-the-couch"];
  writeFiles(folder, {
    // A node without a name starts no port mapper, which would outlive the test.
    "vm.args": "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none +Bd -noinput\n",
    "local.ini": `[couchdb]
database_dir = ${folder}
view_index_dir = ${folder}
single_node = true
[cluster]
q = 1
[chttpd]
bind_address = 127.0.0.1
port = ${port}
[admins]
admin = ${password}
`,
  });
  const env = {
    HOME: folder,
    COUCHDB_ARGS_FILE: join(folder, "vm.args"),
    COUCHDB_INI_FILES: `${join(dirname(program), "../etc/default.ini")} ${join(folder, "local.ini")}`,
  };
  await startChild(program, [], { env, ready: port });
  const url = `http://127.0.0.1:${port}`;
  const authorization = `Basic ${btoa(`admin:${password}`)}`;
  return { url, password, call: (path, options) => call(url + path, { ...options, headers: { authorization } }) };
}
