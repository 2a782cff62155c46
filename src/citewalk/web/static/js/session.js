// One run as the page knows it: its papers, the user's marks, and its stream of steps.

import * as api from "./api.js";
import { app, pause } from "./app.js";
import { toast } from "./dom.js";

const WHILE_RUNNING = 60;
const MOST_PAPERS = 10_000;
const BETWEEN_READS = 300;
const BETWEEN_ATTEMPTS = 1500;

export const isSelected = (paper) =>
  paper.mark ? paper.mark === "yes" : paper.judgement === "yes";

/** Events: "result" (new papers), "status" and "mark". */
export class Session extends EventTarget {
  run = null;
  papers = [];
  byId = new Map();
  offline = false;
  /** "stop" or "resume", while the server has not answered. */
  waitingFor = null;
  /** The papers marked since the run last searched. */
  newMarks = new Set();
  #marks = new Map();
  #writes = Promise.resolve();
  #reads = Promise.resolve();
  #readQueued = false;
  #following = false;

  constructor(id, signal) {
    super();
    this.path = `runs/${id}`;
    this.signal = signal;
  }

  get running() {
    return this.run.state === "running";
  }

  /** The best papers come first, so that the page fills at once, and the rest when it is over. */
  async open() {
    await this.#read(WHILE_RUNNING);
    this.#follow();
    if (!this.running && this.run.counts.found > this.papers.length) this.#refresh();
  }

  stop() {
    return this.#command("stop");
  }

  async resume() {
    await this.#writes;
    if (await this.#command("resume")) this.newMarks.clear();
    this.#tell("status");
  }

  /** Shows at once, and is undone if the server refuses. */
  mark(id, verdict, note = "") {
    const paper = this.byId.get(id);
    const before = { mark: paper.mark, note: paper.note };
    this.#apply(id, { mark: verdict, note });
    this.#writes = this.#writes.then(async () => {
      try {
        await api.post(`${this.path}/marks`, { paper: id, verdict, note });
        if (paper.judged_by === "user" && verdict !== before.mark) this.#refresh();
      } catch (error) {
        this.#apply(id, before);
        toast(`The mark was not saved. ${error.message}`);
      }
    });
  }

  /** Says yes to a paper that the run may not hold yet. */
  async include(id) {
    await api.post(`${this.path}/marks`, { paper: id, verdict: "yes" });
    this.#marks.delete(id);
    this.newMarks.add(id);
    await this.#refresh();
  }

  async download(wanted) {
    await this.#writes;
    await api.download(`${this.path}/export`, wanted);
  }

  #tell(name) {
    if (!this.signal.aborted) this.dispatchEvent(new Event(name));
  }

  #apply(id, mark) {
    this.#marks.set(id, mark);
    Object.assign(this.byId.get(id) ?? {}, mark);
    if (mark.mark) this.newMarks.add(id);
    else this.newMarks.delete(id);
    this.#tell("mark");
  }

  async #command(name) {
    if (this.waitingFor) return false;
    this.waitingFor = name;
    this.#tell("status");
    const taken = await api.post(`${this.path}/${name}`).catch((error) => toast(error.message));
    await this.#refresh();
    this.waitingFor = null;
    this.#tell("status");
    app.announce("history");
    if (this.running) this.#follow();
    return Boolean(taken);
  }

  async #read(top) {
    const run = await api.get(`${this.path}?top=${top}`, this.signal);
    const fresh = new Set(run.papers.flatMap((paper) => paper.ids));
    const isWhole = run.papers.length >= Math.min(run.counts.found, MOST_PAPERS);
    const earlier = isWhole ? [] : this.papers.filter((paper) => !fresh.has(paper.id));
    this.run = run;
    this.papers = [...run.papers, ...earlier];
    this.byId = new Map(this.papers.flatMap((paper) => paper.ids.map((id) => [id, paper])));
    // A reply may have left the server before the latest marks reached it.
    for (const [id, mark] of this.#marks) Object.assign(this.byId.get(id) ?? {}, mark);
    this.#tell("result");
  }

  /** One read at a time, and at most one more waiting. */
  #refresh() {
    if (this.#readQueued) return this.#reads;
    this.#readQueued = true;
    this.#reads = this.#reads.then(async () => {
      if (this.running && !this.waitingFor) await pause(this.papers.length ? BETWEEN_READS : 0);
      this.#readQueued = false;
      try {
        if (this.running || this.waitingFor)
          await this.#read(WHILE_RUNNING + this.run.counts.selected);
        if (!this.running) await this.#read(MOST_PAPERS);
        this.#setOffline(false);
      } catch (error) {
        if (error.status === 404) this.run.state = "deleted";
        this.#setOffline(!error.status);
      }
    });
    return this.#reads;
  }

  #setOffline(offline) {
    this.offline = offline;
    this.#tell("status");
  }

  async #follow() {
    if (this.#following) return;
    this.#following = true;
    while (this.running && !this.signal.aborted) {
      if (document.hidden)
        await new Promise((shown) =>
          document.addEventListener("visibilitychange", shown, { once: true }),
        );
      if (!(await this.#listen())) await pause(BETWEEN_ATTEMPTS);
      if (!this.signal.aborted) await this.#refresh();
    }
    this.#following = false;
    app.announce("history");
  }

  /** A browser allows six connections to a server, so a hidden tab gives its stream up. */
  async #listen() {
    const hiding = new AbortController();
    document.addEventListener("visibilitychange", () => hiding.abort(), { signal: hiding.signal });
    try {
      const signal = AbortSignal.any([this.signal, hiding.signal]);
      for await (const { event } of api.events(`${this.path}/events`, signal)) {
        if (event === "end") return true;
        this.#refresh();
      }
    } catch {
      // The next read shows whether the server is gone.
    } finally {
      hiding.abort();
    }
    return false;
  }
}
