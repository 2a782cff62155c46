// What the browser keeps, so that a reload loses nothing. Runs and marks live on the server.

import { signal } from "../../vendor/preact.js";

/** A signal that is kept in "localStorage", where all tabs share it, or in "sessionStorage". */
export function remembered(name, otherwise, storage = "localStorage") {
  const key = `citewalk.${name}`;
  const kept = signal(otherwise);
  const tryTo = (use) => {
    try {
      use(window[storage]);
    } catch {
      // Storage is full or switched off. The page works without it.
    }
  };
  let stored = otherwise;
  const read = () =>
    tryTo((store) => (kept.value = stored = JSON.parse(store.getItem(key)) ?? otherwise));
  const write = (value) => tryTo((store) => store.setItem(key, JSON.stringify((stored = value))));
  read();
  kept.subscribe((value) => value === stored || write(value));
  addEventListener("storage", (event) => event.key === key && read());
  return kept;
}
