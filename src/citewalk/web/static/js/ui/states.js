// What stands in the place of content: waiting, nothing, and trouble.

import { html, useEffect, useState } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { Button } from "./controls.js";
import { Icon } from "./icon.js";

const BETWEEN_READS = 1500;

export const Notice = ({ kind, children }) => html`
  <div class="notice ${kind}" role=${kind === "error" ? "alert" : null}>
    <${Icon} name=${kind === "info" ? "info" : "warning"} />
    <div>${children}</div>
  </div>`;

export const Failure = ({ error, retry }) =>
  error &&
  html`
    <${Notice} kind="error">
      ${error.message} ${retry && html`<${Button} class="link" onClick=${retry}>Try again<//>`}
    <//>`;

export const Empty = ({ icon, level = 2, title, text, children }) => html`
  <div class="empty">
    <${Icon} name=${icon} />
    <${`h${level}`}>${title}<//>
    <p>${text}</p>
    ${children}
  </div>`;

export const Busy = ({ children }) =>
  html`<p class="inline hint" role="status"><span class="spinner" />${children}</p>`;

/** Stands beside work under way, and says when that waits for a model's first download. */
export function Preparations() {
  const [steps, setSteps] = useState([]);
  useEffect(() => {
    const read = () => api.get("preparations").then(setSteps, () => setSteps([]));
    const timer = setInterval(read, BETWEEN_READS);
    return () => clearInterval(timer);
  }, []);
  return steps.map((step) => html`<${Notice} key=${step} kind="info">${step}<//>`);
}

export const Skeleton = ({ rows }) => html`
  <div aria-hidden="true">
    ${Array.from({ length: rows }, () => html`<div class="skeleton"><i /><i /><i /></div>`)}
  </div>`;

/** Draws what `useFetched` gave, with the function that is its child. */
export function Fetched({ from: { data, error, reload }, children: draw }) {
  if (error) return html`<${Failure} error=${error} retry=${reload} />`;
  return data ? draw(data) : html`<${Skeleton} rows=${3} />`;
}
