import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import { BOARD, expect, test } from "./dashboard";
import { furnish, news, VIEWS } from "./views";

/** Findings of any weight count, not only serious ones. */
async function expectNoFindings(page: Page, screen: string): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] }).analyze();
  const findings = violations.flatMap(({ id, impact, nodes }) => nodes.map((node) => `${id} (${impact ?? ""}): ${node.html}`));
  expect.soft(findings, screen).toEqual([]);
}

for (const colorScheme of ["light", "dark"] as const) {
  for (const width of [360, 1280]) {
    test.describe(`${colorScheme}, at ${width} px`, () => {
      test.use({ colorScheme, viewport: { width, height: 720 }, contextOptions: { reducedMotion: "reduce" } });

      test("axe finds nothing on any screen", async ({ dashboard, office, page, server }) => {
        test.slow();
        furnish(office);
        for (const { name, fragment } of VIEWS) {
          await dashboard.open(fragment);
          await dashboard.pollUntilShown(news(0));
          await expect(page.getByText(/^Fetching/)).toHaveCount(0);
          if (name === "one run") await page.getByRole("button", { name: "Escalate" }).last().click();
          if (name === "a desk's jobs") await page.getByRole("button", { name: "Retire" }).click();
          await expectNoFindings(page, name);
          // Axe is slow, so outages get each scheme and each width once.
          if ((colorScheme === "light") !== (width === 360)) continue;

          await page.route("**/api/**", (route) => route.abort());
          await dashboard.pollUntilShown("No contact since");
          await expectNoFindings(page, `${name}, without contact`);
          await page.unrouteAll();
        }

        await page.route(BOARD, (route) => route.abort());
        await page.reload();
        await expect(dashboard.outage).toBeVisible();
        await expectNoFindings(page, "the first response, without contact");
        await page.unrouteAll();

        await page.context().clearCookies();
        await dashboard.pollUntilShown("Password");
        await expectNoFindings(page, "the app's sign-in form");
        await page.reload();
        await page.getByLabel("Password").fill("a guess");
        await page.keyboard.press("Enter");
        await expect(page.getByRole("alert")).toBeVisible();
        await expectNoFindings(page, "the server's sign-in page");

        await server.signInBrowser(page.context());
        await page.route("**/assets/**", (route) => route.abort());
        await page.goto(server.url);
        await expectNoFindings(page, "the first response alone");
      });
    });
  }
}
