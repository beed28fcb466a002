// Choosing what a sparring partner learns from: the files, the names in them, and its own name.

import { coalesced, post } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { confirmed, count, field, filePicker, ShortList } from "../widgets.js";
import { accountBox } from "./account.js";
import { DroppedFiles } from "./dropped-files.js";

export const NAME_LENGTH = 60;
const ACCOUNT_GAMES = 1000;
const BLANK = { ticked: null, name: "" };

export class PartnerForm {
  /** `ticked` is null until there are names. */
  #draft = tab.load("partner") ?? BLANK;
  #people = [];

  /** `begin` gets the request for the partner. */
  constructor(begin) {
    this.begin = begin;
    this.problem = h("p.problem", { role: "alert" });
    this.files = new DroppedFiles("partner-files", this.problem, () => this.#findPeople());
    this.incomplete = h("p.warning", { role: "status" });
    this.people = new ShortList("ul.choices", "Search the names", 40, {
      textOf: ({ name }) => name,
      entry: (person) => this.#entry(person),
      pinned: ({ name }) => this.#draft.ticked?.includes(name),
    });
    this.total = h("p.total", { role: "status" });
    this.name = h("input", {
      required: true,
      maxlength: NAME_LENGTH,
      value: this.#draft.name,
      oninput: () => this.#change({ name: this.name.value }),
    });
    const legend = h("legend", "Who should it play like? Tick every name that the person goes by.");
    this.choice = h(
      "div.stack",
      { hidden: true },
      h("fieldset", legend, this.people.element),
      this.total,
      field("Partner’s name", this.name),
      h("button.primary", { type: "submit" }, "Make partner"),
    );
    const onsubmit = (event) => {
      event.preventDefault();
      this.files.inTurn(() => this.#submit());
    };
    const limit = `up to ${roster.upload_megabytes} MB each`;
    const note = `PGN, JSON, CSV or Parquet from Lichess, Chess.com or any database, ${limit}. A few hundred games are plenty.`;
    this.element = h(
      "form.card.stack",
      { onsubmit, oninput: () => fill(this.problem) },
      filePicker("Drop files of games here", (files) => this.drop(files)),
      accountBox(
        ACCOUNT_GAMES,
        (file, incomplete) => this.drop([Object.assign(file, { incomplete })]),
        (message) => fill(this.problem, message),
      ),
      h("p.muted", note),
      this.files.element,
      this.incomplete,
      this.choice,
      this.problem,
    );
  }

  #change(changes) {
    this.#draft = { ...this.#draft, ...changes };
    tab.save("partner", this.#draft);
  }

  drop(files) {
    this.files.add(files);
  }

  resume() {
    this.files.resume();
  }

  clear() {
    this.#change(BLANK);
    this.files.discard();
  }

  /** A sentence for whatever is missing or stale among the games that came from accounts. */
  get missing() {
    return this.files.uploads.flatMap(({ incomplete }) => incomplete ?? []);
  }

  get #ticked() {
    return this.#people.map(({ name }) => name).filter((name) => this.#draft.ticked?.includes(name));
  }

  async #findPeople() {
    const uploads = this.files.ids;
    fill(this.incomplete, this.missing.join("\n"));
    this.#people = uploads.length ? (await post("people", { uploads, listed: null })).people : [];
    this.choice.hidden = !this.#people.length;
    const { ticked } = this.#draft;
    // The commonest name is the likely one, unless the user's own choice still applies.
    const stands = ticked && (!ticked.length || this.#ticked.length);
    if (this.#people.length && !stands) this.#change({ ticked: [this.#people[0].name] });
    this.people.show(this.#people);
    this.#summarise();
  }

  #entry({ name, games }) {
    const onchange = ({ target }) => {
      const others = this.#draft.ticked.filter((each) => each !== name);
      this.#change({ ticked: target.checked ? [...others, name] : others });
      this.#summarise();
    };
    const box = h("input", { type: "checkbox", checked: this.#draft.ticked.includes(name), onchange });
    return h("li", h("label", box, h("b", name), h("span.muted", count(games, "game"))));
  }

  #plan(name) {
    return post("plans", { uploads: this.files.ids, players: this.#ticked, name });
  }

  #summarise() {
    if (!this.#draft.name) this.name.value = this.#ticked[0]?.slice(0, NAME_LENGTH) ?? "";
    fill(this.total, this.#ticked.length ? "Counting the games…" : "No name is ticked.");
    this.#count();
  }

  /** Games that are in two files, or between two ticked names, count once. */
  #count = coalesced(async () => {
    const ticked = this.#ticked;
    if (!ticked.length) return;
    const plan = await this.#plan().catch(() => undefined);
    if (JSON.stringify(ticked) !== JSON.stringify(this.#ticked)) return;
    fill(this.total, plan && `It will learn from ${count(plan.games, "game")} of ${ticked.join(" / ")}.`);
    // Someone with the same name on another site may have a partner already.
    if (plan?.name && !this.#draft.name) this.name.value = plan.name;
  });

  async #submit() {
    const players = this.#ticked;
    const uploads = this.files.ids;
    if (!players.length) throw new Error("Tick the person to imitate.");
    const { name, taken } = await this.#plan(this.#draft.name);
    if (taken && !this.element.isConnected) return;
    const warning = `You already have a partner called ${taken}. The new one would take its place for good.`;
    if (taken && !(await confirmed(`Replace ${taken}?`, warning, "Replace"))) return;
    await this.begin({ uploads, players, name, replace: Boolean(taken), exact: true });
  }
}
