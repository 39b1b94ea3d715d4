import { ago, DAY, expect, HOUR, test } from "./studio";

for (const [desks, viewport, colorScheme] of [
  [3, { width: 1280, height: 800 }, "light"],
  [12, { width: 390, height: 1100 }, "dark"],
  [50, { width: 1280, height: 800 }, "dark"],
] as const) {
  test(`dusk is darker than morning but never a cave, with ${desks} desks all gone dark`, async ({ dashboard, office, page, studio }) => {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const everyone = async (age: number, tier: string) => {
      for (let desk = 0; desk < desks; desk++) office.writeStatus(`bot-${desk}`, { room: `Room ${desk % 3}`, updated: ago(age) });
      await dashboard.pollUntil(async () => (await page.locator(`[data-tier=${tier}]`).count()) === desks);
    };
    await dashboard.open("#/office");
    await everyone(0, "fresh");
    const fresh = await studio.brightness();
    await everyone(3 * DAY, "cold");
    const cold = await studio.brightness();
    expect(cold).toBeGreaterThanOrEqual(143);
    expect(cold).toBeLessThanOrEqual(fresh - 40);
  });
}

test.describe("with two desks", () => {
  test.use({ desks: { ledger: { name: "Ledger" }, scout: { name: "Scout" } } });

  test("each tier has its light, and the legend names who dims it", async ({ dashboard, office, studio }) => {
    await studio.open();
    await expect(studio.legend).toContainText("Late morning");
    let brighter = await studio.brightness();
    for (const [age, light, why] of [
      [5 * HOUR, "Afternoon", "Scout is aging"],
      [30 * HOUR, "Low sun", "Scout is stale"],
      [3 * DAY, "Dusk", "Scout is cold"],
    ] as const) {
      office.amendStatus("scout", { updated: ago(age) });
      await dashboard.pollUntilShown(why, studio.legend);
      await expect(studio.legend).toContainText(light);
      const now = await studio.brightness();
      expect(now).toBeLessThan(brighter - 5);
      brighter = now;
    }
  });

  test("the first light lands at once, a later one eases, and reduced motion skips that", async ({ dashboard, office, page, studio }) => {
    await page.setViewportSize({ width: 360, height: 600 });
    await page.emulateMedia({ reducedMotion: "no-preference" });
    await studio.open();
    await dashboard.pauseClock();
    const framesTo = async (age: number, light: string) => {
      const before = await studio.gl();
      office.amendStatus("scout", { updated: ago(age) });
      await dashboard.pollUntilShown(light, studio.legend);
      return (await studio.settled()).frames - before.frames;
    };
    expect((await studio.gl()).frames).toBe(1);
    expect(await framesTo(3 * DAY, "Dusk")).toBeGreaterThan(50);
    await page.emulateMedia({ reducedMotion: "reduce" });
    expect(await framesTo(0, "Late morning")).toBe(1);
  });

  test("without contact the office stops looking live", async ({ dashboard, server, studio }) => {
    await studio.open();
    const live = await studio.brightness();
    await server.stop();
    await dashboard.pollUntilShown("no contact", studio.legend);
    expect(await studio.brightness()).toBeLessThan(live - 15);
  });
});
