import type { ToolCall } from "../model/script";
import type { Fields, Sign } from "../signs";

export type Mode = "headless" | "terminal";

/** One agent runtime: how to run it against the scripted model, and what it then sends. */
export interface Runtime {
  /** Its program, and its name in `lamplight hook`. */
  name: "claude" | "codex" | "gemini" | "opencode";
  environment(setting: Setting): Record<string, string>;
  /** By their paths in the home folder. They allow the build, ask about the deploy, and record every event. */
  files(setting: Setting): Record<string, string | Fields>;
  arguments(mode: Mode, prompt: string): string[];
  /** The arguments of the daemon that runs the turns of its terminals, if it has one. */
  daemon?: string[];
  /** Where it looks for hooks or plugins. */
  hooksIn: { home: string; project: string };
  /** What it adds to a hook's environment. */
  hookEnvironment(mode: Mode, pid: number, folder: string): Record<string, string>;
  /** What a person does in its terminal. `trust` is needed once, for new hooks. */
  terminal: { trust?: Keys; approve: Keys; deny: Keys; escape: Keys; clear?: string };
  /** The model's calls of its tools. */
  tools: { shell(command: string, needsPermission: boolean): ToolCall; subagent(prompt: string): ToolCall };
  /** Whether a subagent works beside its parent, or inside the parent's tool call. */
  subagents: "beside" | "inside";
  /** An HTTP status from the model at which it gives up. */
  fatalStatus(mode: Mode): number;
  /** Whether the model has another word after a headless run was refused a tool. */
  goesOnAfterRefusal: boolean;
  sends(speaker: Speaker): Signs;
}

export interface Setting {
  mode: Mode;
  modelUrl: string;
  /** The folders that it is to trust. */
  projects: string[];
  /** The file to which every event is to be added, as a line of JSON. */
  recording: string;
}

/** Keys by tmux's names, to press once the screen shows something. */
export interface Keys {
  when: RegExp;
  press: string[];
}

/** A conversation or one of its subagents, during one turn. */
export interface Speaker {
  mode: Mode;
  session: string;
  turn: string;
  prompt: string;
  subagent?: string;
}

export interface Call extends ToolCall {
  id: string;
  /** The id of its request for permission, where that has one of its own. */
  request: string;
  command?: string;
}

/** What still runs when a turn ends. */
export interface Background {
  id: string;
  type: "subagent" | "shell";
}

/** What a runtime sends when each thing happens, in order. An empty list means that it says nothing. */
export interface Signs {
  opened(): Sign[];
  prompted(): Sign[];
  called(call: Call): Sign[];
  asked(call: Call): Sign[];
  approved(call: Call): Sign[];
  denied(call: Call): Sign[];
  /** A headless run has nobody to ask. */
  refused(call: Call): Sign[];
  finished(call: Call): Sign[];
  /** Every tool that the model called in one answer has ended. */
  movedOn?(): Sign[];
  /** A person pressed Esc during a model call. */
  escaped(): Sign[];
  apiFailed(status: number): Sign[];
  /** A subagent began, in no fixed order. */
  delegated(call: Call, subagent: Speaker): Sign[];
  returned(call: Call, subagent: Speaker): Sign[];
  ended(background: Background[]): Sign[];
  /** A headless run exited by itself. */
  exited(): Sign[];
  /** A headless run got SIGTERM. */
  terminated(): Sign[];
  /** Its terminal was closed. */
  hungUp(): Sign[];
  /** The conversation was cleared, and `next` takes its place. */
  cleared?(next: string): Sign[];
}

/** The model's last word in a turn. */
export const REPLY = "The ledger balances.";

/** Settings that add each of these events to the recording, in the form that three runtimes share. */
export function recordingHooks(recording: string, events: string[]): Fields {
  const hooks = [{ type: "command", command: `printf '%s\\n' "$(cat)" >> '${recording}'` }];
  return Object.fromEntries(events.map((name) => [name, [{ hooks }]]));
}
