// Run documents, written straight into an office so that their times can lie in the past.

import { readFileSync } from "node:fs";
import path from "node:path";

import { ago, MINUTE, type Office } from "./office";

export interface Task {
  id: string;
  status: string;
  [other: string]: unknown;
}

export interface Run {
  run_id: string;
  tasks: Task[];
  [other: string]: unknown;
}

export function writeRun(office: Office, run: Run): void {
  office.writeFile(`runs/${run.run_id}.json`, JSON.stringify(run, null, 2));
}

export function runText(office: Office, id: string): string {
  return readFileSync(path.join(office.dir, "runs", `${id}.json`), "utf8");
}

export function readTask(office: Office, run: string, task: string): Task | undefined {
  return (JSON.parse(runText(office, run)) as Run).tasks.find(({ id }) => id === task);
}

/** A task whose owner went silent and whose lease has run out. */
export function abandonedTask(id: string, change: Partial<Task> = {}): Task {
  return {
    id,
    status: "in_progress",
    needs: [],
    owner: "embedder-a1@node7",
    fence: 4,
    owned_since: ago(38 * MINUTE),
    heartbeat_at: ago(28 * MINUTE),
    lease_expires: ago(18 * MINUTE),
    p95_seconds: 300,
    progress: { done: 0, total: 240 },
    ...change,
  };
}

/** A run that last moved 38 minutes ago. */
export function stalledRun(id: string, tasks: Task[]): Run {
  const last_transition = { at: ago(38 * MINUTE), what: "embed: pending -> in_progress", by: "embedder-a1@node7" };
  return { run_id: id, version: 31, started_at: ago(48 * MINUTE), last_transition, tasks };
}

/** A healthy run of `size` tasks, of which the first `done` are done and the rest are ready. */
export function generatedRun(id: string, size: number, done: number): Run {
  const tasks = Array.from({ length: size }, (_, index) => ({
    id: `task-${index}`,
    needs: index > 0 ? ["task-0"] : [],
    p95_seconds: 300,
    ...(index < done
      ? { status: "done", fence: 1, output: { uri: `s3://corpus/${id}/${index}/`, count: 240 } }
      : { status: "pending", fence: 0 }),
  }));
  const last_transition = { at: ago(0), what: `task-${done - 1}: in_progress -> done`, by: "worker@node1" };
  return { run_id: id, version: 2 * done + 1, started_at: ago(10 * MINUTE), updated_at: ago(0), last_transition, tasks };
}
