import type { Locator, Page } from "@playwright/test";

import { expect, test as base } from "../support/fixtures";

export { ago, DAY, expect, HOUR, MINUTE, PASSWORD } from "../support/fixtures";

export const BOARD = /\/api\/board/;

/** The page as a reader meets it. Its clock is Playwright's, so no test waits for a poll. */
export class Dashboard {
  readonly headline: Locator;
  readonly strip: Locator;
  readonly outage: Locator;
  readonly dialog: Locator;
  readonly desks: Locator;

  constructor(
    readonly page: Page,
    private readonly url: string,
  ) {
    this.headline = page.getByRole("heading", { level: 1 });
    this.strip = page.getByRole("region", { name: "Needs you" });
    this.outage = page.locator(".outage").first();
    this.dialog = page.getByRole("dialog");
    this.desks = page.locator("[data-desk]");
  }

  desk(id: string): Locator {
    return this.page.locator(`[data-desk="${id}"]`);
  }

  /** The rows under one heading of the open desk's sheet. */
  rows(heading: string): Locator {
    const section = this.dialog.locator("section").filter({ has: this.page.getByRole("heading", { name: heading, exact: true }) });
    return section.getByRole("listitem");
  }

  async open(fragment = "#/list"): Promise<void> {
    await this.page.goto(this.url + fragment);
    await this.expectContact("live");
  }

  /** Opens a desk's sheet in front of the list. */
  async openSheet(id: string): Promise<void> {
    await this.open();
    await this.open(`#/desk/${id}`);
  }

  async expectContact(contact: "live" | "lost"): Promise<void> {
    await expect(this.page.locator("[data-contact]")).toHaveAttribute("data-contact", contact);
  }

  /** Stops the page's timers, so that only the test moves them. */
  async pauseClock(): Promise<void> {
    await this.page.clock.pauseAt((await this.page.evaluate(() => Date.now())) + 5_000);
  }

  /** Makes the page poll, as it does when the network returns. */
  async poll(): Promise<void> {
    await this.page.evaluate(() => window.dispatchEvent(new Event("online")));
  }

  /** Polls until `check` passes, since the server sees a file a moment after it is written. */
  async pollUntil(check: () => Promise<boolean>): Promise<void> {
    await expect.poll(async () => (await check()) || this.poll()).toBe(true);
  }

  async pollUntilShown(words: string, within = this.page.locator("body")): Promise<void> {
    await this.pollUntil(async () => ((await within.textContent()) ?? "").includes(words));
  }

  async setHidden(hidden: boolean): Promise<void> {
    await this.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, hidden);
  }

  /** Gives a function that lists where the document has changed: desks by id, the rest by tag. */
  async watchMutations(): Promise<() => Promise<string[]>> {
    const places = await this.page.evaluateHandle(() => {
      const places = new Set<string>();
      new MutationObserver((records) => {
        for (const { target } of records) {
          const element = target instanceof Element ? target : target.parentElement;
          places.add(element?.closest("[data-desk]")?.getAttribute("data-desk") ?? `<${element?.localName ?? ""}>`);
        }
      }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
      return places;
    });
    return () => places.evaluate((set) => [...set]);
  }

  deskIds(): Promise<(string | null)[]> {
    return this.desks.evaluateAll((desks) => desks.map((desk) => desk.getAttribute("data-desk")));
  }
}

/** Every test also fails on a panic, a script error or a breach of the content security policy. */
export const test = base.extend<{ dashboard: Dashboard }>({
  dashboard: async ({ signedInPage: page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    await page.clock.install();
    await use(new Dashboard(page, server.url));
    expect(faults).toEqual([]);
  },
});
