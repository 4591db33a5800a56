import type { Failure } from "./api";

/** A `Failure` as data: structured cloning would drop an error's name and line. */
export interface Fault {
  name: string;
  message: string;
  line?: number | undefined;
}

export function failure(name: Failure["name"], message: string, line?: number): Failure {
  return Object.assign(new Error(message), { name, line });
}

export function toFault(error: unknown): Fault {
  if (!(error instanceof Error)) return { name: "Error", message: String(error) };
  return { name: error.name, message: error.message, line: (error as Failure).line };
}

/** How V8, SpiderMonkey, Emscripten and onnxruntime each say that an allocation failed. */
const OUT_OF_MEMORY = /out of memory|allocat|bad_alloc|\bOOM\b|MemoryError/i;

/** Says in a user's words why `doing` failed. An error that is already ours stays as it is. */
export function explain(name: Failure["name"], doing: string, error: unknown): Failure {
  const fault = toFault(error);
  if (["LoadError", "SiteUpdated", "Declined"].includes(fault.name)) return error as Failure;
  const cause = fault.message.trim().split("\n").at(-1);
  return failure(
    name,
    OUT_OF_MEMORY.test(fault.message)
      ? `The browser ran out of memory while ${doing}. Close other tabs and try again, or use a device with more memory.`
      : `Something failed while ${doing} (${cause}). Try again, in an up-to-date browser.`,
  );
}
