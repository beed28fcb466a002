// Where a piece might go once the opponent has moved. Whether it then can is for the server to say.

import { cellOf, EIGHT, squareAt } from "./squares.js";

const straight = (across, up) => !across || !up;
const diagonal = (across, up) => across === Math.abs(up);
/** `across` is unsigned, `up` is towards the opponent, and `rank` counts from 1 on the piece's own side. */
const REACHES = {
  P: (across, up, rank) => (up === 1 && across < 2) || (up === 2 && !across && rank === 2),
  N: (across, up) => across * Math.abs(up) === 2,
  B: diagonal,
  R: straight,
  Q: (across, up) => straight(across, up) || diagonal(across, up),
  K: (across, up) => across < 2 && Math.abs(up) < 2,
};
const CASTLING = { K: ["g1", "h1"], Q: ["c1", "a1"], k: ["g8", "h8"], q: ["c8", "a8"] };

/** Squares that hold the mover's own pieces count, as the move may be a recapture. */
export function premoveTargets(from, [colour, kind], fen) {
  const flipped = colour === "b";
  const [x, y] = cellOf(from, flipped);
  const reached = EIGHT.flatMap((row) =>
    EIGHT.filter((column) => REACHES[kind](Math.abs(column - x), y - row, 8 - y)).map((column) =>
      squareAt(column, row, flipped),
    ),
  );
  const rights = [...(flipped ? "kq" : "KQ")].filter((right) => fen.split(" ")[2].includes(right));
  const castling = kind === "K" ? rights.flatMap((right) => CASTLING[right]) : [];
  return [...reached, ...castling].filter((square) => square !== from);
}
