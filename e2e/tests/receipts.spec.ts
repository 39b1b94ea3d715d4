import AxeBuilder from "@axe-core/playwright";

import { writeReceipt } from "../support/receipts";
import { expect, HOUR, test } from "./dashboard";

const MARKUP = "<img src=x onerror=alert(1)>";

test("a gap leads from the strip to its producer's cycles, and a receipt clears it", async ({ dashboard, office, page }) => {
  await page.setViewportSize({ width: 360, height: 800 });
  office.writeFile("lamplight.toml", '[producers.triage]\nevery = "1h"\n');
  writeReceipt(office, "triage", 3.5 * HOUR);
  writeReceipt(office, "triage", 2.5 * HOUR, { outcome: "failed", reason: "No disk" });
  writeReceipt(office, "triage", 1.5 * HOUR, { produced: 0, rejected: { [MARKUP]: 40 } });
  await dashboard.open();
  await dashboard.pollUntilShown("no receipt for the cycle");
  await dashboard.strip.getByRole("link").click();

  const cycles = page.locator(".cycles li");
  await expect(cycles).toHaveText([/work: 5 produced from 40 examined/, /failed: .*No disk/, /quiet: /, /gap: no receipt/]);
  await expect(cycles.first().locator(".produced")).toHaveAttribute("d", "M0 100h1v-12H0z");
  await expect(page.locator(".grounds li")).toHaveText([/already handled70/, `${MARKUP}40`]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    expect((await new AxeBuilder({ page }).analyze()).violations.map(({ id }) => id)).toEqual([]);
  }

  await office.run("receipt", "sign", "triage", "--examined", "2", "--produced", "2");
  await dashboard.pollUntilShown("Nothing needs you");
  await expect(cycles.last()).toContainText("work: 2 produced from 2 examined");
});

test("with no producer, the view shows the command that makes one", async ({ dashboard, page }) => {
  await dashboard.open("#/receipts");
  await expect(page.locator(".empty")).toContainText("lamplight receipt sign");
});
