// The fields of the files that people and bots write, as the binary itself lists them.

import type { Office } from "../support/office";

export const FILES = ["status", "jobs", "config", "run", "receipt"] as const;
export type File = (typeof FILES)[number];

export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  type?: string | string[];
}

export type Schemas = Record<File, Schema>;

export async function readSchemas(office: Office): Promise<Schemas> {
  const read = async (file: File) => [file, JSON.parse(await office.run("schema", file)) as Schema];
  return Object.fromEntries(await Promise.all(FILES.map(read))) as Schemas;
}

/** Every place for a value, in the schema's order. `[]` is a list's item, `*` a map's value and `<key>` its key. */
export function fieldsOf(root: Schema): string[] {
  const walk = (schema: Schema, path: string): string[] => {
    const inside = (name: string) => (path ? `${path}.${name}` : name);
    const { $ref, properties = {}, additionalProperties: values, items } = schema;
    const variants = [schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => list ?? []);
    if ($ref) {
      const target = root.$defs?.[$ref.replace("#/$defs/", "")];
      if (!target) throw new Error(`The schema refers to ${$ref}, which it does not define.`);
      variants.push(target);
    }
    const nested = [
      ...variants.filter(({ type }) => type !== "null").flatMap((variant) => walk(variant, path)),
      ...Object.entries(properties).flatMap(([name, property]) => walk(property, inside(name))),
      ...(typeof values === "object" ? [inside("<key>"), ...walk(values, inside("*"))] : []),
      ...(items ? walk(items, `${path}[]`) : []),
    ];
    return nested.length > 0 ? nested : [path];
  };
  return [...new Set(walk(root, ""))];
}

/** What these documents hold in a field that `fieldsOf` named. */
export function valuesIn(documents: unknown[], field: string): unknown[] {
  const step = (value: unknown, name: string): unknown[] => {
    if (typeof value !== "object" || value === null) return [];
    if (name === "<key>") return Object.keys(value);
    return name === "*" ? Object.values(value) : [(value as Record<string, unknown>)[name]];
  };
  const names = field.replaceAll("[]", ".*").split(".");
  return names.reduce((values, name) => values.flatMap((value) => step(value, name)), documents);
}
