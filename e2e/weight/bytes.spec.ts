import { expect, test } from "@playwright/test";

import { generateOffice } from "../support/generated-office";
import { Server } from "../support/server";
import { BYTE_BUDGETS } from "./budgets";
import { weighDeltaOverhead, weighIdlePoll, weighVisits } from "./weigh";

for (const encoding of ["br", "gzip"] as const) {
  test(`a cold visit is within its budgets, and a second fetches no asset (${encoding})`, async ({ browser }) => {
    using office = generateOffice(50);
    await using server = await Server.serve(office);
    const weight = await weighVisits(browser, server, encoding);

    expect.soft(weight.desksInFirstResponse).toBe(50);
    expect.soft(weight.firstResponse).toBeLessThanOrEqual(BYTE_BUDGETS.firstResponse);
    expect.soft(weight.wholeApp, "for a release binary").toBeLessThanOrEqual(BYTE_BUDGETS.wholeApp[encoding]);
    expect.soft(weight.assetsOfFirstVisit.filter((path) => path.endsWith(".wasm"))).toHaveLength(1);
    expect.soft(weight.assetsOfSecondVisit).toEqual([]);
  });

  test(`the first response of a large office is cut to its budget (${encoding})`, async ({ browser }) => {
    using office = generateOffice(1_000);
    await using server = await Server.serve(office);
    const weight = await weighVisits(browser, server, encoding);

    expect(weight.firstResponse).toBeLessThanOrEqual(BYTE_BUDGETS.firstResponse);
  });
}

for (const desks of [50, 10_000]) {
  test(`an idle poll and one desk's change are within their budgets at ${desks} desks`, async () => {
    using office = generateOffice(desks);
    await using server = await Server.serve(office);

    expect.soft(await weighIdlePoll(server)).toBeLessThanOrEqual(BYTE_BUDGETS.idlePoll);
    expect.soft(await weighDeltaOverhead(office, server)).toBeLessThanOrEqual(BYTE_BUDGETS.deltaOverhead);
  });
}
