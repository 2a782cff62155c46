// One run as the server holds it, kept up to date for as long as it is shown.

import { batch, computed, signal } from "../../vendor/preact.js";
import * as api from "../base/api.js";
import { isOwner, readRuns } from "../base/server.js";
import { toastError } from "../ui/overlays.js";
import { Marks } from "./marks.js";

const FIRST_PAPERS = 60;
const MOST_PAPERS = 10_000;
const BETWEEN_READS = 300;
const BETWEEN_POLLS = 2000;

/** The user's word outranks the Selector's: yes, maybe, no or unjudged. */
export const verdictOf = (paper) => paper.mark ?? paper.judgement;
export const isSelected = (paper) => verdictOf(paper) === "yes";

const placesOf = (papers) =>
  new Map(papers.flatMap(({ ids }, place) => ids.map((id) => [id, place])));
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class RunStore {
  /** What GET /api/runs/RUN gave last. Its papers' marks may be old: read `papers` instead. */
  result = signal(null);
  /** What GET …/review gave: the reasons for exclusion, the screeners and their conflicts. */
  review = signal(null);
  /** Why the server could not be read, until it can again. */
  error = signal(null);
  /** "stop" or "resume", while the server has not answered. */
  waitingFor = signal(null);
  /** Counts the user's calls for a new order, which a list under their hands otherwise keeps. */
  reorders = signal(0);
  /** Set it to {id}, and the view brings that paper into focus. */
  sought = signal(null);

  running = computed(() => this.result.value?.state === "running");
  finished = computed(() => this.result.value?.state === "finished");
  canResume = computed(
    () =>
      isOwner() &&
      !(this.running.value || this.waitingFor.value || this.result.value?.cannot_resume),
  );
  /** Best first, each with its `rank`, and the `mark` and `note` that it has now. */
  papers = computed(() => {
    const papers = [...(this.result.value?.papers ?? [])];
    for (const id of [...this.#cameMarked.value, ...this.marks.ids]) {
      const place = this.#places.value.get(id);
      if (place >= 0) papers[place] = this.marks.applyTo(papers[place]);
    }
    return papers;
  });

  // A mark recomputes neither of these, which keeps it quick among thousands of papers.
  #places = computed(() => placesOf(this.result.value?.papers ?? []));
  #cameMarked = computed(() =>
    (this.result.value?.papers ?? []).filter(({ mark, note }) => mark || note).map(({ id }) => id),
  );
  #leaving = new AbortController();
  #commands = new EventTarget();
  #reading = null;
  #isBehind = true;
  #lastStep = 0;

  constructor(id) {
    this.path = `runs/${id}`;
    this.marks = new Marks(this);
  }

  /** The paper that has this among its ids, if the run holds one. */
  paper(id) {
    return this.papers.value[this.#places.value.get(id)];
  }

  /** Follows the server until the function that it returns is called. */
  follow() {
    // The best papers come first, so that the page fills at once.
    this.#read(FIRST_PAPERS)
      .catch((error) => (this.error.value = error))
      .then(() => {
        this.#poll((signal) => this.#listen(signal));
        this.#poll(() => this.marks.read());
        this.#poll(() => this.readReview(), 5 * BETWEEN_POLLS);
      });
    return () => this.#leaving.abort();
  }

  stop() {
    return this.#command("stop", `${this.path}/stop`).catch(toastError);
  }

  async resume() {
    if (!this.canResume.value) return;
    this.reorders.value++;
    scrollTo(0, 0);
    const forgetRecent = () => (this.marks.recent.value = new Set());
    await this.#command("resume", `${this.path}/resume`).then(forgetRecent, toastError);
  }

  /** Asks the run's searches again, for papers that have appeared since. */
  update() {
    scrollTo(0, 0);
    return this.#command("resume", `${this.path}/update`).catch(toastError);
  }

  /** Judges the run's papers by these conditions, in place of its own. */
  readAgain(conditions) {
    this.reorders.value++;
    return this.#command("resume", "runs", { into: this.result.value.run, conditions });
  }

  async readReview() {
    const review = await api.get(`${this.path}/review`, this.#leaving.signal);
    if (JSON.stringify(review) !== JSON.stringify(this.review.value)) this.review.value = review;
  }

  /** Says yes to a paper that the run may not hold yet. */
  async include(id) {
    await this.marks.save({ id }, { mark: "yes" });
    await this.refresh();
    this.reorders.value++;
  }

  /** Reads the papers that are left out at first, and while the search goes on. */
  async readAll() {
    await this.#reading;
    const { papers, counts } = this.result.value;
    if (this.running.value || papers.length < counts.found) await this.#read(counts.found || 1);
  }

  /** One read at a time. It ends once the run is as new as this call, or can't be read. */
  refresh() {
    this.#isBehind = true;
    return (this.#reading ??= this.#catchUp().finally(() => (this.#reading = null)));
  }

  async #catchUp() {
    try {
      while (this.#isBehind && !this.#leaving.signal.aborted) {
        const isBusy = this.running.value || this.waitingFor.value;
        await pause(isBusy && this.papers.value.length ? BETWEEN_READS : 0);
        this.#isBehind = false;
        if (isBusy) await this.#read(FIRST_PAPERS + this.result.value.counts.selected);
        if (!this.running.value) await this.#read(MOST_PAPERS);
      }
    } catch (error) {
      this.#isBehind = true;
      this.error.value = error;
    }
  }

  async #read(top) {
    const before = this.result.value;
    const result = await api.get(`${this.path}?top=${top}`, this.#leaving.signal);
    this.path = `runs/${result.run}`; // "last" may come to mean another run
    const fresh = placesOf(result.papers);
    const isWhole = result.papers.length >= result.counts.found || top >= MOST_PAPERS;
    const rest = (!isWhole && before?.papers.filter((paper) => !fresh.has(paper.id))) || [];
    const papers = [...result.papers, ...rest].map((paper, at) => ({ ...paper, rank: at + 1 }));
    batch(() => {
      this.result.value = { ...result, papers };
      this.error.value = null;
    });
    if (before && before.state !== result.state) readRuns();
  }

  async #command(name, path, body) {
    if (this.waitingFor.value) return;
    this.waitingFor.value = name;
    try {
      await this.marks.inTurn(() => {});
      await api.post(path, body);
    } finally {
      await this.refresh();
      this.waitingFor.value = null;
      this.#commands.dispatchEvent(new Event("done"));
    }
  }

  /** An idle run's stream ends at once, so this also notices a Search on from another tab. */
  async #listen(signal) {
    if (this.error.value) this.refresh();
    for await (const { id, state } of api.events(`${this.path}/events`, this.#lastStep, signal)) {
      this.#lastStep = id ?? this.#lastStep;
      if (state !== this.result.value?.state || this.#isBehind) this.refresh();
    }
  }

  /** A browser allows six connections to a server, so a hidden tab gives its own up. */
  async #poll(read, between = BETWEEN_POLLS) {
    while (!this.#leaving.signal.aborted) {
      const round = new AbortController();
      const signal = AbortSignal.any([this.#leaving.signal, round.signal]);
      document.addEventListener("visibilitychange", () => round.abort(), { signal });
      try {
        if (!document.hidden) await read(signal);
      } catch (error) {
        if (!signal.aborted) this.error.value = error;
      }
      await new Promise((goOn) => {
        signal.addEventListener("abort", goOn);
        addEventListener("focus", goOn, { signal });
        this.#commands.addEventListener("done", goOn, { signal });
        setTimeout(goOn, signal.aborted ? 0 : between);
      });
      round.abort();
    }
  }
}
