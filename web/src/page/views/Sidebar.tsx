import { useSignal } from "@preact/signals";
import { attempt } from "../state/notices";
import { addressOf, type Session } from "../state/session";
import { deleteConversation } from "../state/transfer";
import { confirmed, Icon, IconButton } from "./controls";
import { DevicePicker } from "./DevicePicker";
import { Storage } from "./Storage";
import { menuOpen, panel } from "./view";

function leaveMenu(): void {
  if (menuOpen.value) panel.value = null;
  menuOpen.value = false;
}

export function Sidebar({ session }: { session: Session }) {
  const { app: current, saved } = session.chat.value;
  const conversations = session.summaries.value.filter(({ app }) => app === current.id);
  const storageOpen = useSignal(false);
  return (
    <nav class="sidebar" aria-label="Site">
      {session.apps.length > 1 && (
        <>
          <h2>{session.site.demo ? "Lessons" : "Apps"}</h2>
          <ol>
            {session.apps.map((app, index) => (
              <li key={app.id}>
                <a href={addressOf(app.id)} aria-current={app === current && "page"} onClick={leaveMenu}>
                  {session.site.demo && <span class="number">{index + 1}</span>}
                  <span class="label">{app.described.value.title}</span>
                  {app.edit.value !== null && <span class="tag">Edited</span>}
                </a>
              </li>
            ))}
          </ol>
        </>
      )}
      <h2>Conversations</h2>
      <button
        type="button"
        class="quiet"
        onClick={() => {
          session.startAfresh();
          leaveMenu();
        }}
      >
        <Icon name="plus" />
        New conversation
      </button>
      <ul>
        {conversations.map(({ id, app, title }) => (
          <li key={id}>
            <a href={addressOf(app, id)} aria-current={id === saved.id.value} onClick={leaveMenu}>
              <span class="label">{title}</span>
            </a>
            <IconButton
              icon="trash"
              label={`Delete “${title}”`}
              onClick={confirmed(`Delete “${title}” and its files?`, () =>
                attempt("delete the conversation", () => deleteConversation(session, id)),
              )}
            />
          </li>
        ))}
      </ul>
      <DevicePicker session={session} />
      <button type="button" class="quiet" onClick={() => (storageOpen.value = true)}>
        <Icon name="storage" />
        Storage
      </button>
      {storageOpen.value && <Storage session={session} onClose={() => (storageOpen.value = false)} />}
    </nav>
  );
}
