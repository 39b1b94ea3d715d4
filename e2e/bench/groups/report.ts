import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

import { BINARY, RUNCTL } from "../../support/binary";
import { deskId } from "../../support/generated-office";
import type { Office } from "../../support/office";
import { generatedRun, runText, writeRun } from "../../support/runs";
import { timeSyncs } from "../disk";
import { endTurn } from "../hooks";
import { busyOffice } from "../offices";
import { amount, atMost, type Row } from "../row";
import { hyperfine } from "../tools";

export const heading = "The server and the commands";

const RUNS = 50;
const TASKS = 500;

export async function* measure(): AsyncIterable<Row> {
  for (const desks of [50, 10_000]) {
    using office = busyOffice(desks);
    const whole = await hyperfine(office, RUNS, [BINARY, "report", deskId(7), "--doing", "Timing a report"]);
    const sync = timeSyncs(office, JSON.stringify(office.readStatus(deskId(7))));
    const note = `${amount(whole, "ms")} less ${amount(sync, "ms")}`;
    yield atMost(`\`report\`, less the disk's sync, ${amount(desks, "desks")}`, whole - sync, 10, "ms", note);

    // A prompt with no witness to leave it to, so that the hook itself writes the report.
    const event = path.join(office.root, "event.json");
    writeFileSync(event, JSON.stringify({ session_id: "s1", cwd: office.root, hook_event_name: "UserPromptSubmit" }));
    const hook = await hyperfine(office, RUNS, [BINARY, "hook", "claude", "--desk", deskId(7)], { input: event, prepare: endTurn("claude", deskId(7)) });
    // A hook exits 0 even when it fails.
    const written = readFileSync(path.join(office.dir, "jobs", `${deskId(7)}.json`), "utf8");
    if (!written.includes('"claude"')) throw new Error("The hook did not report.");
    const hookNote = `${amount(hook, "ms")} less ${amount(sync, "ms")}`;
    yield atMost(`\`hook\`, less the disk's sync, ${amount(desks, "desks")}`, hook - sync, 10, "ms", hookNote);

    const heartbeat = await timeHeartbeat(office, TASKS);
    const what = `\`heartbeat\` among ${TASKS} tasks, less the disk's sync, ${amount(desks, "desks")}`;
    const heartbeatNote = `${amount(heartbeat.whole, "ms")} less ${amount(heartbeat.sync, "ms")}`;
    yield atMost(what, heartbeat.whole - heartbeat.sync, 10, "ms", heartbeatNote);
  }
}

async function timeHeartbeat(office: Office, tasks: number) {
  writeRun(office, generatedRun("timed", tasks, tasks / 2));
  const held = `task-${tasks - 1}`;
  await office.runctl("claim", "timed", held);
  const whole = await hyperfine(office, RUNS, [RUNCTL, "heartbeat", "timed", held, "--fence", "1"]);
  return { whole, sync: timeSyncs(office, runText(office, "timed")) };
}
