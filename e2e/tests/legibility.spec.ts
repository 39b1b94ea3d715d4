import { AxeBuilder } from "@axe-core/playwright";

import { ago, DAY, expect, HOUR, test } from "./dashboard";

const MARKUP = `<img src=x onerror="document.title='run'"><b>bold</b>`;

test.describe("markup from a bot", () => {
  const fields = ["name", "room", "role", "doing", "block", "next", MARKUP].map((field) => [field, MARKUP] as const);
  test.use({ desks: { rogue: { ...Object.fromEntries(fields), state: "blocked" }, flip: { name: "safe\u202egnp" } } });

  test("stays text in the list, the strip and the detail", async ({ dashboard, office, page }) => {
    office.writeFile("bios/rogue.md", `About me: ${MARKUP}`);
    await dashboard.open("#/desk/rogue");
    await dashboard.pollUntilShown(`About me: ${MARKUP}`, dashboard.dialog);
    await expect(dashboard.desk("rogue")).toContainText(MARKUP);
    await expect(dashboard.strip).toContainText(MARKUP);
    await expect(page.locator("img, b")).toHaveCount(0);
    await expect(dashboard.desk("flip")).toContainText("safe\\u202egnp");
  });
});

test.describe("on a 360 px phone", () => {
  test.use({
    viewport: { width: 360, height: 740 },
    desks: {
      long: { name: "W".repeat(60), room: "R".repeat(60), role: "r".repeat(80), doing: "x".repeat(400) },
      cjk: { name: "請求書の照合と月次決算を担当する自動化係".repeat(3), state: "blocked", block: "承認待ち" },
      rtl: { name: "مراقب الفواتير والمدفوعات الشهرية في المكتب الرئيسي", updated: ago(3 * DAY) },
    },
  });

  test("long names are whole and leave state and age in view", async ({ dashboard, page }) => {
    await dashboard.open();
    await expect(dashboard.desks).toHaveCount(3);
    for (const desk of await dashboard.desks.all()) {
      await desk.scrollIntoViewIfNeeded();
      for (const part of [".name", ".look", ".age"]) await expect(desk.locator(part)).toBeInViewport({ ratio: 0.99 });
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);

    await dashboard.desk("long").click();
    await expect(dashboard.dialog).toContainText("x".repeat(400));
    expect(await dashboard.dialog.evaluate((dialog) => dialog.scrollWidth - dialog.clientWidth)).toBe(0);
  });
});

for (const colorScheme of ["light", "dark"] as const) {
  test.describe(`in the ${colorScheme} scheme`, () => {
    test.use({
      colorScheme,
      reducedMotion: "reduce",
      desks: {
        ledger: { role: "Books", doing: "Matching", week: [{ at: ago(HOUR), did: "Closed February" }] },
        dunning: { state: "blocked", block: "No export" },
        scout: { doing: "Reading", updated: ago(3 * DAY) },
        aide: { state: "idle", updated: ago(6 * HOUR) },
        attic: { state: "parked" },
        odd: { state: "musing" },
      },
    });

    test("axe finds nothing on any screen", async ({ dashboard, page, server }) => {
      const expectNoViolations = async () => {
        const { violations } = await new AxeBuilder({ page }).analyze();
        expect(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))).toEqual([]);
      };
      await dashboard.open();
      await expectNoViolations();

      await dashboard.desk("ledger").click();
      await expect(dashboard.dialog).toContainText("Closed February");
      await expectNoViolations();
      await page.keyboard.press("Escape");

      await server.stop();
      await dashboard.pollUntilShown("No contact since");
      await expectNoViolations();

      await server.start();
      await page.context().clearCookies();
      await dashboard.pollUntilShown("Password");
      await expectNoViolations();
      await page.reload();
      await expectNoViolations();
    });
  });
}
