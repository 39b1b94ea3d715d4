// Holds what was observed against what each field's trace says should become of it.

import type { Observed } from "./observe";
import type { Sample, Trace } from "./sample";
import { fieldsOf, FILES, type Schemas, valuesIn } from "./schema";

export interface Followed {
  trace: Trace;
  /** For each route, the paths in its answer. */
  api: Map<string, string[]>;
  page: string[];
  fault?: string;
}

/** Faults of the traces themselves: each field has exactly one, whose marker is in it and is its own. */
export function coverageFaults(schemas: Schemas, { traces, documents }: Sample): string[] {
  const untraced = FILES.flatMap((file) =>
    fieldsOf(schemas[file])
      .filter((field) => !traces.some((trace) => trace.file === file && trace.field === field))
      .map((field) => `${file} ${field} is not traced; give it a marker in e2e/manifest/markers.ts`),
  );
  const unsound = traces.flatMap((trace) => {
    const { file, field, marker } = trace;
    const others = traces.filter((other) => other !== trace);
    if (!fieldsOf(schemas[file]).includes(field)) return `${file} ${field} is traced, but is not in the schema`;
    if (!valuesIn(documents[file], field).includes(marker)) return `${file} ${field} does not hold its marker`;
    if (others.some((other) => other.file === file && other.field === field)) return `${file} ${field} is traced twice`;
    const isShared = typeof marker !== "boolean" && others.some((other) => other.marker === marker);
    return isShared ? `${file} ${field} shares its marker` : [];
  });
  return [...untraced, ...unsound];
}

export function follow(trace: Trace, seen: Observed): Followed {
  const { api: sought = String(trace.marker), page: words = [String(trace.marker)], stops } = trace;
  const values = seen.values.filter(({ path, value }) =>
    typeof sought === "string" ? mentions(value, sought) : path === sought.at && value === String(sought.is),
  );
  const api = new Map<string, string[]>();
  for (const { route, path } of values) api.set(route, sorted([...(api.get(route) ?? []), general(path)]));
  const shows = (text: string) => words.every((word) => mentions(text, word));
  const page = sorted(seen.parts.filter(({ text }) => shows(text)).map(({ place }) => place));

  let fault;
  if (stops?.in === "file" && api.size > 0) fault = `should stop in the file, but is in ${[...api.keys()].join(", ")}`;
  else if (stops && (page.length > 0 || shows(seen.markup))) fault = `should stop in the ${stops.in}, but is on the page`;
  else if (stops?.in !== "file" && api.size === 0) fault = "is dropped between the file and the API";
  else if (!stops && page.length === 0) fault = "is dropped between the API and the page";
  return { trace, api, page, fault: fault && `${trace.file} ${trace.field} ${fault}` };
}

export function faultsOf(followed: Followed[]): string[] {
  return followed.flatMap(({ fault }) => fault ?? []);
}

/** As whole words, so that a number is not found inside a hash, nor `6h` inside `16h`. */
function mentions(text: string, words: string): boolean {
  const literal = words.replace(/[^\w ]/g, "\\$&").replaceAll(" ", "\\s+");
  return new RegExp(`(?<![a-z0-9])${literal}(?![a-z0-9])`, "i").test(text);
}

/** A path without the sample's ids and marked keys. */
function general(path: string): string {
  return path.replace(/\[.*?\]/g, "[]").replace(/\.mk-[\w-]+/g, ".*");
}

function sorted(texts: string[]): string[] {
  return [...new Set(texts)].sort();
}
