// A game between two sides, each the user or one of the server's players. It asks for their moves and ends.

import { describe, post } from "../api.js";
import { other } from "../board/squares.js";
import { report } from "../toast.js";
import { download, randomName } from "../widgets.js";
import { Clock } from "./clock.js";
import { Line } from "./line.js";

export const YOU = { name: "You" };
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Game {
  /** The side whose move has been asked for. */
  thinking;
  /** How many more moves the server's players may make. */
  allowance = Infinity;
  /** The least time between moves, in milliseconds; an instant reply is easy to miss. */
  pace = 350;
  #turn;
  #flagFall;

  /** `white` and `black` are { name, id }, and the user has no id. `changed` is called after every change. */
  constructor({ white, black, line, clock, forfeit, outcome, id = randomName() }, changed) {
    Object.assign(this, { white, black, line: new Line(line), forfeit, outcome, id, changed });
    this.clock = clock && new Clock(clock, this.line);
  }

  toJSON() {
    const { white, black, line, clock, forfeit, outcome, id } = this;
    return { white, black, line, clock, forfeit, outcome, id };
  }

  get toMove() {
    return this.line.turnAfter(this.line.length);
  }

  get #request() {
    return { ...this.line.request(this.line.length), forfeit: this.forfeit };
  }

  /** Stop the clock and call off any search. */
  halt() {
    this.#turn?.abort();
    clearTimeout(this.#flagFall);
    this.clock?.stop();
    this.thinking = undefined;
  }

  /** Go on from the last position. */
  async proceed() {
    this.halt();
    const { signal } = (this.#turn = new AbortController());
    this.changed();
    try {
      const { outcome } = await describe(this.#request);
      signal.throwIfAborted();
      this.outcome = outcome;
      if (!outcome) this.#startClock();
      if (!outcome && this[this.toMove].id && this.allowance > 0) await this.#askForMove(signal);
      else this.changed();
    } catch (error) {
      if (signal.aborted) return;
      this.halt();
      this.changed();
      report(error);
    }
  }

  #startClock() {
    const { clock, toMove } = this;
    clock?.start();
    if (clock?.running)
      this.#flagFall = setTimeout(() => this.lose(toMove, "time"), 1000 * clock.left(toMove));
  }

  async #askForMove(signal) {
    const { clock, toMove } = this;
    this.thinking = toMove;
    this.changed();
    const times = clock && {
      own: clock.left(toMove),
      other: clock.left(other(toMove)),
      increment: clock.increment,
    };
    const request = { ...this.line.request(this.line.length), player: this[toMove].id, game: this.id, times };
    const pause = sleep(this.allowance === 1 ? 0 : Math.min(this.pace, times ? 10 * times.own : Infinity));
    const [ply] = await Promise.all([post("reply", request, signal), pause]);
    signal.throwIfAborted();
    this.allowance--;
    this.play(ply);
  }

  play(ply) {
    if (this.clock?.left(this.toMove) === 0) return this.lose(this.toMove, "time");
    this.line.append({ ...ply, clock: this.clock?.press() });
    this.proceed();
  }

  lose(loser, reason) {
    this.forfeit = { loser, reason };
    this.proceed();
  }

  /** The number of plies before `colour` last moved; negative if it has not. */
  lastTurnOf(colour) {
    return this.line.length - (this.toMove === colour ? 2 : 1);
  }

  takeBack(colour) {
    this.line.cut(this.lastTurnOf(colour));
    this.clock?.resetTurn();
    this.forfeit = this.outcome = undefined;
    this.proceed();
  }

  /** What the bar beside a side's pieces shows. */
  seat(colour) {
    return { name: this[colour].name, thinking: this.thinking === colour, clock: this.clock };
  }

  async pgn() {
    const control = this.clock && { initial: this.clock.initial, increment: this.clock.increment };
    return (await post("pgn", { ...this.#request, white: this.white.name, black: this.black.name, control }))
      .pgn;
  }

  download() {
    this.pgn().then((pgn) => download(`${this.white.name} v ${this.black.name}`, pgn), report);
  }
}
