import { DatabaseAgent, FileStorageAgent } from "logicrail/sdk";
import { badFile, csvRows } from "./csv";

export interface Summary {
  path: string;
  rows: number;
  changed: number;
}

const COLUMNS = ["id", "name", "email"];
const BATCH_ROWS = 2000;

// One array for each column, so a batch is one statement with three parameters.
const UPSERT = `
  insert into customers (id, name, email)
  select * from unnest($1::text[], $2::text[], $3::text[])
  on conflict (id) do update set name = excluded.name, email = excluded.email
  where (customers.name, customers.email) is distinct from (excluded.name, excluded.email)`;

/** Each row's values in the order of `COLUMNS`. */
async function* customersIn(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string[]> {
  let header: string[] | undefined;
  let places: number[] = [];
  for await (const row of csvRows(chunks)) {
    if (header) {
      const values = places.map((place) => row[place] ?? "");
      if (values.every(Boolean) && !row.slice(header.length).some(Boolean)) yield values;
      else throw badFile(`This row does not fit the header ${header.join(", ")}: ${row.join(", ")}`);
    } else {
      header = row.map((name) => name.toLowerCase());
      places = COLUMNS.map((name) => header?.indexOf(name) ?? -1);
      if (places.includes(-1)) throw badFile(`The first row must name ${COLUMNS.join(", ")}; it has ${row.join(", ")}`);
    }
  }
  if (!header) throw badFile("The file is empty");
}

export async function main({ path = "customers.csv" }): Promise<Summary> {
  const drops = await FileStorageAgent.acquire("drops");
  const store = await DatabaseAgent.acquire("store");
  const summary = { path, rows: 0, changed: 0 };
  // By id, because one statement cannot upsert a row twice. The last one wins.
  const batch = new Map<unknown, string[]>();
  async function flush() {
    const columns = COLUMNS.map((_name, index) => Array.from(batch.values(), (values) => values[index]));
    summary.changed += await store.execute(UPSERT, columns);
    batch.clear();
  }

  // If anything throws, the task's end rolls this back.
  await store.beginTransaction();
  for await (const values of customersIn(drops.stream(path))) {
    summary.rows++;
    batch.set(values[0], values);
    if (batch.size === BATCH_ROWS) await flush();
  }
  await flush();
  await store.commitTransaction();
  return summary;
}
