// Conditions that the user edits, in place of those that were read from the request.

import { html, useLayoutEffect, useRef } from "../../vendor/preact.js";
import { Button, IconButton, Select } from "../ui/controls.js";

export const KINDS = { required: "Must", excluded: "Not", preferred: "Prefer" };

export function Conditions({ conditions, onChange }) {
  const list = useRef();
  const isLastBlank = conditions.at(-1)?.text === "";
  useLayoutEffect(() => {
    if (isLastBlank) list.current.lastElementChild.querySelector("input").focus();
  }, [conditions.length]);
  const row = (condition, place) => {
    const edit = (changes) => onChange(conditions.with(place, { ...condition, ...changes }));
    return html`
      <li class="inline">
        <${Select} aria-label="Kind of condition ${place + 1}" options=${Object.entries(KINDS)}
          value=${condition.kind} onChoose=${(kind) => edit({ kind })} />
        <input aria-label="Condition ${place + 1}" placeholder="reports mortality" maxlength="2000"
          value=${condition.text} onInput=${(event) => edit({ text: event.target.value })} />
        <${IconButton} icon="close" label="Remove condition ${place + 1}"
          onClick=${() => onChange(conditions.toSpliced(place, 1))} />
      </li>`;
  };
  const add = () => onChange([...conditions, { text: "", kind: "required" }]);
  return html`
    <ul ref=${list} class="conditions">${conditions.map(row)}</ul>
    <div><${Button} class="quiet" icon="plus" onClick=${add}>Add a condition<//></div>`;
}
