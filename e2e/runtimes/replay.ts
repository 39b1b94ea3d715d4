import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";

import typescript from "typescript";

import type { Runtime } from "./agents/runtime";
import type { Host } from "./host";
import type { Player } from "./player";
import type { Program } from "./program";
import type { Sign } from "./signs";
import type { Order } from "./stand-in";
import { until } from "./until";

const STAND_IN = typescript.transpile(readFileSync(new URL("stand-in.ts", import.meta.url), "utf8"), {
  target: typescript.ScriptTarget.ES2023,
  module: typescript.ModuleKind.ESNext,
});

/** Has a stand-in send what the scenario says that the runtime sends. */
export class Replay implements Player {
  readonly lag = 200;
  private daemon?: number;

  constructor(
    private readonly host: Host,
    private readonly runtime: Runtime,
  ) {
    host.write(path.join(host.programs, "package.json"), JSON.stringify({ type: "module" }));
    host.write(path.join(host.programs, runtime.name), `#!${process.execPath}\n${STAND_IN}`, 0o755);
  }

  async sends(program: Program, signs: Sign[]): Promise<void> {
    const { host, runtime } = this;
    const { folder, mode } = program;
    const pid = await this.sender(program);
    for (const sign of signs) {
      if (sign.kind === "transcript") {
        appendFileSync(this.transcript(sign.session), `${JSON.stringify({ timestamp: new Date(), ...sign.line })}\n`);
      } else if (sign.kind === "process") {
        await this.order(pid, { ...sign, folder });
      } else {
        const session = sign.fields.session_id;
        await this.order(pid, {
          ...sign,
          fields: { ...sign.fields, ...(typeof session === "string" && { transcript_path: this.transcript(session) }) },
          folder,
          hooksIn: [path.join(host.home, runtime.hooksIn.home), path.join(folder, runtime.hooksIn.project)],
          environment: runtime.hookEnvironment(mode, pid, folder),
        });
      }
    }
  }

  exits(program: Program): Promise<void> {
    program.signal("SIGKILL");
    return program.exited();
  }

  // A stand-in has no model or keyboard, and sends only what it is told to.
  hasSentNothingElse = () => undefined;
  callsTheModel = () => Promise.resolve();
  press = () => Promise.resolve();
  type = () => Promise.resolve();

  private async sender(program: Program): Promise<number> {
    if (program.mode === "headless" || !this.runtime.daemon) return program.pid;
    if (!this.host.processes().some(({ pid }) => pid === this.daemon)) this.daemon = undefined;
    this.daemon ??= await this.order(program.pid, { kind: "daemon", arguments: this.runtime.daemon });
    return this.daemon ?? program.pid;
  }

  private transcript(session: string): string {
    const file = path.join(this.host.home, `${session}.jsonl`);
    appendFileSync(file, "");
    return file;
  }

  /** Gives the id of the process that the order started, if any. */
  private async order(standIn: number, order: Order): Promise<number | undefined> {
    const socketPath = path.join(this.host.temporary, `${standIn}.socket`);
    await until("the stand-in to listen", () => existsSync(socketPath));
    const sent = request({ socketPath, method: "POST", agent: false }).end(JSON.stringify(order));
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const { pid, error } = (await json(response)) as { pid?: number; error?: string };
    if (error) throw new Error(error);
    return pid;
  }
}
