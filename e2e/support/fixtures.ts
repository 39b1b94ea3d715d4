import { test as base, type Page } from "@playwright/test";

import { Office, type Status } from "./office";
import { Server } from "./server";

export { expect } from "@playwright/test";
export { ago, DAY, HOUR, MINUTE, Office, type Status } from "./office";
export { PASSWORD, Server } from "./server";

interface Fixtures {
  /** Status files by id, in place before the server starts: `test.use({ desks: { … } })`. */
  desks: Record<string, Status>;
  office: Office;
  /** `lamplight serve` on `office`, running. Its log is attached to a test that fails. */
  server: Server;
  /** `page` with a signed-in cookie and nothing loaded yet: go to `server.url`. */
  signedInPage: Page;
}

export const test = base.extend<Fixtures>({
  desks: [{}, { option: true }],

  office: async ({ desks }, use) => {
    using office = new Office();
    for (const [id, status] of Object.entries(desks)) office.writeStatus(id, status);
    await use(office);
  },

  server: async ({ office }, use, testInfo) => {
    await using server = await Server.serve(office);
    await use(server);
    if (testInfo.status !== testInfo.expectedStatus) await testInfo.attach("server log", { body: server.stderr });
  },

  signedInPage: async ({ page, server }, use) => {
    await server.signInBrowser(page.context());
    await use(page);
  },
});
