import { useEffect, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import * as api from "./api.js";
import { shorten } from "./text.js";

/** Listens on the window for as long as the component is shown. */
export function useEvent(name, listener) {
  const latest = useRef();
  latest.current = listener;
  useLayoutEffect(() => {
    const call = (event) => latest.current(event);
    addEventListener(name, call);
    return () => removeEventListener(name, call);
  }, [name]);
}

/** Calls `actions[key]`, unless the key belongs to a field, a dialog or the browser. */
export function useKeys(actions) {
  useEvent("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest("input, textarea, select, dialog")) return;
    if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key](event);
  });
}

/** GETs `path`, and again when one of `causes` changes. The last reply stays until the next. */
export const useFetched = (path, ...causes) =>
  useLoaded((signal) => api.get(path, signal), path, ...causes);

export function useLoaded(load, ...causes) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const leaving = new AbortController();
    load(leaving.signal).then(
      (data) => leaving.signal.aborted || setState({ data }),
      (error) => leaving.signal.aborted || setState({ error }),
    );
    return () => leaving.abort();
  }, [attempt, ...causes]);
  return { ...state, reload: () => setAttempt((attempts) => attempts + 1) };
}

/** Work that the user starts: `run(work)` does one piece at a time, and keeps its outcome. */
export function useTask() {
  const [state, setState] = useState({});
  async function run(work) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      setState({ data: await work() });
    } catch (error) {
      setState({ error });
    }
  }
  return { ...state, run, reset: () => state.error && setState({}) };
}

export function useTitle(title) {
  useLayoutEffect(() => {
    document.title = title ? `${shorten(title, 60)} · citewalk` : "citewalk";
  }, [title]);
}
