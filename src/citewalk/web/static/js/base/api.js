import { remembered } from "./memory.js";

export const token = remembered("token", "");
/** A screener's token is one tab's, so that their link never displaces the owner's token. */
export const invitation = remembered("invitation", "", "sessionStorage");

export class ApiError extends Error {
  /** `status` is 0 when the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(method, path, { body, signal, headers = {} } = {}) {
  const key = invitation.peek() || token.peek();
  if (key) headers.Authorization = `Bearer ${key}`;
  if (body) {
    const isFile = body instanceof Blob;
    headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
    body = isFile ? body : JSON.stringify(body);
  }
  const keepalive = path.endsWith("/marks"); // a mark outlives the page that made it
  const response = await fetch(`api/${path}`, { method, headers, body, signal, keepalive }).catch(
    () => {
      signal?.throwIfAborted();
      throw new ApiError("The server does not answer. Is citewalk serve still running?", 0);
    },
  );
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new ApiError(refusal.detail ?? `The server answered ${response.status}.`, response.status);
}

/** The path with those of the parameters that have a value. */
export const withQuery = (path, values) =>
  `${path}?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

export const get = async (path, signal) => (await request("GET", path, { signal })).json();

export async function post(path, body) {
  const response = await request("POST", path, { body });
  return response.status === 204 ? null : response.json();
}

export const patch = (path, body) => request("PATCH", path, { body });

export const text = async (path, body) => (await request("POST", path, { body })).text();

export const remove = (path) => request("DELETE", path);

export async function download(path, body) {
  const response = await request(body ? "POST" : "GET", path, { body });
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** The server's events after `lastId`. EventSource would do, but it can't send the token. */
export async function* events(path, lastId, signal) {
  const response = await request("GET", path, { signal, headers: { "Last-Event-ID": lastId } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const blocks = (unfinished + chunk.value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const field = (name) => block.match(new RegExp(`(?:^|\n)${name}: ([^\n]*)`))?.[1];
      if (field("data")) yield { id: field("id"), ...JSON.parse(field("data")) };
    }
  }
}
