// Making a sparring partner from someone's games, and the partners made so far.

import { get, post, put, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { button, capital, confirmed, count, field, iconButton, openDialog, percent } from "../widgets.js";
import { NAME_LENGTH, PartnerForm } from "./partner-form.js";

const POLL_MS = 500;
const pathOf = ({ id }) => `partners/${encodeURIComponent(id)}`;

export class PartnersView {
  keys = {};
  layout = "page";
  #job = tab.load("imitation");
  #polling;

  constructor(_stage, go) {
    this.go = go;
    this.form = new PartnerForm(async (wish) => {
      tab.save("imitation", (this.#job = (await post("imitations", wish)).id));
      await this.#poll();
    });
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
      this.form.element,
      this.list,
    );
    this.parts = [this.element];
  }

  open() {
    fill(this.form.problem);
    this.progress.hidden ||= !this.#job;
    this.resume();
  }

  resume() {
    this.#listPartners();
    this.form.resume();
    if (this.#job) this.#poll();
  }

  close() {
    clearTimeout(this.#polling);
  }

  drop(files) {
    if (this.#job) report(new Refusal("A partner is being made. Drop the files again when it is ready."));
    else this.form.drop(files);
  }

  async #poll() {
    const id = this.#job;
    const again = () => {
      clearTimeout(this.#polling);
      this.#polling = setTimeout(() => this.element.isConnected && this.#job && this.#poll(), POLL_MS);
    };
    // A reload or a lost connection cuts a request short, and the run goes on regardless.
    const job = await get(`imitations/${id}`).catch(
      (error) => error instanceof Refusal && { state: "failed", error: error.message },
    );
    if (id !== this.#job) return;
    if (!job || job.state === "running") again();
    else tab.save("imitation", (this.#job = null));
    if (job.state === "done") {
      this.form.clear();
      await roster.refresh().catch(report);
    }
    if (job) this.#showJob(job);
  }

  #showJob(job) {
    const running = job.state === "running";
    this.form.element.hidden = running;
    this.progress.hidden = !running && job.state !== "done";
    if (job.state === "failed") fill(this.form.problem, job.error);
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
          h("progress", { "aria-label": "Share done" }),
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
    const entry = (partner) =>
      h(
        "li",
        h("span.avatar", { "aria-hidden": "true" }, [...partner.name][0]),
        h("b", partner.name),
        iconButton(`Rename ${partner.name}`, "edit", () => this.#rename(partner)),
        iconButton(`Delete ${partner.name}`, "bin", () => this.#delete(partner).catch(report)),
        button("Play", "play", () => this.go("play", { opponent: partner.id })),
      );
    fill(
      this.list,
      h("h2", "Your partners"),
      partners.length
        ? h("ul.partners", partners.map(entry))
        : h("p.muted", "None yet. Those you make stay here, even after a restart."),
    );
  }

  #rename(partner) {
    const problem = h("p.problem", { role: "alert" });
    const attributes = { required: true, autofocus: true, maxlength: NAME_LENGTH, value: partner.name };
    const name = h("input", { ...attributes, oninput: () => fill(problem) });
    const onsubmit = async (event) => {
      event.preventDefault();
      try {
        roster.noteRenamed(partner.id, (await put(pathOf(partner), { name: name.value })).id);
        dialog.close();
        this.progress.hidden ||= !this.#job;
        await roster.refresh();
      } catch (error) {
        fill(problem, error.message);
      }
    };
    const submit = h("button.primary", { type: "submit" }, "Rename");
    const form = h("form.stack", { onsubmit }, field("New name", name), problem, submit);
    const dialog = openDialog(`Rename ${partner.name}`, form);
    name.select();
  }

  async #delete(partner) {
    const warning = "Your games against this partner stay, but the partner cannot be brought back.";
    if (!(await confirmed(`Delete ${partner.name}?`, warning, "Delete"))) return;
    await remove(pathOf(partner));
    this.progress.hidden ||= !this.#job;
    await roster.refresh();
  }
}
