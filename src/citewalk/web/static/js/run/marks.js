// A run's marks and notes: what the server holds, under the changes that are on their way to it.

import { signal } from "../../vendor/preact.js";
import * as api from "../base/api.js";

const UNMARKED = { mark: null, note: "", stage: null, reason: "" };

const decisionOf = ({ mark, note, stage, exclusion_reason: reason }) => ({
  mark,
  note,
  stage,
  reason,
});

export class Marks {
  /** The ids of the papers that were marked here since the run last searched. */
  recent = signal(new Set());
  /** It changes whenever anybody's decisions on the server do. */
  revision = signal(null);
  /** An id's {mark, note, stage, reason}, or null before the first read. */
  #held = signal(null);
  #unsaved = signal([]);
  #isGuessed = false;
  #queue = Promise.resolve();

  constructor(run) {
    this.run = run;
  }

  /** Whether leaving the page would lose a change. The one that is being sent outlives it. */
  get wouldBeLost() {
    return this.#unsaved.value.length > 1;
  }

  /** The papers that have, or are about to have, a mark or a note. */
  get ids() {
    return [...(this.#held.value?.keys() ?? []), ...this.#unsaved.value.map(({ id }) => id)];
  }

  /** The paper as it is marked now. If that is no news it is the same object, and not redrawn. */
  applyTo(paper) {
    const [held, given] = [this.#held.value, decisionOf(paper)];
    const stored = held ? (held.get(paper.ids.find((id) => held.has(id))) ?? UNMARKED) : given;
    const unsaved = this.#unsaved.value.filter(({ id }) => paper.ids.includes(id));
    const now = unsaved.reduce((state, { change }) => ({ ...state, ...change }), stored);
    if (Object.keys(now).every((key) => now[key] === given[key])) return paper;
    // The result gives an old mark as the judgement, which has no force any more.
    const outdated = paper.mark &&
      paper.mark !== now.mark && { judgement: "unjudged", judged_by: "user" };
    return {
      ...paper,
      ...outdated,
      mark: now.mark,
      note: now.note,
      stage: now.stage,
      exclusion_reason: now.reason,
    };
  }

  /** `change` is {mark, stage, reason} or {note}. It shows at once, and goes if it is refused. */
  save({ id }, change) {
    const write = { id, change };
    const { mark: verdict, ...rest } = change;
    this.#unsaved.value = [...this.#unsaved.value, write];
    return this.inTurn(async () => {
      try {
        await api.post(`${this.run.path}/marks`, { paper: id, verdict, ...rest });
        if (verdict) this.recent.value = new Set(this.recent.value).add(id);
        this.#guess(write);
      } finally {
        this.#unsaved.value = this.#unsaved.value.filter((other) => other !== write);
      }
    });
  }

  /** Gives {paper, title, mark}: the paper whose decision was undone, as it is now. */
  undo() {
    return this.inTurn(async () => {
      const undone = await api.post(`${this.run.path}/undo`);
      await this.#read();
      return undone;
    });
  }

  read() {
    return this.inTurn(() => this.#read());
  }

  /** Reads and writes take turns, so that no reply is older than a change already shown. */
  inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #read() {
    const { revision, marks } = await api.get(`${this.run.path}/marks`);
    if (revision === this.revision.value && !this.#isGuessed) return;
    const held = new Map(Object.entries(marks));
    const before = this.#held.value ?? held;
    if ([...held.keys()].some((id) => !before.has(id) && !this.run.paper(id))) this.run.refresh();
    this.#hold(held);
    this.#isGuessed = false;
    this.revision.value = revision;
    if (this.run.review.value?.is_team) this.run.readReview().catch(() => {}); // for its conflicts
  }

  /** What the server has made of a change, until the next read tells. In a team it may differ. */
  #guess({ id, change }) {
    const papers = this.run.result.value.papers;
    const held = new Map(
      this.#held.value ??
        papers
          .filter(({ mark, note }) => mark || note)
          .map((paper) => [paper.id, decisionOf(paper)]),
    );
    const key = this.run.paper(id)?.ids.find((each) => held.has(each)) ?? id;
    this.#hold(held.set(key, { ...UNMARKED, ...held.get(key), ...change }));
    this.#isGuessed = true;
  }

  /** Only the server knows the Selector's judgement of a paper whose mark has gone. */
  #hold(held) {
    const lostItsMark = (paper) => paper.mark && !paper.ids.some((id) => held.get(id)?.mark);
    if (this.run.result.value?.papers.some(lostItsMark)) this.run.refresh();
    this.#held.value = held;
  }
}
