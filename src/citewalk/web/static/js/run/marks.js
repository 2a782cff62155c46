// A run's marks and notes: what the server holds, under the changes that are on their way to it.

import { signal } from "../../vendor/preact.js";
import * as api from "../base/api.js";

const UNMARKED = { mark: null, note: "" };

export class Marks {
  /** The ids of the papers that were marked here since the run last searched. */
  recent = signal(new Set());
  /** An id's {mark, note}, or null before the first read. */
  #held = signal(null);
  #unsaved = signal([]);
  #revision = null;
  #queue = Promise.resolve();
  #papers = [];

  /** `onOutdated` is called when the run's papers must be read again to fit the marks. */
  constructor(path, onOutdated) {
    this.path = path;
    this.onOutdated = onOutdated;
  }

  /** Whether leaving the page would lose a change. The one that is being sent outlives it. */
  get wouldBeLost() {
    return this.#unsaved.value.length > 1;
  }

  /** A paper that does not change stays the same object, so its card is not drawn again. */
  applyTo(papers) {
    const [held, unsaved] = [this.#held.value, this.#unsaved.value];
    this.#papers = papers;
    return papers.map((paper) => {
      const stored = held ? (held.get(paper.ids.find((id) => held.has(id))) ?? UNMARKED) : paper;
      const changes = unsaved
        .filter(({ id }) => paper.ids.includes(id))
        .map(({ change }) => change);
      const { mark, note } = changes.length ? Object.assign({}, stored, ...changes) : stored;
      if (mark === paper.mark && note === paper.note) return paper;
      // The result gives an old mark as the judgement, which has no force any more.
      const isOutdated = paper.mark && paper.mark !== mark;
      return {
        ...paper,
        mark,
        note,
        ...(isOutdated && { judgement: "unjudged", judged_by: "user" }),
      };
    });
  }

  /** `change` is {mark} or {note}. It shows at once, and goes again if the server refuses. */
  save({ id }, change) {
    const write = { id, change };
    this.#unsaved.value = [...this.#unsaved.value, write];
    return this.#inTurn(async () => {
      try {
        await api.post(`${this.path}/marks`, {
          paper: id,
          verdict: change.mark,
          note: change.note,
        });
        if (change.mark) this.recent.value = new Set(this.recent.value).add(id);
        this.#keep(write);
      } finally {
        this.#unsaved.value = this.#unsaved.value.filter((other) => other !== write);
      }
    });
  }

  /** Gives {paper, title, mark}: the paper whose decision was undone, as it is now. */
  undo() {
    return this.#inTurn(async () => {
      const undone = await api.post(`${this.path}/undo`);
      this.#keep({ id: undone.paper, change: { mark: undone.mark, note: undone.note } });
      return undone;
    });
  }

  read() {
    return this.#inTurn(async () => {
      const { revision, marks } = await api.get(`${this.path}/marks`);
      if (revision === this.#revision) return;
      this.#revision = revision;
      this.#hold(new Map(Object.entries(marks)));
    });
  }

  saved() {
    return this.#queue;
  }

  #keep({ id, change }) {
    const held = new Map(this.#held.value ?? this.#papers.map((paper) => [paper.id, paper]));
    const key = this.#paperWith(id)?.ids.find((each) => held.has(each)) ?? id;
    const { mark, note } = { ...UNMARKED, ...held.get(key), ...change };
    this.#hold(held.set(key, { mark, note }));
  }

  #hold(held) {
    const before = this.#held.value ?? held;
    const isStranger = (id) => !before.has(id) && !this.#paperWith(id);
    const lostItsMark = (paper) => paper.mark && !paper.ids.some((id) => held.get(id)?.mark);
    if ([...held.keys()].some(isStranger) || this.#papers.some(lostItsMark)) this.onOutdated();
    this.#held.value = held;
  }

  #paperWith(id) {
    return this.#papers.find((paper) => paper.ids.includes(id));
  }

  /** Reads and writes take turns, so that no reply is older than a change already shown. */
  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }
}
