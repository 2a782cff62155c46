import { dialog, el } from "./dom.js";

const KEYS = [
  [["j", "k"], "Next and previous paper"],
  [["y", "m", "n"], "Mark it yes, maybe or no, and move on"],
  [["u"], "Take the mark back"],
  [["Enter"], "Show the abstract and the trail"],
  [["o"], "Open the paper in a new tab"],
  [["s"], "Search on from your marks"],
  [["/"], "Filter the list"],
  [["?"], "This help"],
];

export function showKeys() {
  const row = ([keys, meaning]) => [
    el(
      "dt",
      keys.map((key) => el("kbd", key)),
    ),
    el("dd", meaning),
  ];
  dialog("Keyboard shortcuts", el("dl.keys", KEYS.map(row)));
}

/** Calls `actions[key]`, unless the key belongs to a field, a dialog or the browser. */
export function onKeys(actions, signal) {
  const listener = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest("input, textarea, select, dialog")) return;
    if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key]();
  };
  addEventListener("keydown", listener, { signal });
}
