// The address is the page's state: "#/runs/ID?view=map&q=owls". A link to it shows the same thing.

import { computed, signal } from "../../vendor/preact.js";

const hash = signal(location.hash);
addEventListener("hashchange", () => (hash.value = location.hash));

const parts = computed(() => hash.value.match(/^#?\/?([\w/-]*)[^?]*\??(.*)/));
export const path = computed(() => parts.value[1]);
export const params = computed(() => new URLSearchParams(parts.value[2]));

/** With `choices`, an object whose first key is the default, the value is one of its keys. */
export function param(name, choices) {
  const value = params.value.get(name) ?? "";
  return !choices || Object.hasOwn(choices, value) ? value : Object.keys(choices)[0];
}

/** This address with some parameters changed. An empty value drops one, and a list repeats it. */
export function linkTo(changes) {
  const next = new URLSearchParams(params.value);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const each of [value].flat()) if (each) next.append(name, each);
  }
  return `#/${path.value}${next.size ? `?${next}` : ""}`;
}

/** One step for Back. Calls in a row with the same `gesture`, such as typing, share one. */
export function go(link, gesture = null) {
  if (link === location.hash) return;
  const goesOn = gesture && history.state === gesture;
  history[goesOn ? "replaceState" : "pushState"](gesture, "", link);
  hash.value = location.hash;
}

export const change = (changes, gesture) => go(linkTo(changes), gesture);
