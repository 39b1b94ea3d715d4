import type { Keys } from "./agents/runtime";
import type { Replies } from "./model/script";
import type { Program } from "./program";
import type { Sign } from "./signs";

/** Plays a runtime's part in a scenario: the real one is watched, and a stand-in is told what to send. */
export interface Player {
  /** In milliseconds: how long a hook may still be at work after `sends` has resolved. */
  readonly lag: number;
  sends(program: Program, signs: Sign[], order?: "in any order"): Promise<void>;
  /** Rejects if it has sent anything that no step described. */
  hasSentNothingElse(): void;
  callsTheModel(replies: Replies): Promise<void>;
  press(program: Program, keys: Keys): Promise<void>;
  type(program: Program, line: string): Promise<void>;
  exits(program: Program): Promise<void>;
}
