import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

import { BINARY } from "../../support/binary";
import { deskId, generateOffice } from "../../support/generated-office";
import { timeSyncs } from "../disk";
import { amount, atMost, type Row } from "../row";
import { hyperfine } from "../tools";

const RUNS = 50;

export async function* measure(): AsyncIterable<Row> {
  for (const desks of [50, 10_000]) {
    using office = generateOffice(desks);
    const whole = await hyperfine(office, RUNS, [BINARY, "report", deskId(7), "--doing", "Timing a report"]);
    const sync = timeSyncs(office, JSON.stringify(office.readStatus(deskId(7))));
    const note = `${amount(whole, "ms")} less ${amount(sync, "ms")}`;
    yield atMost(`\`report\`, less the disk's sync, ${amount(desks, "desks")}`, whole - sync, 10, "ms", note);

    // A prompt, because a repeated tool event would skip the write.
    const event = path.join(office.root, "event.json");
    writeFileSync(event, JSON.stringify({ session_id: "s1", cwd: office.root, hook_event_name: "UserPromptSubmit" }));
    const hook = await hyperfine(office, RUNS, [BINARY, "hook", "claude", "--desk", deskId(7)], event);
    // A hook exits 0 even when it fails.
    const written = readFileSync(path.join(office.dir, `${deskId(7)}.json`), "utf8");
    if (!written.includes("hook_memory")) throw new Error("The hook did not report.");
    const hookNote = `${amount(hook, "ms")} less ${amount(sync, "ms")}`;
    yield atMost(`\`hook\`, less the disk's sync, ${amount(desks, "desks")}`, hook - sync, 10, "ms", hookNote);
  }
}
