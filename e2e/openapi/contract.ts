// A client that holds each request and response against the OpenAPI document.

import { expect } from "@playwright/test";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

type Content = Record<string, { schema?: object }>;

interface Described {
  $ref?: string;
  headers?: Record<string, { required?: boolean; schema: object }>;
  content?: Content;
}

export interface Operation {
  operationId?: string;
  security: Record<string, unknown>[];
  parameters: { name: string; in: string; required: boolean; schema: object }[];
  requestBody?: { required: boolean; content: Content };
  responses: Record<string, Described>;
}

export interface Document extends Record<string, unknown> {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, object>; responses: Record<string, Described> };
}

export interface Call {
  path?: Record<string, string>;
  query?: Record<string, string | number>;
  headers?: Record<string, string>;
  /** Sent as the media type that the operation takes. */
  body?: unknown;
  /** The request breaks the document on purpose. */
  isWrong?: boolean;
}

/** The formats of Rust's integers, for which the schemas also give a minimum. */
const INTEGERS = { uint: true, uint8: true, uint16: true, uint32: true, uint64: true } as const;
/** Headers that carry the API's own meaning, and so may not go undocumented. */
const MEANINGFUL = ["etag", "lamplight-build", "lamplight-error", "location", "retry-after"];

export class Contract {
  private readonly ajv = new Ajv2020({ allErrors: true, allowUnionTypes: true, formats: INTEGERS, keywords: ["components"] });

  constructor(
    readonly document: Document,
    private readonly url: string,
    private readonly seen = new Set<string>(),
  ) {
    addFormats(this.ajv);
  }

  /** The same for another server. Its calls count as this one's. */
  at(url: string): Contract {
    return new Contract(this.document, url, this.seen);
  }

  /** Each operation, with a name such as `GET /api/desks/{id}`. */
  get operations(): [string, Operation][] {
    return Object.entries(this.document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]): [string, Operation] => [`${method.toUpperCase()} ${path}`, operation]),
    );
  }

  /** Each documented success that no call has had yet. */
  get unseen(): string[] {
    const all = this.operations.flatMap(([name, { responses }]) => Object.keys(responses).map((status) => `${name} ${status}`));
    return all.filter((response) => !response.endsWith("default") && !this.seen.has(response));
  }

  /** `outcome` is the status of a success, or the code of an error. */
  async call(name: string, outcome: number | string, call: Call = {}): Promise<{ headers: Headers; text: string }> {
    const operation = new Map(this.operations).get(name);
    if (!operation) throw new Error(`${name} is not documented.`);
    if (!call.isWrong) this.checkRequest(name, operation, call);
    const response = await this.send(name, operation, call);
    const { status, headers } = response;
    const text = await response.text();
    expect(headers.get("lamplight-error") ?? status, `${name}: ${text.slice(0, 200)}`).toBe(outcome);
    this.seen.add(`${name} ${status}`);

    const listed = operation.responses[status < 400 ? status : "default"];
    const described = listed?.$ref ? this.document.components.responses[listed.$ref.replace(/.*\//, "")] : listed;
    if (!described) throw new Error(`${name} does not document ${status}.`);
    const what = `${name} ${status}`;
    for (const [header, { required, schema }] of Object.entries(described.headers ?? {})) {
      if (required === true || headers.has(header)) this.check(`${what}, ${header}`, schema, headers.get(header));
    }
    const undocumented = MEANINGFUL.filter((header) => headers.has(header) && !described.headers?.[header]);
    expect.soft(undocumented, `${what}: undocumented headers`).toEqual([]);
    const type = headers.get("content-type") ?? "";
    if (described.content) {
      const content = described.content[type] ?? described.content["*/*"];
      expect.soft(content, `${what} as ${type}`).toBeDefined();
      if (content?.schema) this.check(what, content.schema, type.endsWith("json") ? JSON.parse(text) : text);
    } else {
      expect.soft(text, what).toBe("");
    }
    return { headers, text };
  }

  /** Throws if the schema is not valid, or refers to one that is missing. */
  compile(schema: object) {
    return this.ajv.compile({ ...schema, components: this.document.components });
  }

  private check(what: string, schema: object, value: unknown): void {
    const validate = this.compile(schema);
    validate(value);
    expect.soft(validate.errors ?? [], what).toEqual([]);
  }

  private checkRequest(name: string, { parameters, requestBody }: Operation, call: Call): void {
    for (const [place, given] of Object.entries({ path: call.path, query: call.query })) {
      const own = parameters.filter((parameter) => parameter.in === place);
      const properties = Object.fromEntries(own.map((parameter) => [parameter.name, parameter.schema]));
      const required = own.filter((parameter) => parameter.required).map((parameter) => parameter.name);
      this.check(`${name}, ${place}`, { type: "object", properties, required, additionalProperties: false }, given ?? {});
    }
    if (call.headers?.["if-none-match"]) {
      expect.soft(parameters, name).toContainEqual(expect.objectContaining({ in: "header", name: "if-none-match" }));
    }
    const [content] = Object.values(requestBody?.content ?? {});
    if (call.body === undefined) expect.soft(requestBody?.required ?? false, `${name} needs a body`).toBe(false);
    else this.check(`${name}, body`, content ? (content.schema ?? {}) : { not: {} }, call.body);
  }

  private send(name: string, { requestBody }: Operation, { path, query, headers, body }: Call): Promise<Response> {
    const [method, pattern = ""] = name.split(" ");
    const url = new URL(pattern.replace(/\{(\w+)\}/g, (_, part: string) => path?.[part] ?? "none"), this.url);
    for (const [key, value] of Object.entries(query ?? {})) url.searchParams.set(key, String(value));
    const [type = "text/plain"] = Object.keys(requestBody?.content ?? {});
    const encode = () => {
      if (typeof body === "string") return body;
      return type.endsWith("json") ? JSON.stringify(body) : new URLSearchParams(body as Record<string, string>);
    };
    return fetch(url, {
      method,
      redirect: "manual",
      headers: { origin: url.origin, ...(body === undefined ? {} : { "content-type": type }), ...headers },
      body: body === undefined ? undefined : encode(),
    });
  }
}
