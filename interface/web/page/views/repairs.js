// Where a person's own openings go wrong, and where their games left their repertoire.

import { get, post, put, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { Tree } from "../game/tree.js";
import { setOut } from "../navigation.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { button, download, filePicker, iconButton, openDialog, segments } from "../widgets.js";
import { eachFile, recordOf } from "./import.js";
import { Job } from "./job.js";
import { departureCards, gamesCard, openingsCard, repairCard } from "./repair-cards.js";

const PARTS = [
  ["repairs", "Repairs"],
  ["repertoire", "Repertoire"],
];
const OWNERS = [
  ["", "Automatic"],
  ["white", "For White"],
  ["black", "For Black"],
];
const ABOUT_REPERTOIRES =
  "Drop a Lichess study, a Chessable course or your own lines as PGN, to see where each game left them and to " +
  "drill them. The files are kept for the next check.";

export class RepairsView {
  under = "coach";
  layout = "page";
  keys = {};
  #id;
  #made;
  #isOpen = false;

  constructor(_stage, go) {
    this.go = go;
    this.job = new Job("coaching", "repairing", {
      title: ({ title }) => title,
      busy: (running) => (this.filesCard.inert = running),
      finish: ({ state, error, warnings }) => {
        if (state === "failed") fill(this.problem, error);
        fill(this.warnings, warnings?.join("\n"));
        return this.#load().catch(report);
      },
    });
    this.head = h("div.stack.opener");
    this.part = segments("What to show", PARTS, tab.load("repairs-part") ?? "repairs", () => this.#arrange());
    this.repairs = h("div.stack");
    this.files = h("div.stack");
    this.problem = h("p.problem", { role: "alert" });
    this.warnings = h("p.warning");
    const picker = filePicker("Drop a repertoire here", (files) => this.drop(files));
    this.filesCard = h("section.card.stack", this.files, picker, this.problem, this.warnings);
    this.departures = h("div.stack");
    this.repertoire = h("div.stack", this.filesCard, this.departures);
    this.parts = [h("div.page.repairs", this.head, this.part, this.job.element, this.repairs, this.repertoire)];
    this.#arrange();
  }

  open(wish) {
    this.#isOpen = true;
    this.#id = wish?.id ?? tab.load("repairs");
    tab.save("repairs", this.#id);
    if (this.#id !== this.#made?.id) [this.head, this.repairs, this.files, this.departures].forEach((part) => fill(part));
    if (wish) scrollTo(0, 0);
    [this.problem, this.warnings].forEach((part) => fill(part));
    if (this.#id) this.resume();
    else this.go("coach");
  }

  resume() {
    this.job.resume();
    this.#load().catch((error) => {
      if (error instanceof Refusal && this.#isOpen) this.go("coach");
      report(error);
    });
  }

  close() {
    this.#isOpen = false;
    this.job.pause();
  }

  /** Add files to the repertoire. A wrong one is named, and costs no other. */
  async drop(files) {
    this.part.value = "repertoire";
    this.#arrange();
    const problems = await eachFile(files, (file) => post(this.#fileRoute(file.name), file));
    if (problems.length < files.length) await this.#change();
    if (problems.length) fill(this.problem, problems.join("\n"));
  }

  #fileRoute(name) {
    return `repertoire/${this.#id}?${new URLSearchParams({ name })}`;
  }

  /** Wait for a `request` that changes the repertoire, if there is one, and check the games again. */
  async #change(request) {
    fill(this.problem);
    try {
      await request;
      await this.#load();
      await this.job.start({}, `repairs/${this.#id}`);
    } catch (error) {
      fill(this.problem, error.message);
    }
  }

  #arrange() {
    tab.save("repairs-part", this.part.value);
    this.repairs.hidden = this.part.value !== "repairs";
    this.repertoire.hidden = !this.repairs.hidden;
  }

  async #load() {
    const made = await get(`repairs/${this.#id}`);
    const isDrawn = this.head.hasChildNodes() && JSON.stringify(made) === JSON.stringify(this.#made);
    if (made.id !== this.#id || isDrawn) return;
    this.#made = made;
    const actions = {
      analyse: (entry, lines) => this.#analyse(entry, lines).catch(report),
      listGames: (entry) => this.#listGames(entry),
    };
    const save = button("PGN", "download", () => download(`repairs for ${made.name}`, made.pgn));
    fill(
      this.head,
      h("h1", `Openings of ${made.name}`),
      h("p.lead", made.summary),
      made.incomplete.map((sentence) => h("p.warning", sentence)),
    );
    fill(
      this.repairs,
      made.repairs.length > 0 && [
        h("div.row", this.#drillButton("Drill these lines", "repairs"), save),
        h("ol.stack", made.repairs.map((repair) => repairCard(repair, actions))),
      ],
      openingsCard(made.openings),
    );
    this.#showFiles();
    fill(
      this.departures,
      departureCards(made.departures, actions),
      gamesCard(made.game_departures, (key, ply) => this.#openGame(key, ply).catch(report)),
    );
  }

  #drillButton(label, theme) {
    const { deck } = this.#made;
    return deck && button(label, "play", () => this.go("puzzles", { deck, theme }), "primary");
  }

  #showFiles() {
    const { files, repertoires, stale } = this.#made;
    const entry = ({ name, colour }) => {
      const onchange = ({ target }) => this.#change(put(this.#fileRoute(name), { colour: target.value || null }));
      const option = ([value, text]) => h("option", { value, selected: value === (colour ?? "") }, text);
      return h(
        "li.row",
        h("b", name),
        h("select", { onchange, "aria-label": `The colour of ${name}` }, OWNERS.map(option)),
        iconButton(`Remove ${name}`, "bin", () => this.#change(remove(this.#fileRoute(name)))),
      );
    };
    const unchecked = h(
      "div.row.apart",
      h("p.warning", "Your games have not been checked against these files yet."),
      button("Check", null, () => this.#change()),
    );
    fill(
      this.files,
      repertoires.length ? repertoires.map(({ text }) => h("p", text)) : h("p.muted", ABOUT_REPERTOIRES),
      repertoires.length > 0 && h("div.row", this.#drillButton("Drill my repertoire", "repertoire")),
      files.length > 0 && h("ul.repertoire-files", files.map(entry)),
      stale && unchecked,
    );
  }

  /** Open an entry's position in Analyse, with each of `lines` as a variation from there. */
  async #analyse({ moves, colour }, lines) {
    const isWanted = setOut("analyse");
    const treeOf = async (line) => (await recordOf(`1. ${[...moves, ...line].join(" ")}`)).tree;
    const trees = await Promise.all(lines.map((line) => treeOf(line.filter(Boolean))));
    const tree = new Tree({ ...trees[0], flipped: colour === "black" });
    trees.toReversed().forEach((each) => tree.merge(each));
    tree.current = tree.at(moves.length);
    if (isWanted()) this.go("analyse", { record: { tags: {}, tree: tree.toJSON(), state: {} } });
  }

  #listGames({ games, fen }) {
    const entry = ({ key, title }) =>
      h("li", h("button", { type: "button", onclick: () => this.#openGame(key, fen).catch(report) }, title));
    openDialog("Open a game", h("ul.game-links", games.map(entry)));
  }

  /** Open a game in Review after so many plies or, if `place` is a FEN, after the move that was played there. */
  async #openGame(key, place) {
    const isWanted = setOut("review");
    const { pgn, colour: side } = await get(`repairs/${this.#id}/games/${key}`);
    const { tags, tree, state } = await recordOf(pgn, side === "black");
    if (!isWanted()) return;
    const isThere = ({ fen }) => fen.split(" ", 4).join() === place.split(" ", 4).join();
    const plies = typeof place === "string" ? [tree.start, ...tree.nodes].findIndex(isThere) + 1 : place;
    this.go("review", { record: { tags, tree: { ...tree, cursor: plies }, state: { ...state, side } } });
  }
}
