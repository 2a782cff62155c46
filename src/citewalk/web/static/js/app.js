// What the views share.

import * as api from "./api.js";

export const app = Object.assign(new EventTarget(), {
  /** What GET /api/server said. */
  server: null,
  /** Events: "server", "history" (past searches changed) and "seeds" (the draft got some). */
  announce(name) {
    this.dispatchEvent(new Event(name));
  },
});

export async function readServer() {
  app.server = await api.get("server");
  app.announce("server");
  if (app.server.library?.making_vectors) setTimeout(() => readServer().catch(() => {}), 2000);
}

export const canImport = () => Boolean(app.server.library && !app.server.library.demo);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function go(route) {
  location.hash = `#/${route}`;
}
