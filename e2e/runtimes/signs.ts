// What a runtime lets its host see, described with only the fields that matter.

export type Fields = Record<string, unknown>;

/** A hook's payload or, for opencode, one call of a plugin. */
export interface Event {
  kind: "event";
  name: string;
  fields: Fields;
  /** The real runtime may leave it out, send it late or repeat it. The replay sends it once. */
  uncertain?: true;
}

export type Sign = Event | { kind: "transcript"; session: string; line: Fields } | { kind: "process"; command: string };

export const event = (name: string, fields: Fields): Event => ({ kind: "event", name, fields });

export const perhaps = (sign: Sign): Sign => (sign.kind === "event" ? { ...sign, uncertain: true } : sign);

/** A line that it adds to the file which its events name as `transcript_path`. */
export const transcript = (session: string, line: Fields): Sign => ({ kind: "transcript", session, line });

/** A command that it starts. */
export const child = (command: string): Sign => ({ kind: "process", command });

const MADE_UP = "made-up-";
let count = 0;

/** Stands for an id that the runtime chooses. The replay sends it as it is. */
export const madeUpId = (what: string): string => `${MADE_UP}${what}-${++count}`;

/** Compares descriptions with what was sent, and learns which real id each made-up one stands for. */
export class Matcher {
  private ids = new Map<string, string>();

  realId(madeUp: string): string | undefined {
    return this.ids.get(madeUp);
  }

  /** What was sent may have more fields. A described text that ends in `…` is only its beginning. */
  matches(described: unknown, sent: unknown): boolean {
    const ids = new Map(this.ids);
    const matches = compare(described, sent, ids);
    if (matches) this.ids = ids;
    return matches;
  }
}

function compare(described: unknown, sent: unknown, ids: Map<string, string>): boolean {
  if (typeof described === "string" && typeof sent === "string") {
    if (described.endsWith("…")) return sent.startsWith(described.slice(0, -1));
    if (!described.startsWith(MADE_UP)) return sent === described;
    if (!ids.has(described) && ![...ids.values()].includes(sent)) ids.set(described, sent);
    return ids.get(described) === sent;
  }
  if (!isObject(described) || !isObject(sent)) return described === sent;
  if (Array.isArray(described) && described.length !== sent.length) return false;
  return Object.entries(described).every(([name, value]) => compare(value, sent[name], ids));
}

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;
