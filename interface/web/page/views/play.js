// The user against one of the server's players.

import { other } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { Game } from "../game/game.js";
import { Notation, outcomeText } from "../game/notation.js";
import { roster } from "../roster.js";
import { preferences, tab } from "../storage.js";
import { report } from "../toast.js";
import { button, relabel } from "../widgets.js";
import { askNewGame, gameAgainst } from "./new-game.js";

const CONFIRM_MS = 4000;

export class PlayView {
  #hint;
  #confirming;
  keys = { h: () => this.hintButton.click(), u: () => this.undoButton.click(), n: () => this.#newGame({}) };

  constructor(stage, go) {
    Object.assign(this, { stage, go });
    this.notation = new Notation(stage);
    this.status = h("h2.status", { role: "status" });
    this.undoButton = button("Take back", "undo", () => this.#takeBack(), "action");
    this.hintButton = button("Hint", "hint", () => this.#showHint().catch(report), "action");
    this.resignButton = button("Resign", "flag", () => this.#resign(), "action");
    this.reviewButton = button("Review", "chart", () => this.#review().catch(report), "action");
    this.pgnButton = button("PGN", "download", () => this.game.download(), "action");
    this.panel = h(
      "aside.card.panel",
      h(
        "header",
        this.status,
        button("New game", "plus", () => this.#newGame({}), "primary"),
      ),
      this.notation.list,
      this.notation.steps,
      h(
        "div.actions",
        this.undoButton,
        this.hintButton,
        this.resignButton,
        this.reviewButton,
        this.pgnButton,
      ),
      this.notation.entry,
    );
    this.#load(tab.load("play") ?? gameAgainst(roster.find(preferences.load("new-game")?.opponent)));
  }

  get parts() {
    return [this.stage.element, this.panel, this.stage.advice.element];
  }

  get #colour() {
    return this.game.white.id ? "black" : "white";
  }

  open(wish) {
    this.game.proceed();
    if (wish) this.#newGame(wish);
  }

  close() {
    this.game.halt();
    this.#stopConfirming();
    tab.save("play", this.game);
  }

  #load(record) {
    this.game?.halt();
    this.game = new Game(record, () => this.#render());
  }

  #newGame(wish) {
    const begin = (record) => {
      this.#load(record);
      this.game.proceed();
    };
    askNewGame(wish, begin, this.go);
  }

  #takeBack() {
    this.stage.holdPremove([]);
    this.game.takeBack(this.#colour);
  }

  async #showHint() {
    const position = this.game.line.current;
    const best = await this.stage.hint();
    this.#hint = best && { position, san: best.san };
    fill(this.status, this.#statusText());
  }

  #resign() {
    if (this.#confirming) {
      this.#stopConfirming();
      return this.game.lose(this.#colour, "resignation");
    }
    this.#confirming = setTimeout(() => this.#stopConfirming(), CONFIRM_MS);
    relabel(this.resignButton, "Really?", "flag");
    this.resignButton.classList.add("danger");
  }

  #stopConfirming() {
    this.#confirming = clearTimeout(this.#confirming);
    relabel(this.resignButton, "Resign", "flag");
    this.resignButton.classList.remove("danger");
  }

  async #review() {
    this.go("review", { pgn: await this.game.pgn(), flipped: this.game.line.flipped });
  }

  #statusText() {
    const { outcome, line, toMove } = this.game;
    if (outcome && !outcome.winner) return outcomeText(outcome)[1];
    if (outcome) return outcome.winner === other(this.#colour) ? "You lost" : "You won";
    if (!line.atEnd) return "Earlier position";
    if (toMove !== this.#colour) return "Their move";
    if (this.#hint?.position === line.current) return `Try ${this.#hint.san}`;
    return line.current.check ? "Check! Your move" : "Your move";
  }

  #render() {
    const { game, stage } = this;
    const { line, outcome } = game;
    const live = !outcome && !game.forfeit && line.atEnd;
    stage.show({
      line,
      sides: live ? [this.#colour] : [],
      arrows: !live || game.toMove === this.#colour,
      play: (ply) => game.play(ply),
      seat: (colour) => game.seat(colour),
      changed: () => this.#render(),
    });
    this.notation.show(line, { outcome });
    const status = this.#statusText();
    if (status !== this.status.textContent) fill(this.status, status);
    this.undoButton.disabled = game.lastTurnOf(this.#colour) < 0;
    this.hintButton.disabled = !stage.userToMove;
    this.resignButton.hidden = Boolean(outcome);
    this.reviewButton.hidden = !outcome;
    this.reviewButton.disabled = !line.length;
    tab.save("play", game);
  }
}
