/** The dialog for all that this browser keeps: export, import, delete, and the model's files. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { freeStorage, storedBytes } from "../../runtime/tabcall";
import type { EditableApp } from "../state/app";
import { messageOf } from "../state/notices";
import type { Session } from "../state/session";
import { deleteWork, exportWork, importConversations } from "../state/transfer";
import { counted, size } from "../text/units";
import { readArchive } from "../work/archive";
import { confirmed, download, FileButton, IconButton } from "./controls";

/** Code from an imported file. It is neither saved nor run until the user accepts it. */
interface Offer {
  app: EditableApp;
  source: string;
}

export function Storage({ session, onClose }: { session: Session; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const stored = useSignal(0);
  const outcome = useSignal<{ message: string; failed: boolean } | null>(null);
  const offers = useSignal<Offer[]>([]);

  async function report(what: string, work: () => Promise<string | null>): Promise<void> {
    try {
      const message = await work();
      outcome.value = message ? { message, failed: false } : null;
      stored.value = await storedBytes();
    } catch (error) {
      outcome.value = { message: `Could not ${what}: ${messageOf(error).replace(/\.$/, "")}.`, failed: true };
    }
  }

  useLayoutEffect(() => {
    dialog.current?.showModal();
    report("measure the storage", async () => null);
  }, []);

  const exportAll = () =>
    report("export", async () => {
      download("tabcall-work.json", await exportWork(session));
      return "Exported as tabcall-work.json.";
    });
  const importFile = ([file]: File[]) =>
    report("import", async () => {
      const archive = await readArchive(file as File);
      const added = await importConversations(session, archive);
      offers.value = archive.edits.flatMap(({ app: id, source }) =>
        session.apps
          .filter((app) => app.id === id && app.source.value !== source)
          .map((app) => ({ app, source })),
      );
      const known = archive.conversations.length - added;
      return `Imported ${counted(added, "conversation")}.${known ? ` Skipped ${known} that you have already.` : ""}`;
    });
  const deleteAll = confirmed("Delete all conversations, files and edited code of this site?", () =>
    report("delete", () => deleteWork(session).then(() => "Your work is deleted.")),
  );
  const free = () => report("free the space", () => freeStorage().then(() => "The space is free."));

  const [offer] = offers.value;
  const edited = session.apps.filter((app) => app.edit.value !== null).length;
  return (
    <dialog ref={dialog} aria-labelledby="storage-title" onClose={onClose}>
      <div class="panel-head">
        <h2 id="storage-title">Storage</h2>
        <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </div>
      <section>
        <h3>Your work</h3>
        <p>
          {counted(session.summaries.value.length, "conversation")} and {counted(edited, "edited app")}, kept
          in this browser alone.
        </p>
        <div class="actions">
          <button type="button" onClick={exportAll}>
            Export
          </button>
          <FileButton onFiles={importFile}>Import</FileButton>
          <button type="button" class="danger" onClick={deleteAll}>
            Delete all
          </button>
        </div>
      </section>
      {offer && <CodeOffer offer={offer} onDone={() => (offers.value = offers.value.slice(1))} />}
      <section>
        <h3>The model and Python</h3>
        <p>
          {stored.value
            ? `${size(stored.value)}, kept so that the page starts quickly and works offline. Without them, the next visit downloads them again.`
            : "Nothing is stored, so the next visit downloads them."}
        </p>
        <button type="button" disabled={!stored.value} onClick={free}>
          Free this space
        </button>
      </section>
      <p role="status" class={outcome.value?.failed ? "outcome note error" : "outcome note"}>
        {outcome.value?.message}
      </p>
    </dialog>
  );
}

function CodeOffer({ offer: { app, source }, onDone }: { offer: Offer; onDone(): void }) {
  return (
    <section class="offer">
      <h3>The file also holds code for {app.original.value.file_name}</h3>
      <p>
        It would run with the app's own rights, and could send your conversations and files anywhere. Use it
        only if you trust it.{app.edit.value !== null && " It would replace your own edits."}
      </p>
      <textarea readOnly rows={10} aria-label="Imported code" value={source} />
      <div class="actions">
        <button type="button" onClick={() => app.write(source).then(onDone)}>
          Use this code
        </button>
        <button type="button" onClick={onDone}>
          Leave it out
        </button>
      </div>
    </section>
  );
}
