// Years of receipts must cost no more than days of them.

import { BINARY } from "../../support/binary";
import { generateOffice } from "../../support/generated-office";
import { HOUR } from "../../support/office";
import { writeReceipt } from "../../support/receipts";
import { Server } from "../../support/server";
import { amount, atMost, type Row } from "../row";
import { median, sample } from "../sampling";
import { timeStart } from "../start";
import { hyperfine } from "../tools";

/** Listing eleven years of days takes a millisecond or two, which is much beside three. */
const ABOUT_THE_SAME_MS = 10;

export async function* measure(): AsyncIterable<Row> {
  const [few, many] = [await time(100), await time(100_000)];
  for (const what of ["`receipt check`", "Start", "A producer's cycles"] as const) {
    const note = `${amount(many[what], "ms")} against ${amount(few[what], "ms")}`;
    yield atMost(`${what}, 100,000 receipts less 100`, many[what] - few[what], ABOUT_THE_SAME_MS, "ms", note);
  }
}

async function time(receipts: number) {
  using office = generateOffice(50);
  office.writeFile("lamplight.toml", '[producers.triage]\nevery = "1h"\n');
  for (let hours = 0; hours < receipts; hours++) writeReceipt(office, "triage", hours * HOUR);
  const check = await hyperfine(office, 30, [BINARY, "receipt", "check", "triage", "--within", "3h", "--queued", "99"]);
  const start = await timeStart(office);
  await using server = await Server.serve(office);
  const headers = { cookie: await server.signIn() };
  const requests = await sample(15, async () => {
    const began = performance.now();
    const answer = await fetch(`${server.url}api/producers/triage`, { headers });
    if (!answer.ok) throw new Error(await answer.text());
    await answer.text();
    return performance.now() - began;
  });
  return { "`receipt check`": check, Start: start, "A producer's cycles": median(requests) };
}
