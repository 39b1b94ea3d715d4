import { expect } from "@playwright/test";

import { ago } from "./office";
import type { Server } from "./server";

/** A job as `POST api/desks/<id>/jobs` takes it. */
export interface Job {
  id: string;
  began?: string;
  [other: string]: unknown;
}

let sequence = 0;

/** Reports a wrapped command that began now and is alive, unless `job` says otherwise. */
export async function reportJob(server: Server, token: string, desk: string, job: Job, output?: { text: string; cause?: string }) {
  const [now, began] = [ago(0), job.began ?? ago(0)];
  const whole = { sequence: ++sequence, source: "wrap", began, news: began, seen: now, lost_after: "1h", ...job };
  const answer = await fetch(`${server.url}api/desks/${desk}/jobs`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ job: whole, sent: now, output }),
  });
  expect(answer.status, await answer.text()).toBe(200);
}

/** The fields of a job that began so many milliseconds ago, and took `length` of them. */
export function ended(began: number, length: number, outcome: string, ending: object = {}) {
  const at = ago(began - length);
  return { began: ago(began), news: at, seen: at, ending: { at, outcome, ...ending } };
}

/** The fields of an attended turn. */
export function turn(id: string, branch: string) {
  return { id, source: "claude", conversation: { id, branch, attended: true } };
}
