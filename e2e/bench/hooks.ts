import { BINARY } from "../support/binary";

/** A command that ends the turn of the conversation `s1`, so that its next prompt is news. */
export function endTurn(runtime: string, desk: string): string[] {
  const event = JSON.stringify({ session_id: "s1", hook_event_name: "Stop" });
  return ["sh", "-c", 'echo "$1" | "$0" hook "$2" --desk "$3"', BINARY, event, runtime, desk];
}
