import path from "node:path";
import { fileURLToPath } from "node:url";

export const BINARY = path.resolve(
  process.env.LAMPLIGHT_BIN ?? fileURLToPath(new URL("../../target/debug/lamplight", import.meta.url)),
);

export const RUNCTL = path.join(path.dirname(BINARY), "runctl");

/** This process's environment, less the settings that would point the binary at a real office. */
export function cleanEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("LAMPLIGHT_")));
}
