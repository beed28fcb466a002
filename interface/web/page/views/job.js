// Follows one of the server's long jobs with a bar and a Cancel button. It outlasts a reload and a closed tab.

import { get, post, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { button, capital, percent } from "../widgets.js";

const POLL_MS = 500;

export class Job {
  element = h("section.card.stack", { hidden: true, "aria-label": "Progress" });
  #id;
  #adoptedId;
  #polling;
  #paused = true;

  /**
   * `path` is the jobs' route, and `key` where this tab remembers its own. `title(job)` heads the bar,
   * `busy(running, job)` follows every answer, and `finish(job)` the last. One that `adopts` also follows a job
   * that was started elsewhere, as in a tab that has been closed. `finish` then finds `job.adopted` true.
   */
  constructor(path, key, { title, busy, finish, adopts = false }) {
    Object.assign(this, { path, key, title, busy, finish, adopts });
    this.#id = tab.load(key);
  }

  get running() {
    return Boolean(this.#id);
  }

  /** Start a job by posting `request` to `path`, and bring its bar into sight. */
  async start(request, path = this.path) {
    try {
      const { id } = await post(path, request);
      this.#remember(id);
    } catch (error) {
      // The refusal may be for another tab's job, which the user then has to see to wait for it or cancel it.
      if (error instanceof Refusal) await this.#adopt();
      throw error;
    }
    await this.#poll();
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** Call while its view is open, and `pause` when that closes. */
  resume() {
    this.#paused = false;
    if (this.#id) this.#poll();
    else this.#adopt().catch(report);
  }

  pause() {
    this.#paused = true;
    clearTimeout(this.#polling);
  }

  /** Take away whatever `finish` put in the bar's place. */
  dismiss() {
    if (!this.#id) this.element.hidden = true;
  }

  #remember(id) {
    this.#id = id;
    tab.save(this.key, id);
  }

  async #adopt() {
    if (!this.adopts) return;
    const { job } = await get(this.path);
    if (!job || this.#id) return;
    this.#adoptedId = job.id;
    this.#remember(job.id);
    if (!this.#paused) await this.#poll();
  }

  /** The job's status, or undefined if no answer came. An outage does not stop a job, but a restart has `lost` it. */
  async #status(id) {
    try {
      return await get(`${this.path}/${id}`);
    } catch (error) {
      return error instanceof Refusal ? { state: "failed", error: error.message, lost: true } : undefined;
    }
  }

  async #poll() {
    const id = this.#id;
    const job = await this.#status(id);
    if (id !== this.#id || this.#paused) return;
    const running = !job || job.state === "running";
    clearTimeout(this.#polling);
    if (running) this.#polling = setTimeout(() => this.#poll(), POLL_MS);
    else this.#remember(null);
    if (!job) return;
    if (running) this.#show(job);
    else await this.#end({ ...job, adopted: id === this.#adoptedId });
    this.busy(running, job);
  }

  async #end(job) {
    const bar = this.element.querySelector("progress");
    await this.finish(job);
    if (!this.element.contains(bar)) return;
    fill(this.element);
    this.element.hidden = true;
  }

  #show(job) {
    const { element } = this;
    // Built once for each job, so that polling never takes the button from under the pointer.
    if (element.dataset.job !== job.id) {
      const cancel = button("Cancel", null, () => remove(`${this.path}/${job.id}`).catch(report));
      fill(
        element,
        h("h2", this.title(job)),
        h("progress", { "aria-label": "Share done" }),
        h("div.row.apart", h("span.muted"), cancel),
      );
      element.dataset.job = job.id;
    }
    element.hidden = false;
    element.querySelector("progress").value = job.share;
    fill(element.querySelector(".muted"), `${capital(job.stage)}… ${percent(job.share)}`);
  }
}
