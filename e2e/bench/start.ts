// How long the server takes to start, and the baseline for that.

import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";

import type { Office } from "../support/office";
import { Server } from "../support/server";
import { median, sample } from "./sampling";
import { hyperfine } from "./tools";

const RUNS = 7;

/** Until it serves the board, since a server could listen before it has read anything. */
export async function timeStart(office: Office): Promise<number> {
  const token = (await office.run("token", "new", "--read")).trim();
  const times = await sample(RUNS, async () => {
    const start = performance.now();
    await using server = await Server.serve(office);
    const answer = await fetch(`${server.url}api/board`, {
      headers: { authorization: `Bearer ${token}`, "accept-encoding": "identity" },
    });
    const elapsed = performance.now() - start;
    await answer.arrayBuffer();
    if (answer.status !== 200) throw new Error(`A server that had just started gave ${answer.status}.`);
    return elapsed;
  });
  return median(times);
}

export function timeCat(office: Office): Promise<number> {
  const files = readdirSync(office.dir, { recursive: true, encoding: "utf8" }).filter((name) => path.extname(name));
  const list = path.join(office.root, "files");
  writeFileSync(list, files.join("\n"));
  return hyperfine(office, RUNS, ["xargs", "--arg-file", list, "cat"]);
}
