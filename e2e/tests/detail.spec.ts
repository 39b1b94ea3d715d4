import { ago, DAY, expect, HOUR, test } from "./dashboard";

const ledger = {
  name: "Ledger",
  state: "blocked",
  doing: `${"Matching payouts, ".repeat(30)}to the last`,
  block: "No export",
  next: "Refund report",
  updated: ago(HOUR),
  week: [{ at: ago(3 * DAY), did: "Closed February" }],
  branch: "bot/march",
};
test.use({ desks: { ledger, "50% #1 帳簿": { name: "Awkward", week: [{ at: ago(HOUR), did: "Found itself" }] } } });

test("the detail holds everything uncut and follows the desk's files", async ({ dashboard, office }) => {
  await dashboard.open("#/desk/ledger");
  const stamp = `${ledger.updated.slice(0, 19)}Z`;
  for (const words of ["to the last", "No export", "Refund report", "3d ago", "Closed February", "bot/march", stamp]) {
    await expect(dashboard.dialog).toContainText(words);
  }

  office.writeFile("bios/ledger.md", "Keeps the **books**.");
  await dashboard.pollUntilShown("Keeps the books.", dashboard.dialog);
  office.writeFile(`reports/ledger/${ago(0).slice(0, 10)}.md`, "# Today\nAll square. <img src=x>");
  await dashboard.pollUntilShown("All square.", dashboard.dialog);
  await expect(dashboard.dialog.getByRole("heading", { level: 4 })).toHaveText("Today");
  await expect(dashboard.dialog.locator("img")).toHaveCount(0);
  await expect(dashboard.desk("ledger")).toHaveCount(1);

  await office.run("retire", "ledger");
  await dashboard.pollUntilShown("no such desk", dashboard.dialog);
});

test("the keyboard opens a desk, and Escape hands focus back without adding history", async ({ dashboard, page }) => {
  await dashboard.open();
  const link = dashboard.desk("ledger").getByRole("link");
  await link.press("Enter");
  await expect(page.getByRole("dialog", { name: "Ledger" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Close" })).toBeFocused();

  await page.keyboard.press("Escape");
  await expect(page).not.toHaveURL(/#\/desk/);
  await expect(link).toBeFocused();
  await page.goForward();
  await expect(dashboard.dialog).toBeVisible();
  await page.goBack();
  await expect(dashboard.dialog).toBeHidden();
  await expect(link).toBeFocused();
});

test("an awkward id has a link that survives a reload, and closing it stays on the site", async ({
  dashboard,
  page,
}) => {
  await dashboard.open();
  await page.getByRole("link", { name: "Awkward" }).click();
  await page.reload();
  await expect(dashboard.dialog).toContainText("Found itself");
  await page.getByRole("button", { name: "Close" }).click();
  await expect(page).toHaveURL(/#\/list$/);
  await expect(dashboard.dialog).toBeHidden();
});

test("a detail that cannot be fetched says so and is tried again", async ({ dashboard, page }) => {
  await dashboard.open();
  await page.route("**/api/desks/*", (route) => route.abort());
  await dashboard.strip.getByRole("link").click();
  await expect(dashboard.dialog).toContainText("not up to date");
  await expect(dashboard.dialog).toContainText("No export");

  await page.unroute("**/api/desks/*");
  await page.clock.runFor(10_000);
  await expect(dashboard.dialog).toContainText("Closed February");
  await expect(dashboard.dialog).not.toContainText("not up to date");
});

test("lost contact is said inside an open detail too", async ({ dashboard, server }) => {
  await dashboard.open("#/desk/ledger");
  await server.stop();
  await dashboard.pollUntilShown("may be wrong", dashboard.dialog);
});

test("an open detail outlasts a lapsed session, and an office that empties and fills", async ({
  dashboard,
  office,
  page,
  server,
}) => {
  await dashboard.open("#/desk/ledger");
  await page.context().clearCookies();
  await dashboard.pollUntilShown("Password");
  await server.signInBrowser(page.context());
  await dashboard.pollUntilShown("Closed February");
  await expect(dashboard.dialog).toBeVisible();

  await office.run("retire", "ledger");
  office.removeFile("50% #1 帳簿.json");
  await dashboard.pollUntilShown("Nothing to judge yet");
  office.writeStatus("ledger", ledger);
  await dashboard.pollUntilShown("Closed February");
  await expect(dashboard.desks).toHaveCount(1);
});

test("a desk that opens straight after a change of view closes onto the new view", async ({ dashboard, page }) => {
  await dashboard.open("#/week");
  await page.evaluate(() => {
    location.hash = "#/list";
    location.hash = "#/desk/ledger";
  });
  await page.getByRole("button", { name: "Close" }).click();
  await expect(page).toHaveURL(/#\/list$/);
});
