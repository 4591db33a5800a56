/** Moving all of a site's work out of this browser, into it, or away. */

import { type Archive, writeArchive } from "../work/archive";
import { type Conversation, NOTHING_HELD } from "../work/database";
import { newId } from "../work/format";
import { attempt } from "./notices";
import type { Session } from "./session";

/** Includes the open conversation and the edits as this tab has them, so it also rescues a failed save. */
export async function exportWork({ database, chat, apps }: Session): Promise<string> {
  const conversations = new Map<string, Conversation>();
  await attempt("export the stored conversations", async () => {
    for (const { id } of await database.summaries()) {
      const conversation = await database.read(id);
      if (conversation) conversations.set(id, conversation);
    }
  });
  const { saved } = chat.value;
  if (saved.unsaved) conversations.set(saved.id.value, saved.snapshot());
  const edits = apps.flatMap(({ id, edit }) =>
    edit.value === null ? [] : [{ app: id, source: edit.value }],
  );
  return writeArchive({ conversations: [...conversations.values()], edits });
}

/** Adds conversations beside those that are here, and says how many. The archive's code is left alone. */
export async function importConversations({ database, apps }: Session, archive: Archive): Promise<number> {
  const foreign = [...archive.conversations.map(({ summary }) => summary), ...archive.edits].find(
    ({ app }) => !apps.some(({ id }) => id === app),
  );
  if (foreign)
    throw new Error(`this site has no app “${foreign.app}”. Import the file where it was exported`);
  const here = new Set((await database.summaries()).map(({ id, updated }) => `${id} ${updated}`));
  const added = archive.conversations.filter(({ summary }) => !here.has(`${summary.id} ${summary.updated}`));
  for (const conversation of added) {
    if (await database.write(conversation, NOTHING_HELD)) continue;
    await database.write(
      { ...conversation, summary: { ...conversation.summary, id: newId() } },
      NOTHING_HELD,
    );
  }
  return added.length;
}

export async function deleteConversation(session: Session, id: string): Promise<void> {
  const chat = session.chat.value;
  if (chat.saved.id.value === id) await chat.close(); // Or its run would save it again.
  await session.database.delete(id);
  if (chat.saved.id.value === id) session.startAfresh();
}

export async function deleteWork(session: Session): Promise<void> {
  await deleteConversation(session, session.chat.value.saved.id.value);
  for (const { id } of await session.database.summaries()) await session.database.delete(id);
  for (const app of session.apps) await app.write(null);
}
