import { expect, test } from "./dashboard";

test.use({ desks: { ledger: { state: "blocked", block: "No key" } } });

test("a snoozed item stays in the strip, says so, and can be woken", async ({ dashboard, page }) => {
  await dashboard.open();
  const control = page.getByRole("combobox", { name: "Snooze alerts about ledger" });
  await control.selectOption("4 hours");
  await dashboard.pollUntilShown("snoozed for 4h", dashboard.strip);
  await expect(dashboard.strip).toContainText("No key");
  await expect(page).toHaveTitle("(1) Lamplight");
  await control.selectOption("Wake now");
  await dashboard.pollUntil(async () => !(await dashboard.strip.innerText()).includes("snoozed for"));
});

test("a snooze that fails says so", async ({ dashboard, page }) => {
  await dashboard.open();
  await page.route("**/snooze", (route) => route.abort());
  await page.getByRole("combobox").selectOption("1 hour");
  await expect(dashboard.strip.getByRole("alert")).toContainText("Not snoozed");
  await expect(page.getByRole("combobox")).toHaveValue("");
});
