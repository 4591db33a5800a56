import { useSignalEffect } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { Session } from "../state/session";
import { Banners } from "./Banners";
import { Conversation } from "./Conversation";
import { Icon, IconButton } from "./controls";
import { Inspector } from "./Inspector";
import { Sidebar } from "./Sidebar";
import { menuOpen, type Panel, panel, show } from "./view";
import { Workbench } from "./Workbench";

export function Page({ session }: { session: Session }) {
  const chat = session.chat.value;
  const { demo } = session.site;
  useLayoutEffect(() => {
    if (demo && matchMedia("(width >= 75rem)").matches) panel.value = "inspector";
  }, []);
  useSignalEffect(() => {
    const { title } = session.chat.value.app.described.value;
    document.title = demo ? `${title} · tabcall` : title;
  });

  return (
    <div class="page" data-panel={panel.value ?? undefined} data-menu={menuOpen.value || undefined}>
      <header class="bar">
        <button type="button" class="skip" onClick={() => document.getElementById("message")?.focus()}>
          Skip to the message box
        </button>
        <button
          type="button"
          class="quiet square menu-button"
          aria-label="Menu"
          aria-expanded={menuOpen.value}
          onClick={() => (menuOpen.value = !menuOpen.value)}
        >
          <Icon name="menu" />
        </button>
        <span class="brand">
          <Icon name="logo" />
          <span class="label">{demo ? "tabcall" : chat.app.described.value.title}</span>
          {demo && <span class="note">Function calling, entirely in this tab</span>}
        </span>
        <PanelButton name="inspector" icon="inspect" label="Inspector" />
        <PanelButton name="code" icon="code" label="Code" />
      </header>
      <Banners session={session} />
      <Sidebar session={session} />
      <Conversation key={chat} chat={chat} session={session} />
      {panel.value && (
        <aside id="panel" class="panel" tabIndex={-1} aria-labelledby="panel-title">
          <div class="panel-head">
            <h2 id="panel-title">{panel.value === "code" ? "Code" : "Inspector"}</h2>
            <IconButton icon="close" label="Close the panel" onClick={() => show(null)} />
          </div>
          {panel.value === "code" ? (
            <Workbench key={chat.app} app={chat.app} />
          ) : (
            <Inspector key={chat} chat={chat} model={session.site.model} />
          )}
        </aside>
      )}
    </div>
  );
}

function PanelButton({ name, icon, label }: { name: Panel; icon: "inspect" | "code"; label: string }) {
  const open = panel.value === name && !menuOpen.value;
  return (
    <button type="button" class="quiet" aria-pressed={open} onClick={() => show(open ? null : name)}>
      <Icon name={icon} />
      {label}
    </button>
  );
}
