// Past a limit, the refusal must be quick and name it.

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";

import { BINARY, RUNCTL } from "../../support/binary";
import { ago, MINUTE, Office } from "../../support/office";
import { writeReceipt } from "../../support/receipts";
import { generatedRun, writeRun } from "../../support/runs";
import { busyOffice, DESK, flush, PRODUCER } from "../offices";
import { amount, atMost, type Row } from "../row";
import { timeCat } from "../start";
import { hyperfine } from "../tools";

export const heading = "Past the limits";

/** What a person takes for no wait at all. */
const QUICK_MS = 100;
const [KIB, MIB] = [2 ** 10, 2 ** 20];
const MOST_DESKS = 50_000;

const filler = (bytes: number) => "word ".repeat(bytes / 5 + 1);
const CHECK = [BINARY, "check"];
const SHOW = [RUNCTL, "show", "large"];

/** What is past its limit, how to make it, the command that meets it, and what that must say. */
const CASES: [string, (office: Office) => void, string[], RegExp][] = [
  ["A status file over 256 KiB", (office) => office.writeStatus(DESK, { next: filler(256 * KIB) }), CHECK, /256 KiB/],
  ["A receipt over 256 KiB", (office) => writeReceipt(office, PRODUCER, MINUTE / 2, { reason: filler(256 * KIB) }), CHECK, /256 KiB/],
  ["A run over 16 MiB", (office) => writeRun(office, { ...generatedRun("large", 9, 1), note: filler(16 * MIB) }), SHOW, /16 MiB/],
  ["A run of 5,001 tasks", (office) => writeRun(office, generatedRun("large", 5_001, 1)), SHOW, /5,?000/],
  ["A bio over 1 MiB", (office) => office.writeFile(`bios/${DESK}.md`, filler(MIB)), CHECK, /1 MiB/],
  ["A daily report over 1 MiB", (office) => office.writeFile(`reports/${DESK}/9999-01-01.md`, filler(MIB)), CHECK, /1 MiB/],
  [
    "A note that is full",
    (office) => office.writeFile("notes/decisions.md", filler(3 * MIB)),
    [BINARY, "note", "decision", "One more", "--as", DESK],
    /1 MiB/,
  ],
  ["JSON nested 100,000 deep", (office) => office.writeFile(`${DESK}.json`, `{"deep":${"[".repeat(100_000)}`), CHECK, /\b64\b/],
  [
    "A text of 200 KiB, cut for the board",
    (office) => office.writeStatus(DESK, { doing: filler(200 * KIB) }),
    [BINARY, "status", "--json"],
    /"word [a-z ]{280,300}…"/,
  ],
];

export async function* measure(): AsyncIterable<Row> {
  for (const [what, make, command, words] of CASES) {
    using office = busyOffice(50);
    make(office);
    yield atMost(what, await timeRefusal(office, command, words), QUICK_MS, "ms");
  }

  using office = new Office();
  const status = JSON.stringify({ state: "working", updated: ago(0) });
  for (let index = 0; index <= MOST_DESKS; index++) writeFileSync(path.join(office.dir, `bot-${index}.json`), status);
  flush(office);
  const [time, cat] = [await timeRefusal(office, [BINARY, "status"], /limit of 50,?000/), await timeCat(office)];
  yield atMost("`status`, 50,001 desks", time / cat, 4, "× `cat`", `${amount(time, "ms")} against ${amount(cat, "ms")}`);
}

function timeRefusal(office: Office, command: string[], words: RegExp): Promise<number> {
  const [program = "", ...rest] = command;
  const { stdout, stderr } = spawnSync(program, rest, { env: office.environment, encoding: "utf8", maxBuffer: Infinity });
  if (!words.test(stdout + stderr)) throw new Error(`${command.join(" ")} did not say ${String(words)}:\n${stderr}`);
  return hyperfine(office, 5, command, { mayFail: true, warmUps: 0 });
}
