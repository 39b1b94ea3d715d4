import { setTimeout as sleep } from "node:timers/promises";

import { expect } from "@playwright/test";

import type { Stage } from "./agent";
import { DESK } from "./host";

type Status = "running" | "waiting" | "quiet" | "overdue" | "done" | "failed" | "stopped" | "lost";

/** What is really so. A desk must need attention exactly when it is blocked or silent. */
export interface Truth {
  /** `resting` is idle or parked, and `unclear` is not counted as working. */
  desk: "working" | "resting" | "unclear" | "blocked" | "silent";
  /** Every job that the desk has had, in any order. */
  jobs: Status[];
  /** Words that the desk, its attention item or one of its jobs must have. */
  says?: RegExp;
}

export interface Job {
  status: Status;
  source: string;
  attended?: boolean;
  branch?: string;
  doing?: string;
  summary?: string;
  note?: string;
  waits?: { text: string }[];
}

interface Board {
  desks: { id: string; look: string; doing?: string; updated?: string }[];
  attention: { subject: string; text: string }[];
}

/** The project's desk, as `status --json` and `jobs --json` show it. */
export class Desk {
  constructor(private readonly stage: Stage) {}

  /** Waits until the desk agrees with the truth, and checks that it stays so. */
  async shows(truth: Truth): Promise<void> {
    await this.settles({ ...expectedOf(truth), jobs: truth.jobs.toSorted() }, async () => {
      const board = summaryOf(await this.board());
      const jobs = board.desks.length > 0 ? await this.jobs() : [];
      const texts = jobs.flatMap((job) => [job.summary, job.note, job.doing, job.waits?.map((wait) => wait.text)]);
      return { ...board, jobs: jobs.map((job) => job.status).sort(), words: [board.words, ...texts].join(" ") };
    });
  }

  /** The same for a later time, by which the host has sent nothing more. */
  async showsAt(time: number, truth: Omit<Truth, "jobs">): Promise<void> {
    await this.settles(expectedOf(truth), async () =>
      summaryOf(await this.board("--at", new Date(time).toISOString())),
    );
  }

  /** The open ones and then the ended, each newest first. */
  async jobs(): Promise<Job[]> {
    return JSON.parse(await this.stage.host.office.run("jobs", DESK, "--json")) as Job[];
  }

  /** The time of its last real news. */
  async updated(): Promise<number> {
    return Date.parse((await this.board()).desks[0]?.updated ?? "");
  }

  private async board(...flags: string[]): Promise<Board> {
    return JSON.parse(await this.stage.host.office.run("status", "--json", ...flags)) as Board;
  }

  private async settles(expected: object, look: () => Promise<object>): Promise<void> {
    // Long enough for a heartbeat.
    await expect.poll(look, { intervals: [100, 250, 500, 1_000], timeout: 60_000 }).toEqual(expected);
    await sleep(this.stage.player.lag);
    expect(await look()).toEqual(expected);
  }
}

const expectedOf = ({ desk, says = /^/ }: Omit<Truth, "jobs">) => ({
  desks: [DESK],
  desk,
  attention: desk === "blocked" || desk === "silent" ? [DESK] : [],
  words: expect.stringMatching(says),
});

const summaryOf = ({ desks, attention }: Board) => ({
  desks: desks.map((desk) => desk.id),
  desk: desks[0]?.look.replace(/^(idle|parked)$/, "resting"),
  attention: attention.map((item) => item.subject),
  words: [desks[0]?.doing, ...attention.map((item) => item.text)].join(" "),
});
