import AxeBuilder from "@axe-core/playwright";

import { expect, test } from "./dashboard";

const TEXT = [
  "### Amounts",
  "Whole **cents**, as in [the guide](https://example.org/guide). <img src=x> ![chart](chart.png)",
  "| Column | Watch for |\n|---|---|\n| `amount` | a comma before the cents |",
  `\`\`\`\n${"unclosed ".repeat(12)}`,
].join("\n\n");

test.use({ desks: { ledger: {} } });

test("notes are Markdown, fit a phone, and follow the folder", async ({ dashboard, office, page }) => {
  await page.setViewportSize({ width: 360, height: 800 });
  await dashboard.open();
  await page.getByRole("link", { name: "Notes" }).click();
  await expect(page.locator(".empty")).toContainText("lamplight note decision");

  await office.run("note", "decision", TEXT, "--as", "ledger");
  await office.run("note", "decision", "Retry *three* times.", "--as", "dunning");
  await dashboard.pollUntilShown("Retry three times.");
  await expect(page.locator("article .name")).toHaveText(["dunning", "ledger"]);
  await expect(page.getByRole("heading", { level: 3 })).toHaveText("Amounts");
  await expect(page.locator(".notebook img")).toHaveCount(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    expect((await new AxeBuilder({ page }).analyze()).violations.map(({ id }) => id)).toEqual([]);
  }

  const link = page.getByRole("link", { name: "the guide" });
  await link.focus();
  await page.route("**/api/notes/html", (route) => route.abort());
  await dashboard.pollUntilShown("not up to date");
  await page.unroute("**/api/notes/html");
  await page.clock.runFor(10_000);
  await expect(page.locator(".notebook")).not.toContainText("not up to date");
  await expect(link).toBeFocused();
});

test("an older note is a link away", async ({ dashboard, office, page }) => {
  for (const day of "123456") office.writeFile(`notes/2027-03-0${day}-export.md`, `Finding ${day}`);
  await dashboard.open("#/notes");
  await page.getByRole("link", { name: "Export, 2027-03-01" }).click();
  await expect(page.locator("article")).toHaveText(["Finding 1"]);
  await page.getByRole("link", { name: "All notes" }).click();
  await expect(page.locator("article")).toHaveCount(5);
});
