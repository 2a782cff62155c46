// Shows the page once the server has answered, and asks for its token if it wants one.

import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { linkTo, param, params } from "../base/address.js";
import { invitation, token } from "../base/api.js";
import { useTask } from "../base/hooks.js";
import { readServer, server } from "../base/server.js";
import { Button } from "../ui/controls.js";
import { Empty, Notice } from "../ui/states.js";

/** The token leaves the address at once, so that no copied link holds it. */
params.subscribe(() => {
  if (!/^[!-~]+$/.test(param("invitation"))) return;
  invitation.value = param("invitation");
  location.replace(linkTo({ invitation: "" }));
  if (server.peek()) location.reload();
});

export function leave() {
  (invitation.value ? invitation : token).value = "";
  location.reload();
}

export function Gate({ children }) {
  const { error, run } = useTask();
  const start = () => void run(readServer);
  useLayoutEffect(start, []);
  if (server.value) return children;
  if (!error) return null;
  if (error.status === 401 && !invitation.value)
    return html`<main><${TokenForm} start=${start} /></main>`;
  return html`
    <main>
      <${Empty} icon="warning" level="1" title="Can't start" text=${error.message}>
        <${Button} class="primary" onClick=${start}>Try again<//>
        ${invitation.value && html`<${Button} onClick=${leave}>Forget this invitation<//>`}
      <//>
    </main>`;
}

function TokenForm({ start }) {
  const field = useRef();
  useLayoutEffect(() => field.current.focus(), []);
  const onSubmit = (event) => {
    event.preventDefault();
    token.value = event.target.elements.token.value.trim();
    start();
  };
  return html`
    <${Empty} icon="lock" level="1" title="This server needs its token"
      text="Whoever started citewalk chose it. This browser will remember it.">
      <form class="inline" onSubmit=${onSubmit}>
        <input ref=${field} name="token" type="password" required pattern=${"\\s*[!-~]+\\s*"}
          aria-label="Token" placeholder="Token" autocomplete="current-password" />
        <button class="primary">Continue</button>
      </form>
      ${token.value && html`<${Notice} kind="error">That is not the token.<//>`}
    <//>`;
}
