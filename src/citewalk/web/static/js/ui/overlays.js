// What lies over the page: one dialog, toasts, and a pane beside it.

import { html, signal, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { useKeys, useTask } from "../base/hooks.js";
import { Button, IconButton } from "./controls.js";
import { Failure } from "./states.js";

const [MOST_TOASTS, TOAST_MILLISECONDS] = [2, 8000];
const dialog = signal(null);
const toasts = signal([]);

export const showDialog = (title, content) => (dialog.value = { title, content });
export const closeDialog = () => (dialog.value = null);

const dismiss = (shown) => (toasts.value = toasts.value.filter((other) => other !== shown));

export function toast(message, undo) {
  const shown = { message, undo };
  const others = toasts.value.filter((other) => other.message !== message);
  toasts.value = [...others, shown].slice(-MOST_TOASTS);
  setTimeout(() => dismiss(shown), TOAST_MILLISECONDS);
}

export const toastError = (error) => toast(error.message);

/** Asks before doing `work`. `verb` labels the button that does it. */
export const confirmThen = (question, consequence, verb, work) =>
  showDialog(question, html`<${Confirmation} ...${{ consequence, verb, work }} />`);

function Confirmation({ consequence, verb, work }) {
  const task = useTask();
  return html`
    <p>${consequence}</p>
    <${Failure} error=${task.error} />
    <div class="dialog-actions">
      <${Button} onClick=${closeDialog}>Keep it<//>
      <${Button} class="danger" icon="trash" aria-disabled=${task.busy}
        onClick=${() => task.run(() => work().then(closeDialog))}>${verb}<//>
    </div>`;
}

const Head = ({ title, close }) => html`
  <div class="dialog-head">
    <h2>${title}</h2>
    <${IconButton} icon="close" label="Close" onClick=${close} />
  </div>`;

function Dialog({ title, content }) {
  const box = useRef();
  useLayoutEffect(() => {
    const node = box.current;
    node.showModal();
    return () => node.close(); // which gives the focus back
  }, []);
  const onClose = (event) => event.target.isConnected && closeDialog();
  return html`
    <dialog ref=${box} aria-label=${title} closedby="any" onClose=${onClose}>
      <${Head} title=${title} close=${closeDialog} />
      ${content}
    </dialog>`;
}

/** Takes the focus and gives it back, but leaves the page and its keys in use. */
export function Pane({ title, close, children }) {
  const pane = useRef();
  useKeys({ Escape: close });
  useLayoutEffect(() => {
    const [opener, node] = [document.activeElement, pane.current];
    (node.querySelector("article") ?? node).focus({ preventScroll: true });
    return () => node.contains(document.activeElement) && opener.focus({ preventScroll: true });
  }, []);
  return html`
    <section ref=${pane} class="pane" aria-label=${title} tabindex="-1">
      <${Head} title=${title} close=${close} />
      ${children}
    </section>`;
}

function Toast({ shown }) {
  const takeBack = () => {
    dismiss(shown);
    shown.undo();
  };
  return html`
    <div class="toast">
      <span>${shown.message}</span>
      ${shown.undo && html`<${Button} icon="undo" onClick=${takeBack}>Undo<//>`}
    </div>`;
}

export const Overlays = () => html`
  ${dialog.value && html`<${Dialog} key=${dialog.value} ...${dialog.value} />`}
  <div class="toasts" role="status">
    ${toasts.value.map((shown) => html`<${Toast} key=${shown} shown=${shown} />`)}
  </div>`;
