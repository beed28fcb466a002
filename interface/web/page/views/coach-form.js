// The Coach's two forms, which both ask whose games to study: one sets a person up, and one prepares against them.

import { post, Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { count, field, filePicker, segments } from "../widgets.js";
import { accountFields } from "./account.js";
import { DroppedFiles } from "./dropped-files.js";

const NAMES_LISTED = 2000;
const ORIGINS = [
  ["account", "An account"],
  ["files", "Files"],
];
const COLOURS = [
  ["white", "They have White"],
  ["black", "They have Black"],
];
const SPEEDS = ["Bullet", "Blitz", "Rapid", "Classical", "Correspondence"];

class GamesForm {
  /** The name to choose once the files have it: the user's own choice, or the person whose page they were dropped on. */
  #wantedName;

  /** `job` names what it starts. `begin(request)` gets the games, the speed and what `more()` makes of the `fields`. */
  constructor(job, { title, lead, action, fields, more = () => ({}) }, begin) {
    this.problem = h("p.problem", { role: "alert" });
    this.files = new DroppedFiles(`${job}-files`, this.problem, () => this.#listNames());
    this.account = accountFields(`${job}-account`);
    const origin = this.files.ids.length ? "files" : "account";
    this.origin = segments("Where the games are", ORIGINS, origin, () => this.#arrange());
    this.named = h("div.row.account", this.account.site, this.account.name);
    this.player = h("select", { onchange: () => (this.#wantedName = this.player.value) });
    this.whose = field("Whose games", this.player);
    const picker = filePicker("Drop files of games here", (files) => this.drop(files));
    this.dropped = h("div.stack", picker, this.files.element, this.whose);
    this.speed = h(
      "select",
      h("option", { value: "" }, "Every speed"),
      SPEEDS.map((name) => h("option", { value: name.toLowerCase() }, name)),
    );
    const onsubmit = (event) => {
      event.preventDefault();
      this.files.inTurn(() => begin({ job, ...this.#games(), speed: this.speed.value, ...more() }));
    };
    this.element = h(
      "form.card.stack",
      { onsubmit, oninput: () => fill(this.problem) },
      h("div", h("h2", title), h("p.muted", lead)),
      [this.origin, this.named, this.dropped, field("Speed of the games", this.speed), fields],
      [this.problem, h("button.primary.starts-job", { type: "submit" }, action)],
    );
    this.#arrange();
  }

  /** Add files to those dropped before. They are probably more games of `person`, if one is given. */
  drop(files, person) {
    if (person) {
      this.#wantedName = person.name;
      this.speed.value = person.speed ?? "";
    }
    this.origin.value = "files";
    this.#arrange();
    this.files.add(files);
  }

  #games() {
    if (this.origin.value === "files") {
      if (!this.files.ids.length) throw new Refusal("Drop a file of games first.");
      return { uploads: this.files.ids, player: this.player.value };
    }
    const account = this.account.value();
    if (!account.name) throw new Refusal("Type the name of an account first.");
    return { account };
  }

  async #listNames() {
    const uploads = this.files.ids;
    const { people } = uploads.length ? await post("people", { uploads, listed: NAMES_LISTED }) : { people: [] };
    const option = ({ name, games }) => h("option", { value: name }, `${name} (${count(games, "game")})`);
    fill(this.player, people.map(option));
    if (people.some(({ name }) => name === this.#wantedName)) this.player.value = this.#wantedName;
    this.#arrange();
  }

  #arrange() {
    const fromAccount = this.origin.value === "account";
    this.named.hidden = !fromAccount;
    this.dropped.hidden = fromAccount;
    this.whose.hidden = !this.player.options.length;
  }
}

export function personForm(begin) {
  const words = {
    title: "Whose games should the coach study?",
    lead:
      "It finds where you lose points that a stronger player would keep, and makes drills from your own games. " +
      "Each person is set up once, and games that you add later join their own.",
    action: "Make the plan",
  };
  return new GamesForm("report", words, begin);
}

export function opponentForm(begin) {
  const colour = segments("Their colour", COLOURS, "white");
  const moves = h("input", { placeholder: "From the start, or such as e4 c5", maxlength: 2000 });
  const parts = {
    title: "Prepare for an opponent",
    lead: "See their openings, and the lines that score best against them.",
    action: "Find lines",
    fields: [colour, field("After the moves", moves)],
    more: () => ({ colour: colour.value, moves: moves.value }),
  };
  return new GamesForm("prepare", parts, begin);
}
