// What the disk alone costs a durable write.

import { closeSync, fsyncSync, openSync, renameSync, writeSync } from "node:fs";
import path from "node:path";

import type { Office } from "../support/office";
import { median } from "./sampling";

/** Median milliseconds in the two syncs that any durable write needs: the file's and its folder's. */
export function timeSyncs(office: Office, content: string): number {
  return median(Array.from({ length: 50 }, () => timeOnce(office, content)));
}

function timeOnce(office: Office, content: string): number {
  const draft = path.join(office.dir, ".draft");
  const file = openSync(draft, "w");
  writeSync(file, content);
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
