// A chess clock. Each ply records its mover's time, so a take-back restores both sides.

const FREE_PLIES = 2;

export class Clock {
  #since;

  /** Seconds. `spent` is what the side to move has used on this turn. */
  constructor({ initial, increment, spent = 0 }, line) {
    Object.assign(this, { initial, increment, spent, line });
  }

  get running() {
    return this.#since !== undefined;
  }

  get #used() {
    return this.spent + (this.running ? (Date.now() - this.#since) / 1000 : 0);
  }

  left(colour) {
    const { line } = this;
    const toMove = line.turnAfter(line.length) === colour;
    const banked = line.plies.at(toMove ? -2 : -1)?.clock ?? this.initial;
    return Math.max(0, banked - (toMove ? this.#used : 0));
  }

  /** Time starts to count once each side has moved. */
  start() {
    if (this.line.length >= FREE_PLIES) this.#since ??= Date.now();
  }

  stop() {
    this.spent = this.#used;
    this.#since = undefined;
  }

  /** End the mover's turn, and return the time they now have. */
  press() {
    const { line } = this;
    const left = this.left(line.turnAfter(line.length)) + (line.length >= FREE_PLIES ? this.increment : 0);
    this.resetTurn();
    return left;
  }

  resetTurn() {
    this.spent = 0;
    this.#since = undefined;
  }

  toJSON() {
    return { initial: this.initial, increment: this.increment, spent: this.#used };
  }
}

export function clockText(seconds) {
  const whole = Math.floor(seconds);
  const text = `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
  return seconds < 10 ? `${text}.${Math.floor(10 * seconds) % 10}` : text;
}
