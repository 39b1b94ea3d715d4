// The two things that read every file: starting the server, and `status`.

import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";

import { BINARY } from "../../support/binary";
import { generateOffice } from "../../support/generated-office";
import type { Office } from "../../support/office";
import { Server } from "../../support/server";
import { amount, atMost, type Row } from "../row";
import { median, sample } from "../sampling";
import { hyperfine } from "../tools";

const RUNS = 7;

export async function* measure(): AsyncIterable<Row> {
  using small = generateOffice(1_000);
  using large = generateOffice(10_000);
  for (const [what, time] of [
    ["Start", timeStart],
    ["`status`", timeStatus],
  ] as const) {
    const [cat, atLarge, atSmall] = [await timeCat(large), await time(large), await time(small)];
    const against = (other: number) => `${amount(atLarge, "ms")} against ${amount(other, "ms")}`;
    yield atMost(`${what}, 10,000 desks`, atLarge / cat, 4, "× `cat`", against(cat));
    yield atMost(`${what}, 10,000 desks against 1,000`, atLarge / atSmall, 12, "×", against(atSmall));
  }
}

/** Until it serves the board, since a server could listen before it has read anything. */
async function timeStart(office: Office): Promise<number> {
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

function timeStatus(office: Office): Promise<number> {
  return hyperfine(office, RUNS, [BINARY, "status"]);
}

function timeCat(office: Office): Promise<number> {
  const files = readdirSync(office.dir, { recursive: true, encoding: "utf8" }).filter((name) => path.extname(name));
  const list = path.join(office.root, "files");
  writeFileSync(list, files.join("\n"));
  return hyperfine(office, RUNS, ["xargs", "--arg-file", list, "cat"]);
}
