// Making a sparring partner from someone's games, and the partners made so far.

import { get, post, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { button, capital, count, field, filePicker, iconButton, percent } from "../widgets.js";

const POLL_MS = 500;

export class PartnersView {
  /** Each is { id, name }. */
  #uploads = [];
  #job = tab.load("imitation");
  #polling;
  keys = {};

  constructor(_stage, go) {
    this.go = go;
    this.files = h("ul.files");
    this.people = h("ul.choices", { onchange: () => this.#suggestName() });
    this.name = h("input", {
      required: true,
      maxlength: 60,
      oninput: () => (this.name.dataset.typed = this.name.value),
    });
    this.replace = h("input", { type: "checkbox" });
    this.problem = h("p.problem", { role: "alert" });
    this.choice = h(
      "div.stack",
      { hidden: true },
      h(
        "fieldset",
        h("legend", "Who should it play like? Tick every name that the person goes by."),
        this.people,
      ),
      field("Partner’s name", this.name),
      h("label.row", this.replace, "Replace a partner of that name"),
      h("button.primary", { type: "submit" }, "Make partner"),
    );
    const onsubmit = (event) => {
      event.preventDefault();
      this.#attempt(() => this.#start());
    };
    this.note = h("p.muted");
    const picker = filePicker("Drop PGN exports here", true, (files) => this.drop(files));
    this.form = h("form.card.stack", { onsubmit }, picker, this.note, this.files, this.choice, this.problem);
    this.progress = h("section.card.stack", { hidden: true, "aria-label": "Progress" });
    this.list = h("section.card.stack");
    this.element = h(
      "div.page",
      h("h1", "Make a sparring partner"),
      h(
        "p.lead",
        "Give annchess someone’s games, and it learns to play as they do: openings, habits and mistakes.",
      ),
      this.progress,
      this.form,
      this.list,
    );
    this.#explain();
  }

  get parts() {
    return [this.element];
  }

  open() {
    this.#listPartners();
    if (this.#job) this.#poll();
  }

  close() {
    clearTimeout(this.#polling);
  }

  drop(files) {
    this.#attempt(async () => {
      try {
        for (const file of files) {
          roster.requireSmall(file);
          fill(this.note, `Reading ${file.name}…`);
          this.#uploads.push({ id: (await post("uploads", file).catch(blaming(file))).id, name: file.name });
        }
      } finally {
        await this.#findPeople();
      }
    });
  }

  #explain() {
    fill(
      this.note,
      `Exports from Lichess, Chess.com or any database, up to ${roster.upload_megabytes} MB each. A few hundred games are plenty.`,
    );
  }

  async #attempt(action) {
    fill(this.problem);
    await action().catch((error) => fill(this.problem, error.message));
    this.#explain();
  }

  async #findPeople() {
    const discard = (upload) => () => {
      this.#uploads = this.#uploads.filter((each) => each !== upload);
      this.#attempt(() => this.#findPeople());
    };
    fill(
      this.files,
      this.#uploads.map((each) =>
        h("li", h("span", each.name), iconButton(`Remove ${each.name}`, "close", discard(each))),
      ),
    );
    this.choice.hidden = true;
    if (!this.#uploads.length) return;
    const { people } = await post("people", { uploads: this.#uploads.map(({ id }) => id) });
    const entry = ({ name, games }, index) =>
      h(
        "li",
        h(
          "label",
          h("input", { type: "checkbox", value: name, checked: !index }),
          h("b", name),
          h("span.muted", count(games, "game")),
        ),
      );
    fill(this.people, people.map(entry));
    this.#suggestName();
    this.choice.hidden = false;
  }

  get #chosen() {
    return [...this.people.querySelectorAll(":checked")].map((box) => box.value);
  }

  #suggestName() {
    if (!this.name.dataset.typed) this.name.value = this.#chosen[0]?.slice(0, this.name.maxLength) ?? "";
  }

  async #start() {
    if (!this.#chosen.length) throw new Error("Tick the person to imitate.");
    const uploads = this.#uploads.map(({ id }) => id);
    const wish = { uploads, players: this.#chosen, name: this.name.value, replace: this.replace.checked };
    tab.save("imitation", (this.#job = (await post("imitations", wish)).id));
    await this.#poll();
  }

  async #poll() {
    clearTimeout(this.#polling);
    const again = () => (this.#polling = setTimeout(() => this.element.isConnected && this.#poll(), POLL_MS));
    try {
      const job = await get(`imitations/${this.#job}`);
      if (job.state === "running") again();
      else tab.save("imitation", (this.#job = null));
      if (job.state === "done") {
        this.#uploads = [];
        await Promise.all([roster.refresh(), this.#findPeople()]);
        this.#listPartners();
      }
      this.#showJob(job);
    } catch (error) {
      // A reload or a lost connection cuts a request short, and the run goes on regardless.
      if (this.#job && !(error instanceof Refusal)) return again();
      tab.save("imitation", (this.#job = null));
      this.#showJob({ state: "failed", error: error.message });
    }
  }

  #showJob(job) {
    const running = job.state === "running";
    this.form.hidden = running;
    this.progress.hidden = !running && job.state !== "done";
    if (job.state === "failed") fill(this.problem, job.error);
    if (job.state === "done") {
      fill(
        this.progress,
        h("h2", `${job.name} is ready`),
        h(
          "p",
          `It learned from ${count(job.games, "game")}. `,
          job.after != null && [
            "In games it had not seen, it predicts ",
            h("b", percent(job.after, 1)),
            " of their moves; the general model predicts ",
            h("b", percent(job.before, 1)),
            ".",
          ],
        ),
        button(`Play ${job.name}`, "play", () => this.go("play", { opponent: job.player }), "primary"),
      );
    } else if (running) {
      // Built once for each job, so that polling never takes the button from under the pointer.
      if (this.progress.dataset.job !== job.id) {
        const cancel = button("Cancel", null, () => remove(`imitations/${job.id}`).catch(report));
        fill(
          this.progress,
          h("h2", `Learning to play like ${job.name}`),
          h("progress"),
          h("div.row.apart", h("span.muted"), cancel),
        );
        this.progress.dataset.job = job.id;
      }
      this.progress.querySelector("progress").value = job.share;
      fill(this.progress.querySelector(".muted"), `${capital(job.stage)}… ${percent(job.share)}`);
    }
  }

  #listPartners() {
    const partners = roster.players.filter((player) => player.partner);
    const entry = ({ id, name }) =>
      h(
        "li",
        h("span.avatar", [...name][0]),
        h("b", name),
        button("Play", "play", () => this.go("play", { opponent: id })),
      );
    fill(
      this.list,
      h("h2", "Your partners"),
      partners.length
        ? h("ul.partners", partners.map(entry))
        : h("p.muted", "None yet. Those you make stay here, even after a restart."),
    );
  }
}

const blaming = (file) => (error) => {
  throw new Error(`${file.name}: ${error.message}`);
};
