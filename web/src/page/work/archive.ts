/** The exported file: conversations and edited apps as JSON. */

import * as v from "valibot";
import type { Conversation } from "./database";
import { memory, summary, turn, VERSION } from "./format";

export interface Archive {
  conversations: Conversation[];
  edits: { app: string; source: string }[];
}

/** Browsers hold no string much longer. */
const MAX_BYTES = 500_000_000;

const path = v.pipe(
  v.string(),
  v.maxLength(1_024),
  v.check(
    (path) => path.split("/").every((name) => !["", ".", ".."].includes(name) && !name.includes("\0")),
    "A file's path leads outside its folder",
  ),
);

const bytes = v.pipe(
  v.string(),
  v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return Uint8Array.fromBase64(dataset.value);
    } catch {
      addIssue({ message: "A file's contents are not Base64" });
      return NEVER;
    }
  }),
);

const header = v.object({ format: v.literal("tabcall"), version: v.number() });

const contents = v.object({
  conversations: v.array(
    v.object({
      summary,
      memory,
      turns: v.array(turn),
      files: v.pipe(
        v.array(v.tuple([path, v.nullable(bytes)])),
        v.transform((entries) => Object.fromEntries(entries)),
      ),
    }),
  ),
  edits: v.array(v.object({ app: v.string(), source: v.string() })),
});

export function writeArchive({ conversations, edits }: Archive): string {
  return JSON.stringify({
    format: "tabcall",
    version: VERSION,
    edits,
    conversations: conversations.map((conversation) => ({
      ...conversation,
      files: Object.entries(conversation.files).map(([path, data]) => [path, data?.toBase64() ?? null]),
    })),
  });
}

/** Checks all of `file` before any of it is used. Throws an error that says what is wrong with it. */
export async function readArchive(file: File): Promise<Archive> {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is over the limit of ${MAX_BYTES / 1e6} MB`);
  const data: unknown = await new Response(file).json().catch(() => {
    throw new Error(`${file.name} is not JSON, or is cut short. Choose a file that Export wrote`);
  });
  if (!v.is(header, data))
    throw new Error(`${file.name} is not a tabcall export. Choose a file that Export wrote`);
  if (data.version !== VERSION) {
    throw new Error(
      `${file.name} is in version ${data.version} of the format, and this page reads version ${VERSION}. ` +
        "Import it into a site built with the tabcall that wrote it",
    );
  }
  const parsed = v.safeParse(contents, data, { abortEarly: true });
  if (!parsed.success) {
    const [issue] = parsed.issues;
    throw new Error(`${file.name} is damaged at ${v.getDotPath(issue)} (${issue.message.slice(0, 200)})`);
  }
  // "Copy as Python" would hand on a turn's code, which the user has not been asked about.
  for (const { turns } of parsed.output.conversations) for (const { given } of turns) given.source = null;
  return parsed.output;
}
