// A game as the page holds it: positions that the server described, and the one being looked at.

import { moveNumberOf, START, turnOf } from "../board/squares.js";

export class Line {
  /** `start` is { fen, check }; each ply is { uci, san, fen, check }, with the position after it. */
  constructor({ start = { fen: START }, plies = [], cursor = plies.length, flipped = false } = {}) {
    Object.assign(this, { start: { fen: start.fen, check: start.check }, plies, cursor, flipped });
  }

  /** The position after so many plies. */
  at(count) {
    return count ? this.plies[count - 1] : this.start;
  }

  get length() {
    return this.plies.length;
  }

  get current() {
    return this.at(this.cursor);
  }

  get atEnd() {
    return this.cursor === this.length;
  }

  turnAfter(count) {
    return turnOf(this.at(count).fen);
  }

  /** "12." or "12…", for the ply with this index. */
  numberOf(index) {
    return moveNumberOf(this.at(index).fen) + (this.turnAfter(index) === "white" ? "." : "…");
  }

  request(count = this.cursor) {
    return { fen: this.start.fen, moves: this.plies.slice(0, count).map((ply) => ply.uci) };
  }

  seek(count) {
    this.cursor = Math.max(0, Math.min(this.length, count));
  }

  /** Add a move at the end. Someone looking at an earlier position is left there. */
  append({ uci, san, fen, check, clock }) {
    if (this.atEnd) this.cursor++;
    this.plies.push({ uci, san, fen, check, clock });
  }

  /** Play a move at the cursor, dropping what followed unless it is the same move. */
  branch(ply) {
    if (this.plies[this.cursor]?.uci === ply.uci) return this.seek(this.cursor + 1);
    this.cut(this.cursor);
    this.append(ply);
  }

  cut(count) {
    this.plies = this.plies.slice(0, count);
    this.cursor = count;
  }

  copy() {
    return new Line({ ...this, plies: [...this.plies] });
  }
}
