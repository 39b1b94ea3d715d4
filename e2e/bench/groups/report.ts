import { closeSync, fsyncSync, openSync, renameSync, writeSync } from "node:fs";
import path from "node:path";

import { BINARY } from "../../support/binary";
import { deskId, generateOffice } from "../../support/generated-office";
import type { Office } from "../../support/office";
import { amount, atMost, type Row } from "../row";
import { median } from "../sampling";
import { hyperfine } from "../tools";

const RUNS = 50;

export async function* measure(): AsyncIterable<Row> {
  for (const desks of [50, 10_000]) {
    using office = generateOffice(desks);
    const whole = await hyperfine(office, RUNS, [BINARY, "report", deskId(7), "--doing", "Timing a report"]);
    const sync = median(Array.from({ length: RUNS }, () => timeSync(office)));
    const note = `${amount(whole, "ms")} less ${amount(sync, "ms")}`;
    yield atMost(`\`report\`, less the disk's sync, ${amount(desks, "desks")}`, whole - sync, 10, "ms", note);
  }
}

/** Milliseconds in the two syncs that any durable write needs: the file's and its folder's. */
function timeSync(office: Office): number {
  const draft = path.join(office.dir, ".draft");
  const file = openSync(draft, "w");
  writeSync(file, JSON.stringify(office.readStatus(deskId(7))));
  const fileSync = syncAndClose(file);
  renameSync(draft, path.join(office.dir, ".written"));
  return fileSync + syncAndClose(openSync(office.dir, "r"));
}

function syncAndClose(descriptor: number): number {
  const start = performance.now();
  fsyncSync(descriptor);
  const elapsed = performance.now() - start;
  closeSync(descriptor);
  return elapsed;
}
