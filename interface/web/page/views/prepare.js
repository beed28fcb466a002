// An opponent's opening tree beside the board, and the stored lines to play against them.

import { describe, get, post, Refusal } from "../api.js";
import { other, turnOf } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { YOU } from "../game/game.js";
import { Notation } from "../game/notation.js";
import { moverOf, pathTo, Tree } from "../game/tree.js";
import { setOut } from "../navigation.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { notify, report } from "../toast.js";
import { button, capital, count, download, percent } from "../widgets.js";
import { Job } from "./job.js";
import { gameAgainst } from "./new-game.js";

export class PrepareView {
  under = "coach";
  layout = "game";
  #id;
  #made;
  #tree;
  #isOpen = false;
  /** The node whose games are listed, or on their way. */
  #listed;

  constructor(stage, go) {
    Object.assign(this, { stage, go });
    this.notation = new Notation(stage, "Move for both sides to follow their games.", () => []);
    this.keys = { ...this.notation.keys, f: () => stage.flip(), Escape: () => stage.putBack() };
    const busy = (running) => this.side.classList.toggle("busy", running);
    this.search = new Job("coaching", "preparing", {
      title: ({ title }) => title,
      busy,
      finish: async (job) => {
        if (this.#settled(job)) await this.#load().catch(report);
      },
    });
    this.learning = new Job("imitations", "prepared-partner", {
      title: ({ name }) => `Learning to play like ${name}`,
      busy,
      finish: async (job) => {
        if (this.#settled(job)) await this.#meet(job.player).catch(report);
      },
    });
    this.title = h("div.title");
    this.reached = h("div.title");
    this.branches = h("div.branches", { tabindex: 0, role: "group", "aria-label": "Their games" });
    this.lines = h("ul.prepared");
    const action = (label, symbol, task) => button(label, symbol, () => task().catch(report), "action");
    this.side = h(
      "div.side-by.preparing",
      h(
        "aside.card.panel",
        { "aria-label": "Moves" },
        h("header", this.title),
        this.search.element,
        this.learning.element,
        this.notation.list,
        this.notation.steps,
        h(
          "div.actions",
          action("Lines from here", "branch", () => this.#searchHere()),
          action("Play from here", "play", () => this.#play(this.#tree.current)),
          action("PGN", "download", async () => download(`against ${this.#made.name}`, this.#made.pgn)),
        ),
        this.notation.entry,
      ),
      h("aside.card.advice", { "aria-label": "Preparation" }, h("header", this.reached), this.branches, this.lines),
    );
    this.parts = [stage.element, this.side];
  }

  open(wish) {
    this.#isOpen = true;
    this.#id = wish?.id ?? tab.load("preparation");
    tab.save("preparation", this.#id);
    if (!this.#id) return this.go("coach");
    if (wish || !this.#made) {
      this.#made = undefined;
      [this.title, this.reached, this.branches, this.lines].forEach((part) => fill(part));
      this.#tree = new Tree();
    }
    this.resume();
  }

  async resume() {
    this.#listed = undefined;
    this.#render();
    try {
      if (!this.#made) await this.#load();
    } catch (error) {
      if (error instanceof Refusal && this.#isOpen) this.go("coach");
      return report(error);
    }
    if (this.#isOpen) [this.search, this.learning].forEach((job) => job.resume());
  }

  close() {
    this.#isOpen = false;
    [this.search, this.learning].forEach((job) => job.pause());
    this.stage.putBack();
  }

  /** Fetch the preparation, and show the position of its newest lines. */
  async #load() {
    const made = await get(`preparations/${this.#id}`);
    if (made.id !== this.#id) return;
    this.#made = made;
    this.#tree = new Tree({ ...made.tree, flipped: made.colour === "white" });
    this.#tree.current = this.#nodeOf(made.searches[0].before);
    const group = ({ before, san, lines }) => [
      made.searches.length > 1 && h("li", h("h3", san ? `After ${san}` : "From the start")),
      lines.length ? lines.map((line) => this.#entry(before, line)) : h("li", "The game is over there."),
    ];
    fill(this.title, h("h2", made.name), h("small", `With ${capital(made.colour)}`));
    fill(
      this.lines,
      made.incomplete.map((sentence) => h("li", h("p.warning", sentence))),
      made.searches.map(group),
    );
    if (this.#isOpen) this.#render();
  }

  /** Show a finished job's failure or warnings. Returns whether it succeeded. */
  #settled({ state, error, warnings }) {
    if (state === "failed") report(new Refusal(error));
    if (warnings?.length) notify(warnings.join("\n"));
    return state === "done";
  }

  /** The node that some moves reach from the usual start. */
  #nodeOf(moves) {
    return moves.reduce((node, move) => node.children.find(({ uci }) => uci === move), this.#tree.root);
  }

  #entry(before, { moves, san, opening, basis, expected_score: score, gamble, slip, text }) {
    const after = (plies) => this.#nodeOf([...before, ...moves.slice(0, plies)]);
    // Whether they go wrong is theirs to decide.
    const play = () => this.#play(after(slip ?? undefined)).catch(report);
    return h(
      "li",
      h("b", opening),
      h("button.link", { type: "button", onclick: () => this.stage.seek(after()) }, san),
      h(
        "div.row",
        h("b", `${percent(score)} for you`),
        h(gamble ? "span.tag.gamble" : "span.tag", gamble ? "Gamble" : "Sound"),
        button("Play", "play", play),
      ),
      h("p.muted", `${basis} ${text}`),
    );
  }

  #explore(ply) {
    this.#tree.current = this.#tree.add(this.#tree.current, ply);
    this.#render();
  }

  async #follow(move) {
    const { current } = this.#tree;
    const { legal } = await describe(this.#tree.request());
    if (current === this.#tree.current) this.#explore(legal.find(({ uci }) => uci === move));
  }

  #searchHere() {
    return this.search.start({ moves: this.#tree.request().moves }, `preparations/${this.#id}/lines`);
  }

  /** Start a game after the moves to a node. Their model is made first if there is none. */
  async #play(node) {
    const isWanted = setOut();
    // A partner may have been made, renamed or deleted since the preparation was opened.
    const { name, colour, partner } = await get(`preparations/${this.#id}`);
    if (!isWanted()) return;
    const ply = (step, parent) => {
      const { uci, san, fen, check } = step;
      return { parent, uci, san, fen, check, by: moverOf(step) === colour ? name : YOU.name };
    };
    tab.save("prepared-line", pathTo(node).map(ply));
    if (partner) await this.#meet(partner);
    else await this.learning.start({}, `preparations/${this.#id}/partner`);
  }

  async #meet(partner) {
    const isWanted = setOut();
    if (!roster.offered(partner)) await roster.refresh();
    if (!isWanted()) return;
    const { name, colour } = this.#made;
    const opponent = roster.find(partner);
    const record = gameAgainst(opponent, { colour: other(colour) });
    const nodes = tab.load("prepared-line").map((node) => ({ ...node, by: node.by === name ? opponent.name : node.by }));
    this.go("play", { record: { ...record, tree: { ...record.tree, nodes, end: nodes.length } } });
  }

  #table(moves, theirs) {
    const row = ({ move, san, count: games, score }) =>
      h(
        "tr",
        { onclick: () => this.#follow(move).catch(report) },
        h("th", { scope: "row" }, h("button", { type: "button" }, san)),
        h("td", games.toLocaleString("en")),
        h("td", score !== null && h("div.share", { style: { "--share": score } }, h("i"), h("span", percent(score)))),
      );
    const heads = [theirs ? "They play" : "They meet", "Games", "Their score"];
    const head = heads.map((text) => h("th", { scope: "col" }, text));
    return h("table.figures", h("thead", h("tr", head)), h("tbody", moves.map(row)));
  }

  async #listGames() {
    const node = this.#tree.current;
    if (node === this.#listed) return;
    this.#listed = node;
    const { opening, games, moves } = await post(`preparations/${this.#id}/branches`, this.#tree.request());
    if (node !== this.#listed) return;
    const theirs = turnOf(node.fen) === this.#made.colour;
    fill(this.reached, h("h2", `Reached in ${count(games, "game")}`), h("small", opening));
    fill(this.branches, moves.length ? this.#table(moves, theirs) : h("p.empty", "Their games end here."));
  }

  #render() {
    const tree = this.#tree;
    const { name, colour } = this.#made ?? {};
    this.stage.show({
      tree,
      sides: ["white", "black"],
      play: (ply) => this.#explore(ply),
      seat: (side) => (side === colour ? { name } : YOU),
      changed: () => this.#render(),
      unadvised: true,
    });
    this.notation.show(tree);
    if (this.#made) this.#listGames().catch(report);
  }
}
