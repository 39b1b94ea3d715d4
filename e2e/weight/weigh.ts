import type { Browser } from "@playwright/test";

import { BoardClient } from "../support/board-client";
import { deskId } from "../support/generated-office";
import type { Office } from "../support/office";
import type { Server } from "../support/server";
import { type Encoding, type Exchange, Tap } from "../support/tap";
import { coldTab, visit } from "../support/visit";

export interface VisitWeight {
  firstResponse: number;
  desksInFirstResponse: number;
  /** Every response until the page is live, the first and the board included. */
  wholeApp: number;
  assetsOfFirstVisit: string[];
  assetsOfSecondVisit: string[];
}

export async function weighVisits(browser: Browser, server: Server, encoding: Encoding): Promise<VisitWeight> {
  using tap = await Tap.open(server.url, encoding);
  await using page = await coldTab(browser, server);
  const firstResponse = page.waitForResponse(tap.url).then((response) => response.text());
  await visit(page, tap.url);
  await page.waitForLoadState("networkidle");
  const firstVisit = tap.take();
  const desksInFirstResponse = await page.evaluate(
    (html) => new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-desk]").length,
    await firstResponse,
  );

  await page.goto("about:blank");
  await visit(page, tap.url);
  return {
    firstResponse: totalBytes(firstVisit.slice(0, 1)),
    desksInFirstResponse,
    wholeApp: totalBytes(firstVisit),
    assetsOfFirstVisit: assetPaths(firstVisit),
    assetsOfSecondVisit: assetPaths(tap.take()),
  };
}

export async function weighIdlePoll(server: Server): Promise<number> {
  using tap = await Tap.open(server.url);
  const client = await BoardClient.signIn(server, tap.url);
  tap.take();
  if (await client.poll()) throw new Error("An idle poll was not answered with 304.");
  return totalBytes(tap.take());
}

/** What a poll costs, uncompressed, beyond the entry of the one desk that has reported. */
export async function weighDeltaOverhead(office: Office, server: Server): Promise<number> {
  using tap = await Tap.open(server.url);
  const client = await BoardClient.signIn(server, tap.url);
  const id = deskId(7);
  office.amendStatus(id, { doing: "Weighing one change" });
  const entry = (await client.pollUntilChanged()).desks.find((desk) => desk.id === id);
  if (!entry) throw new Error(`The answer to a change of ${id} leaves it out.`);
  return totalBytes(tap.take().slice(-1)) - Buffer.byteLength(JSON.stringify(entry));
}

function totalBytes(exchanges: Exchange[]): number {
  if (exchanges.length === 0) throw new Error("Nothing went through the tap.");
  const failed = exchanges.find(({ status }) => status !== 200 && status !== 304);
  if (failed) throw new Error(`${failed.path} gave ${failed.status}.`);
  return exchanges.reduce((total, { bytes }) => total + bytes, 0);
}

function assetPaths(exchanges: Exchange[]): string[] {
  return exchanges.map(({ path }) => path).filter((path) => path.startsWith("/assets/"));
}
