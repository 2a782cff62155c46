import { html } from "../../vendor/preact.js";
import { showDialog } from "../ui/overlays.js";

const KEYS = [
  [["j", "k"], "Next and previous paper. On the map, the arrows too"],
  [["y", "m", "n"], "Mark it yes, maybe or no, and move on"],
  [["1", "9"], "When screening, exclude it for that reason"],
  [["u"], "Undo the last decision"],
  [["c"], "Write a note on it"],
  [["Enter"], "Show the abstract and the trail"],
  [["o"], "Open the paper in a new tab"],
  [["s"], "Search on from your marks"],
  [["/"], "Filter the list"],
  [["?"], "This help"],
];

const row = ([keys, meaning]) =>
  html`<dt>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${meaning}</dd>`;

export const showKeys = () =>
  showDialog("Keyboard shortcuts", html`<dl class="keys">${KEYS.map(row)}</dl>`);
