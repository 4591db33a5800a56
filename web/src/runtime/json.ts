/** JSON in which integers past 2 ** 53 are `bigint`, where `JSON` itself would round them or throw. */

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

export function stringify(value: unknown): string {
  return JSON.stringify(value ?? null, (_, item) =>
    typeof item === "bigint" ? JSON.rawJSON(`${item}`) : item,
  );
}

export function parse(text: string): unknown {
  return JSON.parse(text, (_, item, context?: { source?: string }) => {
    const rounded = typeof item === "number" && !Number.isSafeInteger(item);
    return rounded && context?.source?.match(/^-?\d+$/) ? BigInt(context.source) : item;
  });
}
