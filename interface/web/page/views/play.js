// The user against one of the server's players.

import { post } from "../api.js";
import { other } from "../board/squares.js";
import { h, update } from "../dom.js";
import { Game, side } from "../game/game.js";
import { outcomeText } from "../game/moves.js";
import { roster } from "../roster.js";
import { preferences } from "../storage.js";
import { notify, report } from "../toast.js";
import { button, offerPlayers, relabel } from "../widgets.js";
import { GameView } from "./game-view.js";
import { askNewGame, gameAgainst } from "./new-game.js";

const CONFIRM_MS = 4000;

export class PlayView extends GameView {
  /** The server's hint for a `position`, and whether its move is `shown` as well as its clue. */
  #hint;
  #confirming;

  constructor(stage, go) {
    super("play", stage, go);
    this.status = h("h2.status", { "aria-live": "polite", tabindex: -1 });
    this.undoButton = button("Take back", "undo", () => this.#takeBack(), "action");
    this.hintButton = button("Hint", "hint", () => this.#showHint().catch(report), "action.repeats");
    this.resignButton = button("Resign", "flag", () => this.#resign(), "action");
    this.drawButton = button("Draw", "equal", () => this.#offerDraw().catch(report), "action");
    this.absence = h("p");
    this.substitute = h("select", { "aria-label": "Who takes over" });
    const goOn = button("Go on", null, () => this.#substitute(), "primary");
    this.notice = h("div.stack.notice", { role: "alert" }, this.absence, h("div.row", this.substitute, goOn));
    this.pause = h(
      "div.row.apart.pause",
      h("p", "The game waits for you."),
      button("Resume", "play", () => this.game.goOn(), "primary"),
    );
    this.objection = h("span");
    this.feedback = h(
      "div.stack.feedback",
      { role: "alert" },
      h("p", h("b", "Blunder. "), this.objection),
      h(
        "div.row.even",
        button("Try again", "undo", () => this.#tryAgain(), "primary"),
        button("Play on", null, () => this.game.goOn()),
      ),
    );
    this.aside = h("p.aside", { role: "status" });
    this.momentsButton = button("Key moments", "flag", () => this.review(true).catch(report), "action");
    addEventListener("outage", () => this.#holdClock());
    this.panel = h(
      "aside.card.panel",
      { "aria-label": "Game" },
      h(
        "header",
        h("div.title", this.status, this.latest),
        button("New game", "plus", () => this.#newGame({}), "primary"),
      ),
      this.notice,
      this.pause,
      this.feedback,
      this.aside,
      this.notation.list,
      this.notation.steps,
      h(
        "div.actions",
        this.undoButton,
        this.hintButton,
        this.drawButton,
        this.resignButton,
        this.momentsButton,
        this.reviewButton,
        this.analyseButton,
        this.pgnButton,
      ),
      this.notation.entry,
    );
    this.restore();
  }

  get keys() {
    const own = { h: () => this.hintButton.click(), u: () => this.undoButton.click() };
    return { ...this.gameKeys, ...own, n: () => this.#newGame({}) };
  }

  get #colour() {
    return this.game.white.id ? "black" : "white";
  }

  blank() {
    const { opponent, playsOut, coached } = preferences.load("new-game") ?? {};
    return gameAgainst(roster.find(opponent), { playsOut, coached });
  }

  build(record) {
    const game = new Game(record, () => this.render());
    game.left = Boolean(record.id) && game.worthKeeping;
    return game;
  }

  open(wish) {
    super.open(wish);
    // The dialog hands the focus back to New game, where Space would press it again.
    if (wish?.record) this.status.focus({ preventScroll: true });
    else if (wish) this.#newGame(wish);
  }

  resume() {
    offerPlayers(this.substitute, roster.players, roster.find(this.substitute.value).id);
    this.game.proceed();
  }

  close() {
    this.game.left = this.game.worthKeeping;
    super.close();
    this.#stopConfirming();
  }

  /** The server is away. Nobody can say when it will be back, so a timed game then waits for the user. */
  #holdClock() {
    const { game } = this;
    if (!game.clock?.counts || game.finished || game.left) return;
    game.left = true;
    game.halt();
    this.render();
  }

  #newGame(wish) {
    askNewGame(wish, this.go);
  }

  #substitute() {
    this.game[other(this.#colour)] = side(roster.find(this.substitute.value));
    this.game.goOn();
  }

  /** In a variation this only steps back. The game itself goes back to before the user's last move. */
  #takeBack() {
    const { tree } = this.game;
    this.stage.putBack();
    if (tree.headOf(tree.current)) return this.stage.seek(tree.current.parent);
    this.edit((game) => game.resumeFrom(game.lastTurnOf(this.#colour)), "Taken back, and kept as a variation.");
    this.game.proceed();
  }

  #tryAgain() {
    this.game.tree.current = this.game.tree.end;
    this.#takeBack();
    this.status.focus({ preventScroll: true });
  }

  /** Playing on is not undone but taken back, and it settles all that came before it. */
  #play(ply) {
    this.history.clear();
    this.game.play(ply);
  }

  /** The first press gives a clue, and the second the move. */
  async #showHint() {
    const { tree, finished } = this.game;
    if (this.#hint) {
      this.#hint.shown = true;
    } else {
      const hint = { position: tree.current, over: finished };
      this.#hint = hint;
      try {
        Object.assign(hint, await post("hint", tree.request()));
      } finally {
        if (!hint.clue && this.#hint === hint) this.#hint = undefined;
      }
    }
    if (this.panel.isConnected) this.render();
  }

  /** The hint, or else the line of a named opening for as long as the game is in it. */
  #asideText() {
    const hint = this.#hint;
    if (hint?.clue) return hint.shown ? hint.answer : hint.clue;
    const { state, tree } = this.game;
    if (!state.book?.name) return "";
    const line = state.book.pgn.split(" ").filter((word) => !word.endsWith("."));
    const inBook = tree.end.depth < line.length && tree.mainLine.every(({ san }, ply) => san === line[ply]);
    return inBook ? `${state.book.name}: ${state.book.pgn}` : "";
  }

  async #offerDraw() {
    const { game } = this;
    const colour = this.#colour;
    const answer = await game.offerDraw(colour);
    if (answer === "declined") notify(`${game[other(colour)].name} declines the draw.`);
    if (answer !== "agreed") return;
    this.history.clear();
    notify("Drawn by agreement.", "Play on", () => this.openCopy(this.build(this.game.copy())));
  }

  #resign() {
    const { game } = this;
    if (this.#confirming) {
      this.#stopConfirming();
      this.history.clear();
      return game.lose(this.#colour, "resignation");
    }
    this.#confirming = setTimeout(() => this.#stopConfirming(), CONFIRM_MS);
    relabel(this.resignButton, "Really?", "flag");
    this.resignButton.classList.add("danger");
  }

  #stopConfirming() {
    clearTimeout(this.#confirming);
    this.#confirming = undefined;
    relabel(this.resignButton, "Resign", "flag");
    this.resignButton.classList.remove("danger");
  }

  #statusText() {
    const { outcome, tree, toMove } = this.game;
    if (this.#hint?.shown && this.#hint.san) return `Try ${this.#hint.san}`;
    if (tree.headOf(tree.current)) return "In a variation";
    if (outcome && !outcome.winner) return outcomeText(outcome)[1];
    if (outcome) return outcome.winner === other(this.#colour) ? "You lost" : "You won";
    if (!tree.atEnd) return "Earlier position";
    if (this.game.objection) return "A blunder";
    if (this.game.waiting) return "Paused";
    if (toMove !== this.#colour) return "Their move";
    if (this.game.offering) return "Draw offered";
    return tree.current.check ? "Check! Your move" : "Your move";
  }

  render() {
    const { game, stage } = this;
    const { tree, outcome, finished: over } = game;
    const colour = this.#colour;
    const opponent = other(colour);
    const scene = { seat: (each) => game.seat(each), times: game.times, practice: game.state.coached && !over };
    if (!over && tree.atEnd) {
      Object.assign(scene, { sides: [colour], arrows: game.toMove === colour, play: (ply) => this.#play(ply) });
    }
    if (over && this.#confirming) this.#stopConfirming();
    if (this.#hint?.position !== tree.current || this.#hint.over !== over) this.#hint = undefined;
    this.notice.hidden = !game.lacks(opponent);
    this.pause.hidden = !game.waiting || game.lacks(opponent) || Boolean(game.objection);
    const objectsNow = this.feedback.hidden && game.objection;
    this.feedback.hidden = !game.objection;
    update(this.objection, game.objection ?? "");
    // On a phone the user may have scrolled down to the moves, and would wait for a reply that never comes.
    if (objectsNow && this.shown) this.panel.parentNode.scrollTop = 0;
    update(this.aside, this.#asideText());
    if (this.#hint) scene.arrows = false; // The advice would give the move away.
    scene.hint = this.#hint?.shown && this.#hint.uci;
    relabel(this.hintButton, this.#hint?.clue && !this.#hint.shown ? "Show move" : "Hint", "hint");
    this.show(scene, { outcome });
    update(this.status, this.#statusText());
    update(this.absence, `${game[opponent].name} is no longer offered. Who takes over?`);
    this.undoButton.disabled = !game.lastTurnOf(colour) && !tree.headOf(tree.current);
    this.hintButton.disabled = !stage.userToMove;
    this.resignButton.hidden = over;
    this.drawButton.hidden = over;
    this.drawButton.disabled = game.lacks(opponent);
    relabel(this.drawButton, game.offering === opponent ? "Accept" : "Draw", "equal");
    this.reviewButton.hidden = !over;
    this.momentsButton.hidden = !over || !tree.end.depth;
    this.hintButton.hidden = over && !tree.headOf(tree.current);
  }
}
