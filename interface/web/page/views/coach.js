// From an account name or a file to a report, preparation or puzzles.

import { get, post, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { tab } from "../storage.js";
import { notify, report } from "../toast.js";
import { button, confirmed, count, field, filePicker, iconButton, SCALES, segments } from "../widgets.js";
import { accountFields } from "./account.js";
import { reportCards } from "./coach-report.js";
import { eachFile } from "./import.js";
import { Job } from "./job.js";

export const TITLES = { report: "Making the report", prepare: "Preparing", puzzles: "Making puzzles" };
const JOBS = [
  ["report", "Report"],
  ["prepare", "Prepare"],
  ["puzzles", "Puzzles"],
];
const ABOUT = {
  report: ["Compares the newest 200 games with what peers would play, and says what to work on.", "Make report"],
  prepare: ["Shows an opponent’s openings, and the lines that score best against them.", "Find lines"],
  puzzles: ["Turns the mistakes of the newest 200 games into puzzles.", "Make puzzles"],
};
const ORIGINS = [
  ["account", "An account"],
  ["files", "Files"],
];
const COLOURS = [
  ["white", "They have White"],
  ["black", "They have Black"],
];
const SPEEDS = ["Bullet", "Blitz", "Rapid", "Classical", "Correspondence"];

/** "alex on Lichess", or the name alone for games over the board. */
const nameWithSite = ({ name, site }) => (site === "fide" ? name : `${name} on ${SCALES[site]}`);

export class CoachView {
  keys = {};
  layout = "page";
  #uploads = [];

  constructor(_stage, go) {
    this.go = go;
    this.job = new Job("coaching", "coaching", {
      title: ({ job }) => TITLES[job],
      busy: (running) => (this.form.hidden = running),
      finish: (job) => this.#finish(job),
    });
    this.account = accountFields();
    this.origin = segments("Where the games are", ORIGINS, "account", () => this.#arrange());
    this.named = h("div.row.account", this.account.site, this.account.name);
    this.player = h("select");
    this.files = h("p.muted");
    this.whose = h("div.stack", this.files, field("Whose games", this.player));
    this.dropped = h(
      "div.stack",
      filePicker("Drop files of games here", (files) => this.drop(files)),
      this.whose,
    );
    this.kind = segments("What to make", JOBS, tab.load("coach")?.job ?? "report", () => this.#arrange());
    this.about = h("p.muted");
    this.colour = segments("Their colour", COLOURS, "white");
    this.moves = h("input", { placeholder: "From the start, or such as e4 c5", maxlength: 2000 });
    this.against = h("div.stack", this.colour, field("After the moves", this.moves));
    this.speed = h(
      "select",
      h("option", { value: "" }, "Every speed"),
      SPEEDS.map((name) => h("option", { value: name.toLowerCase() }, name)),
    );
    this.problem = h("p.problem", { role: "alert" });
    this.submit = h("button.primary", { type: "submit" });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#start().catch((error) => fill(this.problem, error.message));
    };
    this.form = h(
      "form.card.stack",
      { onsubmit, oninput: () => fill(this.problem) },
      [this.origin, this.named, this.dropped, field("Speed of the games", this.speed)],
      [this.kind, this.about, this.against, this.problem, this.submit],
    );
    this.kept = h("section.card.stack", { hidden: true });
    this.report = h("div.stack.report");
    const lead = "What to work on, what to play against someone, and puzzles from your own mistakes.";
    this.parts = [
      h("div.page", h("h1", "Coach"), h("p.lead", lead), this.job.element, this.form, this.kept, this.report),
    ];
    this.#arrange();
    this.#showReport(tab.load("report"));
  }

  open() {
    fill(this.problem);
    this.resume();
  }

  resume() {
    this.job.resume();
    this.#listKept().catch(report);
  }

  close() {
    this.job.pause();
  }

  async drop(files) {
    const old = this.#uploads.splice(0);
    this.origin.value = "files";
    fill(this.problem);
    try {
      await Promise.all(old.map(({ id }) => remove(`uploads/${id}`)));
      const problems = await eachFile(files, async (file) => {
        this.#uploads.push({ ...(await post("uploads", file)), name: file.name });
      });
      fill(this.problem, problems.join("\n"));
      const uploads = this.#uploads.map(({ id }) => id);
      const { people } = uploads.length ? await post("people", { uploads, listed: 2000 }) : { people: [] };
      const option = ({ name, games }) => h("option", { value: name }, `${name} (${count(games, "game")})`);
      fill(this.player, people.map(option));
    } catch (error) {
      fill(this.problem, error.message);
    }
    fill(this.files, this.#uploads.map(({ name }) => name).join(", "));
    this.#arrange();
  }

  #arrange() {
    const [about, action] = ABOUT[this.kind.value];
    const fromAccount = this.origin.value === "account";
    this.named.hidden = !fromAccount;
    this.dropped.hidden = fromAccount;
    this.whose.hidden = !this.#uploads.length;
    this.against.hidden = this.kind.value !== "prepare";
    fill(this.about, about);
    fill(this.submit, action);
  }

  async #start() {
    const account = this.account.value();
    const games =
      this.origin.value === "account"
        ? { account }
        : { uploads: this.#uploads.map(({ id }) => id), player: this.player.value };
    if (games.account && !account.name) throw new Refusal("Type the name of an account first.");
    const request = {
      ...games,
      job: this.kind.value,
      speed: this.speed.value,
      colour: this.colour.value,
      moves: this.moves.value,
    };
    tab.save("coach", request);
    await this.job.start(request);
  }

  #finish({ state, error, job, result, warnings }) {
    if (state === "failed") fill(this.problem, error);
    if (state !== "done") return;
    if (job === "report") {
      tab.save("report", { ...result, warnings });
      this.#showReport({ ...result, warnings });
      return setTimeout(() => this.report.scrollIntoView());
    }
    if (job === "prepare") this.go("prepare", { id: result.preparation });
    else if (result.deck) this.go("puzzles", { deck: result.deck });
    else fill(this.problem, `In ${count(result.games, "game")}, no mistake has one clearly best move.`);
    if (warnings.length) notify(warnings.join("\n"));
  }

  #showReport(made) {
    fill(this.report, made && reportCards(made, this.go));
  }

  async #listKept() {
    const { decks, problems } = await get("decks");
    const { preparations } = await get("preparations");
    const entry = (name, detail, ...controls) =>
      h("li", h("span.avatar", { "aria-hidden": "true" }, [...name][0]), h("b", name, h("small", detail)), controls);
    const deck = ({ id, waiting, puzzles, ...person }) => {
      const name = nameWithSite(person);
      return entry(
        name,
        `${waiting} of ${count(puzzles, "puzzle")} waiting`,
        iconButton(`Delete the puzzles of ${name}`, "bin", () => this.#delete(id, name).catch(report)),
        button("Solve", "play", () => this.go("puzzles", { deck: id })),
      );
    };
    const preparation = ({ id, name, colour }) =>
      entry(
        name,
        `Preparation for when they have ${colour}`,
        button("Open", "branch", () => this.go("prepare", { id })),
      );
    fill(
      this.kept,
      h("h2", "Go on with"),
      h("ul.partners.kept", preparations.map(preparation), decks.map(deck)),
      problems.map((problem) => h("p.problem", problem)),
    );
    this.kept.hidden = !(preparations.length || decks.length || problems.length);
  }

  async #delete(id, name) {
    if (!(await confirmed(`Delete the puzzles of ${name}?`, "Your progress goes with them.", "Delete"))) return;
    await remove(`decks/${id}`);
    await this.#listKept();
  }
}
