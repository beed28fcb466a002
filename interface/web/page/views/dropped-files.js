// The files of games that a form has sent to the server. Each drop adds to them, and a wrong file costs no other.

import { post, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { iconButton } from "../widgets.js";
import { eachFile } from "./import.js";

export class DroppedFiles {
  /** Each is { id, name, server, incomplete }. */
  uploads;
  #list = h("ul.files");
  #reading = h("p.muted", { hidden: true });
  element = h("div.stack", { hidden: true }, this.#list, this.#reading);
  /** Files by upload, to send again if the server restarts. A reload forgets them. */
  #files = new Map();
  #busy = Promise.resolve();

  /** The tab remembers the list under `key`. Failures go into the element `problem`. `changed()` may be async. */
  constructor(key, problem, changed) {
    Object.assign(this, { key, problem, changed });
    this.#keep(tab.load(key) ?? []);
  }

  get ids() {
    return this.uploads.map(({ id }) => id);
  }

  /** Run `action` after those before it, so that files dropped in quick succession all arrive. It may return problems. */
  inTurn(action, { quietly = false } = {}) {
    if (!quietly) fill(this.problem);
    // The chain must never be left rejected, or no later action would run.
    this.#busy = this.#busy
      .then(action)
      .catch((error) => [error.message])
      .then((problems) => problems?.length && fill(this.problem, problems.join("\n")));
    return this.#busy;
  }

  add(files) {
    return this.inTurn(() => this.#send(files));
  }

  /** Take away the uploads with these ids, by default all. */
  discard(ids = this.ids) {
    const forget = async () => {
      this.#keep(this.uploads.filter(({ id }) => !ids.includes(id)));
      for (const id of ids) {
        this.#files.delete(id);
        await remove(`uploads/${id}`);
      }
      await this.changed();
    };
    return this.inTurn(forget, { quietly: true });
  }

  /** Make good what a restart of the server has lost. */
  resume() {
    const sendAgain = async () => {
      const lost = this.uploads.filter(({ server }) => server !== roster.server);
      this.#keep(this.uploads.filter((upload) => !lost.includes(upload)));
      const gone = lost.filter(({ id }) => !this.#files.has(id));
      const problems = await this.#send(lost.map(({ id }) => this.#files.get(id)).filter(Boolean));
      return [...problems, ...gone.map(({ name }) => `${name}: the server was restarted, so drop it again.`)];
    };
    return this.inTurn(sendAgain, { quietly: true });
  }

  async #send(files) {
    const problems = await eachFile(files, async (file) => {
      const most = roster.upload_files;
      if (this.uploads.length >= most) throw new Error(`Up to ${most} files can be used together.`);
      this.#show(`Reading ${file.name}…`);
      const { id } = await post("uploads", file);
      this.#files.set(id, file);
      this.#keep([...this.uploads, { id, name: file.name, server: roster.server, incomplete: file.incomplete }]);
    });
    this.#show();
    await this.changed();
    return problems;
  }

  #keep(uploads) {
    this.uploads = uploads;
    tab.save(this.key, uploads);
    const chip = ({ id, name }) => {
      const discard = () => {
        fill(this.problem);
        this.discard([id]);
      };
      return h("li", h("span", name), iconButton(`Remove ${name}`, "close", discard));
    };
    fill(this.#list, uploads.map(chip));
    this.#show();
  }

  #show(reading) {
    fill(this.#reading, reading);
    this.#reading.hidden = !reading;
    this.element.hidden = !reading && !this.uploads.length;
  }
}
