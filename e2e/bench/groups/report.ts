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
  }
}
