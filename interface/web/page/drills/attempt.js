// One try at a card: its questions in turn, or a game that is played out.

import { describe, post } from "../api.js";
import { turnOf } from "../board/squares.js";
import { Tree } from "../game/tree.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { answers } from "./answers.js";

const REPLY_MS = 450;
/** Where the next question has another board, the answer to this one stays for longer. */
const LOOK_MS = 1100;

function treeOf({ start, plies }, flipped) {
  const tree = new Tree({ start, flipped });
  for (const ply of plies) tree.extend(ply);
  return tree;
}

export class Attempt {
  /** Whether the first try succeeded, once that is known. */
  solved;
  over = false;
  /** Whether the board waits for the next question, or for the opponent's move. */
  pausing = false;
  /** The last wrong move, until the next try. */
  wrong;
  /** How the last answer or the game went, in a sentence. */
  remark = "";
  #number = 0;
  #pause;
  #deadline;
  #timeUp;
  #halted = false;

  /** `drill` has the deck's `id`, the `theme` and any `seconds` a move. `changed` follows every change. */
  constructor(card, drill, changed) {
    Object.assign(this, { card, drill, changed });
    this.tree = treeOf(this.question, card.colour === "black");
    this.isGame = card.kind === "playout";
    if (this.isGame) this.#restoreGame();
    // The legal moves are asked for now, so that the card can be finished while the server is away.
    for (const question of card.questions) describe(treeOf(question).request()).catch(report);
  }

  get question() {
    return this.card.questions[this.#number];
  }

  /** The side that the user moves for. It is the opponent where they show a threat or a punishment. */
  get side() {
    return this.isGame ? this.card.colour : turnOf(this.question.plies.at(-1)?.fen ?? this.question.start.fen);
  }

  get asksIfSafe() {
    return !this.over && this.question.safe !== null;
  }

  get asksForMove() {
    return !this.over && !this.pausing && !this.asksIfSafe;
  }

  /** The countdown in the form that a seat shows, while one runs. */
  get clock() {
    if (!this.#deadline) return undefined;
    return { running: true, toMove: this.card.colour, left: () => Math.max(this.#deadline - Date.now(), 0) / 1000 };
  }

  /** Go on, at the start or after `halt` or an outage. */
  proceed() {
    this.#halted = false;
    if (this.over) return;
    if (!this.pausing) this.#startCountdown();
    else if (this.isGame) this.#askForReply().catch(report);
    else this.#nextQuestion();
  }

  /** Stop every timer, as the user is leaving. */
  halt() {
    this.#halted = true;
    clearTimeout(this.#pause);
    this.#stopCountdown();
  }

  #startCountdown() {
    const { seconds } = this.drill;
    if (!seconds || this.solved !== undefined || this.#deadline || this.#halted) return;
    this.#deadline = Date.now() + 1000 * seconds;
    this.#timeUp = setTimeout(() => {
      this.remark = "Time is up. You can still finish it.";
      this.#record(false);
      this.changed();
    }, 1000 * seconds);
  }

  #stopCountdown() {
    clearTimeout(this.#timeUp);
    this.#deadline = undefined;
  }

  /** Only the first result counts, and at once, so that leaving does not undo a failure. */
  #record(solved) {
    this.#stopCountdown();
    if (this.solved !== undefined) return;
    this.solved = solved;
    const { card, drill } = this;
    answers.keep({ deck: drill.id, theme: drill.theme, card: card.id, attempts: card.attempts, solved });
  }

  #finish(solved) {
    this.over = true;
    this.pausing = false;
    this.#record(solved);
    if (this.isGame) tab.remove("playout");
  }

  #nextQuestion() {
    clearTimeout(this.#pause);
    this.#number++;
    this.pausing = false;
    this.tree = treeOf(this.question, this.tree.flipped);
    this.#startCountdown();
    this.changed();
  }

  /** Put a right move on the board, and go on to what follows it. */
  #accept(ply) {
    const { card, tree, question } = this;
    this.wrong = undefined;
    tree.current = tree.end;
    tree.extend(ply);
    if (question === card.questions.at(-1)) {
      const answer = tree.end;
      if (card.line[0]?.uci === ply.uci) card.line.slice(1).forEach((later) => tree.extend(later));
      tree.current = answer;
      this.#finish(true);
    } else {
      const goesOn = card.kind !== "threat" && ply.uci === question.move.uci;
      this.pausing = true;
      this.#stopCountdown();
      this.#pause = setTimeout(() => this.#nextQuestion(), goesOn ? REPLY_MS : LOOK_MS);
    }
    this.changed();
  }

  /** Whether a move is right. A card from a review does not list every good move, so the judge is asked. */
  async #isRight(ply) {
    if (this.question.accepted.includes(ply.uci)) return true;
    if (!this.card.lenient) return false;
    const { fen, moves } = this.tree.request();
    return !(await post("verdict", { fen, moves: [...moves, ply.uci] })).error;
  }

  async play(ply) {
    if (!this.asksForMove || !this.tree.atEnd) return;
    if (this.isGame) return this.#playInGame(ply);
    const position = this.tree.end;
    const isRight = await this.#isRight(ply);
    if (position !== this.tree.end) return;
    const { move } = this.question;
    const leavesLine = isRight && this.card.kind === "opening" && ply.uci !== move.uci;
    this.remark = leavesLine ? `${ply.san} is good too. The line has ${move.san}.` : "";
    if (isRight) return this.#accept(ply);
    this.wrong = ply;
    this.#record(false);
    this.changed();
  }

  /** Answer whether the move that is asked about is safe. Undefined gives the question up. */
  callSafe(isSafe) {
    if (!this.asksIfSafe) return;
    const isRight = isSafe === this.question.safe;
    this.remark = isRight ? "Right." : "No.";
    this.#stopCountdown();
    if (!isRight) this.#record(false);
    this.#nextQuestion();
  }

  /** Show the answer to the open question, or resign the game. */
  giveUp() {
    if (this.asksIfSafe) return this.callSafe(undefined);
    if (!this.asksForMove) return;
    this.remark = "";
    this.#record(false);
    if (!this.isGame) return this.#accept(this.question.move);
    this.#finish(false);
    this.changed();
  }

  /** The moves of a game that is played out, without those that led to its start. */
  get #gameMoves() {
    return this.tree.mainLine.slice(this.question.plies.length);
  }

  #restoreGame() {
    const kept = tab.load("playout");
    if (kept?.card !== this.card.id) return;
    this.tree = new Tree(kept.tree);
    this.pausing = turnOf(this.tree.end.fen) !== this.side;
  }

  #addToGame(ply) {
    this.tree.extend(ply);
    tab.save("playout", { card: this.card.id, tree: this.tree.toJSON() });
  }

  async #playInGame(ply) {
    this.#stopCountdown();
    this.#addToGame(ply);
    this.pausing = true;
    this.changed();
    await this.#askForReply();
  }

  async #askForReply() {
    const position = this.tree.end;
    const moves = this.#gameMoves.map(({ uci }) => uci);
    const [{ reply, solved, text }] = await Promise.all([
      post(`decks/${this.drill.id}/reply`, { card: this.card.id, moves }),
      new Promise((resolve) => setTimeout(resolve, REPLY_MS)),
    ]);
    if (position !== this.tree.end || this.over) return;
    if (reply) this.#addToGame(reply);
    this.pausing = false;
    if (solved === null) {
      this.#startCountdown();
    } else {
      this.remark = text;
      this.#finish(solved);
    }
    this.changed();
  }
}
