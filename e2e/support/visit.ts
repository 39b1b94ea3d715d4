import type { Browser, Page } from "@playwright/test";

import type { Server } from "./server";

/** Matches once the app has replaced the first response and has heard from the server. */
export const LIVE = '[data-contact="live"]';

/** A signed-in tab with an empty cache and nothing loaded. Closing it closes its context. */
export async function coldTab(browser: Browser, server: Server): Promise<Page> {
  const page = await browser.newPage();
  await server.signInBrowser(page.context());
  return page;
}

export async function visit(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await page.locator(LIVE).waitFor();
}
