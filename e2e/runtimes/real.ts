import { existsSync, readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

import type { Keys } from "./agents/runtime";
import type { Host } from "./host";
import type { Replies } from "./model/script";
import type { Player } from "./player";
import type { Program } from "./program";
import { type Event, type Fields, Matcher, type Sign } from "./signs";
import { until } from "./until";

/** In milliseconds. Terminals ignore keys just after a dialog appears, and take quick ones for a paste. */
const KEY_PAUSE = 1_000;

/** The folder of the real runtimes' programs. Refuses where they could reach a network. */
export function realPrograms(): string {
  const folder = process.env.LAMPLIGHT_RUNTIMES;
  const others = Object.keys(networkInterfaces()).filter((name) => name !== "lo");
  if (!folder || others.length > 0) {
    throw new Error(
      "The real runtimes run only in a network namespace with nothing but loopback: use scripts/test runtimes.",
    );
  }
  return folder;
}

/** Drives a real runtime, and checks that it sends what the scenario says and nothing else. */
export class Real implements Player {
  readonly lag = 1_000;
  private readonly matcher = new Matcher();
  private readonly uncertain: Event[] = [];
  /** How many of the recorded events have been accounted for. */
  private read = 0;

  constructor(private readonly host: Host) {}

  async sends(_: Program, signs: Sign[], order?: "in any order"): Promise<void> {
    const events = signs.filter((sign) => sign.kind === "event");
    this.uncertain.push(...events.filter((event) => event.uncertain));
    const awaited = events.filter((event) => !event.uncertain);
    while (awaited.length > 0) {
      const candidates = order ? awaited : awaited.slice(0, 1);
      const sent = await until(describe(candidates), () => jsonLines(this.host.recording)[this.read]);
      this.read++;
      const index = candidates.findIndex((event) => this.matches(event, sent));
      if (index >= 0) awaited.splice(index, 1);
      else this.tolerate(sent, describe(candidates));
    }
    for (const sign of signs) {
      if (sign.kind === "transcript") {
        const isWritten = () => this.transcript(sign.session).some((line) => this.matcher.matches(sign.line, line));
        await until(`${JSON.stringify(sign.line)} in the transcript`, isWritten);
      } else if (sign.kind === "process") {
        const isRunning = () => this.host.processes().some((it) => it.arguments.join(" ").includes(sign.command));
        await until(`${sign.command} to start`, isRunning);
      }
    }
  }

  hasSentNothingElse(): void {
    for (const sent of jsonLines(this.host.recording).slice(this.read)) this.tolerate(sent, "nothing");
  }

  async callsTheModel(replies: Replies): Promise<void> {
    await until("the runtime to call the model", () => replies.isAwaited);
  }

  async press(program: Program, { when, press }: Keys): Promise<void> {
    await until(`${String(when)} on the screen`, () => when.test(program.screen()));
    for (const key of press) {
      await sleep(KEY_PAUSE);
      program.sendKeys(key);
    }
  }

  async type(program: Program, line: string): Promise<void> {
    await sleep(KEY_PAUSE);
    // A runtime may have put an interrupted prompt back in its editor.
    program.sendKeys("C-u");
    program.sendKeys("-l", line);
    await this.press(program, { when: new RegExp(line), press: ["Enter"] });
  }

  exits(program: Program): Promise<void> {
    return program.exited();
  }

  private matches({ name, fields }: Event, sent: Fields): boolean {
    return this.matcher.matches({ hook_event_name: name, ...fields }, sent);
  }

  private tolerate(sent: Fields, expected: string): void {
    if (this.uncertain.some((event) => this.matches(event, sent))) return;
    throw new Error(`The runtime no longer does as described.\nExpected: ${expected}\nSent: ${JSON.stringify(sent)}`);
  }

  private transcript(session: string): Fields[] {
    const file = jsonLines(this.host.recording).find(
      (sent) => sent.session_id === this.matcher.realId(session),
    )?.transcript_path;
    return typeof file === "string" && existsSync(file) ? jsonLines(file) : [];
  }
}

const describe = (events: Event[]) =>
  events.map(({ name, fields }) => `${name} ${JSON.stringify(fields)}`).join(" or ");

/** Leaves out a last line that is still being written, and the empty one of a hook that was cut short. */
function jsonLines(file: string): Fields[] {
  const lines = readFileSync(file, "utf8").split("\n").slice(0, -1);
  return lines.filter(Boolean).map((line) => JSON.parse(line) as Fields);
}
