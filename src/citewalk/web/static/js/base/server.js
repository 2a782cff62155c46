// What the server holds: its setup, and its runs.

import { signal } from "../../vendor/preact.js";
import * as api from "./api.js";

export const RUNS_PER_PAGE = 50;
/** What GET /api/server said. It is read again whenever the library changes. */
export const server = signal(null);
export const runs = signal([]);
export const runsWanted = signal(RUNS_PER_PAGE);
let latestRead = 0;

export async function readServer() {
  server.value = await api.get("server");
}

export async function readRuns() {
  const read = ++latestRead;
  const found = await api.get(`runs?limit=${runsWanted.peek()}`).catch(() => runs.peek());
  if (read === latestRead) runs.value = found;
}

/** An invited screener may only screen their one review. */
export const isOwner = () => !server.value.screener;

export const hasOwnLibrary = () => Boolean(server.value.library && !server.value.library.demo);

export const titleOf = (run) => run.name || run.query || "Papers like yours";
