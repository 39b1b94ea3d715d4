import type { Conversation, Launch } from "../agent";
import type { Mode, Runtime } from "../agents/runtime";
import type { Desk, Truth } from "../desk";
import type { Host } from "../host";

export interface Scenario {
  name: string;
  modes: Mode[];
  /** The runtimes in which this can happen, if not in all. */
  only?: Runtime["name"][];
  /** Flags for `hook install`. */
  install?: string[];
  play(scene: Scene): Promise<void>;
}

export interface Scene {
  runtime: Runtime;
  mode: Mode;
  host: Host;
  desk: Desk;
  /** Starts a conversation, in the scenario's mode unless it is given another. */
  start: (launch?: Partial<Launch>) => Promise<Conversation>;
}

export const HEADLESS: Mode[] = ["headless"];
export const TERMINAL: Mode[] = ["terminal"];
export const BOTH: Mode[] = ["headless", "terminal"];

// The truth about a desk that has had one turn.
export const RUNNING: Truth = { desk: "working", jobs: ["running"] };
export const WAITING: Truth = { desk: "blocked", jobs: ["waiting"], says: /Needs permission|Has a question/ };
export const DONE: Truth = { desk: "resting", jobs: ["done"] };
export const STOPPED: Truth = { desk: "resting", jobs: ["stopped"] };
export const FAILED: Truth = { desk: "blocked", jobs: ["failed"] };
export const LOST: Truth = { desk: "blocked", jobs: ["lost"], says: /lost/ };

export const fromNow = (milliseconds: number): number => Date.now() + milliseconds;
