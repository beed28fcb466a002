// Making a sparring partner from someone's games, and the partners made so far.

import { put, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { report } from "../toast.js";
import { button, confirmed, count, field, iconButton, openDialog, percent } from "../widgets.js";
import { Job } from "./job.js";
import { NAME_LENGTH, PartnerForm } from "./partner-form.js";

const pathOf = ({ id }) => `partners/${encodeURIComponent(id)}`;

export class PartnersView {
  keys = {};
  layout = "page";

  constructor(_stage, go) {
    this.go = go;
    this.form = new PartnerForm((wish) => this.job.start(wish));
    this.job = new Job("imitations", "imitation", {
      title: ({ name }) => `Learning to play like ${name}`,
      busy: (running) => (this.form.element.hidden = running),
      finish: (job) => this.#finish(job),
      adopts: true,
    });
    this.list = h("section.card.stack");
    this.element = h(
      "div.page",
      h("h1", "Make a sparring partner"),
      h(
        "p.lead",
        "Give annchess someone’s games, and it learns to play as they do: openings, habits and mistakes.",
      ),
      this.job.element,
      this.form.element,
      this.list,
    );
    this.parts = [this.element];
  }

  open() {
    fill(this.form.problem);
    this.job.dismiss();
    this.resume();
  }

  resume() {
    this.#listPartners();
    this.form.resume();
    this.job.resume();
  }

  close() {
    this.job.pause();
  }

  drop(files) {
    if (this.job.running) report(new Refusal("A partner is being made. Drop the files again when it is ready."));
    else this.form.drop(files);
  }

  async #finish(job) {
    if (job.state === "failed") fill(this.form.problem, job.error);
    if (job.state !== "done") return;
    // The form is another partner's, if the job was started elsewhere.
    const warnings = [...(job.adopted ? [] : this.form.missing), ...job.warnings];
    if (!job.adopted) this.form.clear();
    await roster.refresh().catch(report);
    fill(
      this.job.element,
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
      warnings.map((warning) => h("p.warning", warning)),
      button(`Play ${job.name}`, "play", () => this.go("play", { opponent: job.player }), "primary"),
    );
    this.job.element.hidden = false;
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
        this.job.dismiss();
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
    this.job.dismiss();
    await roster.refresh();
  }
}
