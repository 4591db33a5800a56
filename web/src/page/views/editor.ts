/** CodeMirror, bound to an app. It is a chunk of its own, fetched when the workbench first opens. */

import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { foldEffect, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, type Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import type { Check, EditableApp } from "../state/app";

/** Marks a change that came from a reset, an import or another tab, and so needs no saving. */
const followed = Annotation.define<true>();

export function mountEditor(parent: HTMLElement, app: EditableApp, closing: AbortSignal): void {
  if (closing.aborted) return;
  const view = new EditorView({
    parent,
    doc: app.source.value,
    extensions: [
      basicSetup,
      python(),
      indentUnit.of("    "),
      keymap.of([indentWithTab]),
      syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "App file", tabindex: "0" }),
      EditorView.updateListener.of(({ transactions, state }) => {
        if (transactions.some((change) => change.docChanged && !change.annotation(followed))) {
          app.write(state.doc.toString());
        }
      }),
    ],
  });
  foldDocstring(view);
  // Effects run inside the editor's own update, where it takes no further change.
  const later = (change: () => void) => queueMicrotask(() => closing.aborted || change());
  const stopSource = app.source.subscribe(() =>
    later(() => {
      const insert = view.state.toText(app.source.value);
      if (insert.eq(view.state.doc)) return;
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert },
        annotations: followed.of(true),
      });
    }),
  );
  const stopCheck = app.check.subscribe((check) =>
    later(() => view.dispatch(setDiagnostics(view.state, diagnostics(check, view.state.doc)))),
  );
  closing.addEventListener("abort", () => {
    stopSource();
    stopCheck();
    view.destroy();
  });
}

/** The page shows the module's docstring already, and the code is what the reader came for. */
function foldDocstring(view: EditorView): void {
  const docstring = /^"""(.+?)"""/s.exec(view.state.doc.toString())?.[1];
  if (docstring) view.dispatch({ effects: foldEffect.of({ from: 3, to: 3 + docstring.length }) });
}

function diagnostics(check: Check, text: Text): Diagnostic[] {
  if (check.state !== "faulty" || !check.failure.line) return [];
  const { from, to } = text.line(Math.min(check.failure.line, text.lines));
  return [{ from, to, severity: "error", message: check.failure.message }];
}
