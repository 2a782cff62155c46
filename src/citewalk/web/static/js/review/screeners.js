// Who screens a review. Each is invited by a link that holds their token.

import { html } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { Button, Form } from "../ui/controls.js";
import { closeDialog, showDialog } from "../ui/overlays.js";
import { Failure, Notice } from "../ui/states.js";

export function Screeners({ run, review }) {
  const task = useTask();
  const invite = (name, form) =>
    task.run(async () => {
      const invited = await api.post(`${run.path}/screeners`, { name });
      form?.reset();
      showDialog(
        `${invited.name}'s link`,
        html`<${Invitation} run=${run} token=${invited.token} />`,
      );
      await run.readReview();
    });
  const revoke = (name) =>
    task.run(() =>
      api.remove(`${run.path}/screeners/${encodeURIComponent(name)}`).then(() => run.readReview()),
    );
  const row = ({ name, invited }) => html`
    <li key=${name} class="row">
      <span>${name}</span>
      ${invited
        ? html`<${Button} class="quiet" onClick=${() => revoke(name)}>Revoke the link<//>`
        : html`<${Button} class="quiet" onClick=${() => invite(name)}>Make a link<//>`}
    </li>`;
  return html`
    <section class="card stack">
      <h2>Screeners</h2>
      <p class="hint">
        In a team, nobody sees another's decision on a paper until both have made theirs.
      </p>
      ${review.screeners.length > 0 && html`<ul>${review.screeners.map(row)}</ul>`}
      <${Form} class="inline" onValues=${({ screener }, form) => invite(screener, form)}>
        <input name="screener" required size="8" aria-label="A screener's name"
          placeholder="Name" />
        <button>Invite</button>
      <//>
      <${Failure} error=${task.error} />
    </section>`;
}

function Invitation({ run, token }) {
  const link = new URL(`#/${run.path}?view=screen&invitation=${token}`, location.href);
  const copy = () => navigator.clipboard.writeText(link.href).then(closeDialog);
  return html`
    <p>Whoever has it can screen this review under that name. It is shown only this once.</p>
    <input readonly autofocus aria-label="The link" value=${link.href}
      onFocus=${(event) => event.target.select()} />
    ${/^(localhost|127\.|\[::1])/.test(link.hostname) && html`
      <${Notice} kind="info">
        It works on this computer only. For others, serve with <code>--host</code>.
      <//>`}
    ${navigator.clipboard && html`
      <div class="dialog-actions"><${Button} class="primary"
        onClick=${copy}>Copy the link<//></div>`}`;
}
