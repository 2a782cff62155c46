// The user's mark and note on a paper. Each is sent alone, so neither can overwrite the other.

import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { useEvent } from "../base/hooks.js";
import { shorten } from "../base/text.js";
import { Button, Select } from "../ui/controls.js";
import { toast, toastError } from "../ui/overlays.js";
import { Failure } from "../ui/states.js";

export const STAGES = { abstract: "Title and abstract", "full-text": "Full text" };
export const VERDICTS = { yes: ["Yes", "check"], maybe: ["Maybe", "maybe"], no: ["No", "close"] };

/** The reasons for which a paper may be excluded at a stage. */
export const reasonsAt = (run, stage) => [
  ...(run.review.value?.reasons ?? []),
  ...(stage === "full-text" ? ["not retrieved"] : []),
];

/** Unless a `stage` is given, it changes the mark that the paper shows. */
export const decide = (run, paper, mark, { stage = paper.stage ?? "abstract", reason = "" } = {}) =>
  run.marks
    .save(paper, { mark, stage, reason })
    .catch((error) => toast(`The mark was not saved. ${error.message}`));

export const undo = (run) =>
  run.marks.undo().then(({ paper: id, title, mark }) => {
    toast(`Undone. “${shorten(title, 60)}” is ${mark ? `marked ${mark}` : "not marked"}.`);
    run.sought.value = { id };
  }, toastError);

export function Verdicts({ run, paper }) {
  const button = ([verdict, [label, icon]]) => html`
    <${Button} class=${verdict} icon=${icon} aria-pressed=${verdict === paper.mark}
      onClick=${() => decide(run, paper, verdict === paper.mark ? null : verdict)}>${label}<//>`;
  return html`
    <div class="marks" role="group" aria-label="Your verdict">
      ${Object.entries(VERDICTS).map(button)}
    </div>`;
}

/** Why a paper was marked no, in a review that has a list of reasons. */
export function Exclusion({ run, paper }) {
  const given = paper.exclusion_reason;
  const reasons = [...new Set([...reasonsAt(run, paper.stage), given])].filter(Boolean);
  if (!reasons.length) return null;
  return html`
    <${Select} class="exclusion" aria-label="Reason for exclusion" value=${given}
      options=${[["", "No reason given"], ...reasons.map((reason) => [reason, reason])]}
      onChoose=${(reason) => decide(run, paper, "no", { reason })} />`;
}

/** Shown if there is a note, and takes the focus whenever `calls` grows. Leaving it saves it. */
export function Note({ run, paper, calls }) {
  const field = useRef();
  const [typed, setTyped] = useState(null); // only what was typed here is ever saved
  const [error, setError] = useState(null);
  const [answered, setAnswered] = useState(calls);
  const unsaved = useRef();
  unsaved.current = typed;

  function save() {
    const note = unsaved.current;
    if (note === null) return;
    unsaved.current = null;
    setTyped(null);
    setError(null);
    run.marks.save(paper, { note: note.trim() }).catch((failure) => {
      setTyped((newer) => newer ?? note);
      setError(new Error(`The note was not saved. ${failure.message}`));
      if (!field.current) toast(`Your note “${note}” was not saved. ${failure.message}`);
    });
  }

  useLayoutEffect(() => void (calls !== answered && field.current.focus()), [calls]);
  useEvent("visibilitychange", save); // a phone may close a hidden page with no warning
  useLayoutEffect(() => save, []); // Back can take the field away with no blur
  const onKeyDown = (event) => {
    if (
      event.isComposing ||
      !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))
    )
      return;
    event.preventDefault();
    event.stopPropagation();
    event.target.closest("article").focus();
  };
  // An empty field stays if a click took the focus, or the button would move from under it.
  const onBlur = ({ target, relatedTarget }) => {
    save();
    if (target === document.activeElement) return; // the window has lost the focus, not the field
    if (!relatedTarget || relatedTarget === target.closest("article")) setAnswered(calls);
  };
  return html`
    <textarea ref=${field} class="note" rows="1" maxlength="2000" aria-label="Your note"
      placeholder="Write a note"
      hidden=${!paper.note && typed === null && calls === answered} value=${typed ?? paper.note}
      onInput=${(event) => setTyped(event.target.value)} onBlur=${onBlur} onKeyDown=${onKeyDown} />
    <${Failure} error=${error} retry=${save} />`;
}
