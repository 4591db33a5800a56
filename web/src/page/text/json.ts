/** JSON for display, with every digit of every number as it was written. */

export class Digits {
  constructor(readonly text: string) {}

  toJSON(): unknown {
    return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(this.text);
  }
}

export type Exact = null | boolean | string | Digits | Exact[] | ExactObject;
export type ExactObject = { [key: string]: Exact };

/** Undefined if `json` is not JSON, as a call that is half written is not. */
export function parseExact(json: string): Exact | undefined {
  try {
    return JSON.parse(json, (_, value, context?: { source: string }) =>
      typeof value === "number" ? new Digits(context?.source ?? String(value)) : value,
    );
  } catch {
    return undefined;
  }
}

export function isObject(value: Exact | undefined): value is ExactObject {
  return value instanceof Object && !Array.isArray(value) && !(value instanceof Digits);
}

export function indented(json: string): string {
  return JSON.stringify(parseExact(json), null, 2) ?? json;
}

/** A string as it is, and anything else as JSON. */
export function plain(value: Exact | undefined): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
