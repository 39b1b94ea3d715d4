// Runs the groups named on the command line, or every file in groups/, and prints one table.

import { readdirSync } from "node:fs";
import { cpus } from "node:os";

import { type Row, table } from "./row";

interface Group {
  measure(): AsyncIterable<Row>;
}

const known = readdirSync(new URL("groups", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no group '${unknown}'. The groups are ${known.join(", ")}.`);
  process.exit(2);
}

const rows: Row[] = [];
for (const name of asked.length > 0 ? asked : known) {
  console.error(`Measuring ${name}`);
  try {
    const group = (await import(`./groups/${name}.ts`)) as Group;
    for await (const row of group.measure()) rows.push(row);
  } catch (error) {
    console.error(error);
    rows.push({ what: `The group ${name}`, figure: "failed: see above", budget: "", held: false });
  }
}

console.log(`\n${table(rows)}\n\nOn ${cpus().length} × ${cpus()[0]?.model ?? "an unnamed processor"}.`);
process.exitCode = rows.every((row) => row.held) ? 0 : 1;
