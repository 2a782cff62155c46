// The request as it was understood.

import { html } from "../../vendor/preact.js";
import { shorten } from "../base/text.js";

const chip = (name) => (value) => html`<li><span>${name}</span> ${shorten(value, 80)}</li>`;
const day = (name, value) => value && chip(name)(value.replace(/-01-01$/, ""));

export function Understood({ result }) {
  const { authors, after, before, must, must_not: mustNot } = result.understood;
  return html`
    <ul class="understood" aria-label="The request as it was understood">
      ${authors.map(chip("By"))}${day("From", after)}${day("Before", before)}
      ${must.map(chip("Must"))}${mustNot.map(chip("Not"))}
    </ul>`;
}
