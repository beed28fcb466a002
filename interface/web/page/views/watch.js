// Two of the server's players against each other.

import { fill, h } from "../dom.js";
import { Game } from "../game/game.js";
import { Notation } from "../game/notation.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { button, capital, offerPlayers, relabel, segments } from "../widgets.js";

const PACES = [
  ["2000", "Slow"],
  ["800", "Normal"],
  ["200", "Fast"],
];
const COLOURS = ["white", "black"];
const side = ({ id, name }) => ({ id, name });

export class WatchView {
  keys = { " ": () => this.runButton.click(), s: () => this.stepButton.click() };

  constructor(stage, go) {
    this.stage = stage;
    this.notation = new Notation(stage, { typing: false, empty: "Choose two players and press Play." });
    this.choices = COLOURS.map((colour) =>
      h("select", { "aria-label": `${capital(colour)} player`, onchange: () => this.#changePlayers() }),
    );
    this.pace = segments("Pace", PACES, "800", (pace) => (this.game.pace = Number(pace)));
    this.runButton = button(
      "Play",
      "play",
      () => this.#allow(this.game.allowance === Infinity ? 0 : Infinity),
      "primary",
    );
    this.stepButton = button("Step", "last", () => this.#allow(1), "action");
    const review = async () => go("review", { pgn: await this.game.pgn() });
    this.reviewButton = button("Review", "chart", () => review().catch(report), "action");
    this.status = h("h2.status", { role: "status" });
    this.panel = h(
      "aside.card.panel",
      h("header", this.status, this.runButton),
      h(
        "div.stack",
        COLOURS.map((colour, index) => h("div.row", h(`span.disc.${colour}`), this.choices[index])),
        this.pace,
      ),
      this.notation.list,
      this.notation.steps,
      h(
        "div.actions",
        this.stepButton,
        button("New game", "restart", () => this.#restart(undefined), "action"),
        this.reviewButton,
        button("PGN", "download", () => this.game.download(), "action"),
      ),
    );
    const [white, black] = [roster.adviser, roster.rival].map((id) => side(roster.find(id)));
    this.#load(tab.load("watch") ?? { white, black });
  }

  get parts() {
    return [this.stage.element, this.panel, this.stage.advice.element];
  }

  open(wish) {
    COLOURS.forEach((colour, index) =>
      offerPlayers(this.choices[index], roster.players, this.game[colour].id),
    );
    if (wish) this.#restart(wish.start);
    else this.#changePlayers();
  }

  close() {
    this.game.allowance = 0;
    this.game.halt();
  }

  #load(record) {
    this.game?.halt();
    this.game = new Game(record, () => this.#render());
    this.game.allowance = 0;
    this.game.pace = Number(this.pace.value);
  }

  #restart(start) {
    this.#load({ ...this.game.toJSON(), line: { start }, outcome: undefined, id: undefined });
    this.#changePlayers();
  }

  /** A new player takes over where the game stands; a finished game keeps its names, so it makes way. */
  #changePlayers() {
    const { game } = this;
    const chosen = this.choices.map((select) => side(roster.find(select.value)));
    if (game.outcome && COLOURS.some((colour, index) => game[colour].id !== chosen[index].id)) {
      return this.#restart(game.line.start);
    }
    [game.white, game.black] = chosen;
    game.proceed();
  }

  #allow(moves) {
    const { game } = this;
    game.allowance = moves;
    game.line.seek(Infinity);
    game.proceed();
  }

  #render() {
    const { game } = this;
    const { line, outcome } = game;
    const running = game.allowance === Infinity && !outcome;
    const seat = (colour) => game.seat(colour);
    this.stage.show({ line, sides: [], seat, changed: () => this.#render() });
    this.notation.show(line, { outcome });
    fill(this.status, outcome ? "Game over" : running ? "Playing" : line.length ? "Paused" : "Ready");
    relabel(this.runButton, ...(running ? ["Pause", "pause"] : ["Play", "play"]));
    this.runButton.disabled = this.stepButton.disabled = Boolean(outcome);
    this.reviewButton.disabled = !line.length;
    tab.save("watch", game);
  }
}
