import { html } from "../../vendor/preact.js";

const ICONS = {
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  maybe: "M8.5 9a3.5 3.5 0 1 1 5.2 3c-1.1.7-1.7 1.2-1.7 2.7M12 18.5v.1",
  arrow: "M5 12h14M13 6l6 6-6 6",
  down: "M6 9.5l6 6 6-6",
  menu: "M4 7h16M4 12h16M4 17h16",
  stop: "M7 7h10v10H7z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  upload: "M12 15.5v-11M7.5 8.5L12 4l4.5 4.5M5 19.5h14",
  calendar: "M5 6h14v13H5zM5 10.5h14M9 4v3M15 4v3",
  criteria: "M4 7l1.5 1.5L8 6M4 16l1.5 1.5L8 15M12 7.5h8M12 16.5h8",
  paper: "M6 3.5h8l4 4v13H6zM9.5 12h5M9.5 16h5",
  library: "M5 4v16M9.5 4v16M13.5 5l5 14.5",
  globe: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM4 12h16M12 4c-4 4-4 12 0 16 4-4 4-12 0-16",
  question: "M4.5 5h15v11h-8l-4 3.5V16h-3z",
  link: "M6 18L18 6M9 6h9v9",
  trail: "M6 4v7a4 4 0 0 0 4 4h9M15 11l4 4-4 4",
  edit: "M4.5 19.5l1-4.5L16 4.5 19.5 8 9 18.5z",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  warning: "M12 4l9 15.5H3zM12 10v4M12 16.8v.1",
  info: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 11.5v4M12 8.5v.1",
  moon: "M19.5 14.5A8 8 0 0 1 9.5 4.5a8 8 0 1 0 10 10z",
  keys: "M3.5 7h17v10h-17zM7.5 10.5h.1M12 10.5h.1M16.5 10.5h.1M8.5 14h7",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  note: "M5 5h14v9l-5 5H5zM19 14h-5v5",
  filter: "M4.5 5.5h15L14 12.5V19l-4-2v-4.5z",
  dash: "M7 12h10",
  table: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  spark: "M12 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2z",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;
