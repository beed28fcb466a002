// A game between two sides, each the user or one of the server's players. It asks for their moves and ends.

import { describe, Outage, post, Refusal } from "../api.js";
import { other, turnOf } from "../board/squares.js";
import { roster } from "../roster.js";
import { report } from "../toast.js";
import { capital } from "../widgets.js";
import { Clock } from "./clock.js";
import { Scoresheet } from "./scoresheet.js";
import { moverOf } from "./tree.js";

export const YOU = { name: "You" };
export const side = ({ id, name }) => ({ id, name });
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Game extends Scoresheet {
  /** The side whose move has been asked for. */
  thinking;
  /** How many more moves the server's players may make. */
  allowance = Infinity;
  /** The least time between moves, in milliseconds; an instant reply is easy to miss. */
  pace = 350;
  /** The side whose offer of a draw stands, until the other moves. */
  offering;
  /** Whether the user has been away from it, and has yet to go on. */
  left = false;
  /** Whether the last request failed, in a way that will not mend by itself. */
  failed = false;
  #turn;
  /** For each of the user's moves that was judged, why it is a blunder, or null if it is none or was let stand. */
  #blunders = new WeakMap();
  /** The user's offer of a draw, while it is being considered. */
  #offer;
  #flagFall;

  /** In `record.state`, `white` and `black` are { name, id }; the user has no id. `changed` follows every change. */
  constructor(record, changed) {
    super(record);
    const { white, black, clock, outcome, playsOut } = this.state;
    Object.assign(this, { white, black, outcome, playsOut, changed });
    this.clock = clock && new Clock(clock, this.tree);
  }

  toJSON() {
    const { white, black, clock, outcome, playsOut } = this;
    const TimeControl = clock ? `${clock.initial}+${clock.increment}` : "-";
    return {
      ...super.toJSON(),
      tags: { ...this.tags, White: this.#namesOf("white"), Black: this.#namesOf("black"), TimeControl },
      state: { ...this.state, white, black, clock: clock?.toJSON(), outcome, playsOut },
    };
  }

  #movesOf(colour) {
    return this.tree.mainLine.filter((node) => moverOf(node) === colour);
  }

  /** The game as the record of a new one, which is dated from when it is first kept. */
  copy() {
    const record = super.copy();
    delete record.tags.Date;
    return record;
  }

  /** Everyone who has moved, resigned or agreed a draw for a side, in order. */
  #namesOf(colour) {
    const names = this.#movesOf(colour).map(({ by }) => by);
    const conceded = this.forfeit?.loser === colour || this.forfeit?.reason === "agreement";
    if (conceded || !names.length) names.push(this[colour].name);
    return [...new Set(names)].join(" / ");
  }

  get toMove() {
    return turnOf(this.tree.end.fen);
  }

  /** The clocks as the last turn began, while that position is the one shown. */
  get times() {
    const { clock, tree } = this;
    if (!clock || !tree.atEnd) return undefined;
    const own = tree.end.parent?.clock ?? clock.initial;
    const other = tree.end.clock ?? clock.initial;
    return { own, other, increment: clock.increment };
  }

  /** A mate is known at once, while any other outcome waits for the server. */
  get finished() {
    return Boolean(this.outcome || this.forfeit || this.tree.end.san?.endsWith("#"));
  }

  /** Whether a clock or a player is being held until the user goes on. */
  get waiting() {
    return this.left && !this.finished && Boolean(this.clock?.counts || this[this.toMove].id);
  }

  /** Why the user's last move is a blunder, while the opponent waits for them to take it back or let it stand. */
  get objection() {
    return this.finished ? undefined : this.#blunders.get(this.tree.end);
  }

  /** Whether the user has asked for feedback, and the last move is theirs and has yet to get it. */
  get #needsJudging() {
    const { end } = this.tree;
    return Boolean(this.state.coached && end.parent && this[this.toMove].id) && !this.#blunders.has(end);
  }

  /** Judge the last move. The clocks stand still meanwhile. */
  async #judge(signal) {
    const { tree } = this;
    const { end } = tree;
    this.thinking = this.toMove;
    this.changed();
    const { error, why } = await post("verdict", tree.request(end), signal);
    signal.throwIfAborted();
    this.thinking = undefined;
    this.#blunders.set(end, error === "blunder" ? why : null);
  }

  /** Whether the game needs this side's player, and the server no longer offers it. */
  lacks(colour) {
    return !this.finished && Boolean(this[colour].id) && !roster.offered(this[colour].id);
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
    this.failed = false;
    this.#turn = new AbortController();
    const { signal } = this.#turn;
    const { tree, toMove, forfeit } = this;
    this.changed();
    try {
      const { outcome } = await describe({ ...tree.request(tree.end), forfeit });
      signal.throwIfAborted();
      this.outcome ??= outcome ?? undefined;
      tree.end.result = this.outcome?.result;
      if (this.finished || this.waiting || this.lacks(toMove)) return this.changed();
      if (this.#needsJudging) await this.#judge(signal);
      if (this.objection) return this.changed();
      this.#startClock();
      if (this[toMove].id && this.allowance > 0) await this.#askForMove(signal);
      else this.changed();
    } catch (error) {
      if (signal.aborted) return;
      this.halt();
      this.failed = !(error instanceof Outage);
      this.changed();
      if (error instanceof Refusal) await roster.refresh().catch(report);
      if (!this.lacks(toMove)) report(error);
    }
  }

  #startClock() {
    const { clock, toMove } = this;
    clock?.start();
    if (clock?.running)
      this.#flagFall = setTimeout(() => this.lose(toMove, "time"), 1000 * clock.left(toMove));
  }

  #requestTo(colour) {
    const { clock, tree } = this;
    const times = clock && {
      own: clock.left(colour),
      other: clock.left(other(colour)),
      increment: clock.increment,
    };
    const player = roster.offered(this[colour].id).id;
    return { ...tree.request(tree.end), player, game: this.id, times, book: this.state.book?.pgn };
  }

  async #askForMove(signal) {
    const { clock, toMove, offering } = this;
    this.thinking = toMove;
    this.changed();
    const asked = Date.now();
    const request = this.#requestTo(toMove);
    const agrees = offering && (await this.#accepts(toMove, signal));
    signal.throwIfAborted();
    if (agrees) return this.lose(offering, "agreement");
    const { seconds, resigns, offers_draw, ...ply } = await post("reply", request, signal);
    const least = Math.min(this.pace, clock ? 10 * request.times.own : Infinity);
    // A player that keeps a person's pace says how long that is, and the page does the waiting.
    const wait = Math.max(least, clock?.running ? 1000 * (seconds - clock.spent) : 0);
    if (this.allowance === Infinity) await sleep(asked + wait - Date.now());
    // An offer is answered before the move that would end it.
    await this.#offer?.catch(() => {});
    signal.throwIfAborted();
    this.allowance--;
    if (resigns && !this.playsOut) this.lose(toMove, "resignation");
    else this.play(ply, offers_draw && !this.playsOut);
  }

  async #accepts(colour, signal) {
    return (await post("draw", { ...this.#requestTo(colour), colour }, signal)).accepted;
  }

  /** The user offers a draw as `colour`, or takes the one on offer. Resolves to "agreed", "declined" or "lapsed". */
  offerDraw(colour) {
    this.#offer = this.#answerOffer(colour);
    return this.#offer;
  }

  async #answerOffer(colour) {
    const { offering } = this;
    if (this.#turn.signal.aborted) this.proceed(); // a failed request had halted the game
    const { signal } = this.#turn;
    const agreed = offering === other(colour) || (await this.#accepts(other(colour)));
    // The offer lapses when the user moves or leaves, or the game ends.
    if (signal.aborted) return "lapsed";
    if (!agreed) return "declined";
    this.lose(offering ?? colour, "agreement");
    return "agreed";
  }

  /** End a wait: the clock runs, and the server's player moves. */
  goOn() {
    if (this.objection) this.#blunders.set(this.tree.end, null);
    this.left = false;
    this.proceed();
  }

  play(ply, offersDraw) {
    const { toMove, tree, clock } = this;
    if (this.finished) return;
    if (!tree.root.children.length) this.begin();
    this.offering = offersDraw ? toMove : undefined;
    if (clock?.left(toMove) === 0) return this.lose(toMove, "time");
    const by = this[toMove].name;
    const before = tree.end.parent?.by;
    const comments = before && before !== by ? [`${by} takes over as ${capital(toMove)}.`] : undefined;
    tree.extend({ ...ply, by, comments, clock: clock?.press() });
    this.goOn();
  }

  lose(loser, reason) {
    if (this.finished) return;
    this.forfeit = { loser, reason };
    this.proceed();
  }

  /** The position before `colour` last moved, if it has. */
  lastTurnOf(colour) {
    return this.#movesOf(colour).at(-1)?.parent;
  }

  resumeFrom(end) {
    this.halt();
    super.resumeFrom(end);
    this.clock?.resetTurn();
    this.outcome = undefined;
    this.offering = undefined;
    this.tree.current = end;
  }

  /** What the bar beside a side's pieces shows. Earlier in the game, that is whoever played then. */
  seat(colour) {
    const { depth } = this.tree.forkOf(this.tree.current);
    const name = this.#movesOf(colour).find((node) => node.depth > depth)?.by ?? this[colour].name;
    return { name, thinking: this.thinking === colour, clock: this.clock };
  }
}
