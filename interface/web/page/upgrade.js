// Reading version 1 of the browser's storage, in which a game was one line of plies.

import { other, turnOf } from "./board/squares.js";

function tree({ start, plies, cursor, flipped }, more = () => ({})) {
  const nodes = plies.map((ply, parent) => ({ ...ply, parent, ...more(ply) }));
  return { start, nodes, end: nodes.length, cursor, flipped };
}

function game({ line, id, forfeit, ...state }) {
  return { id, forfeit, state, tree: tree(line, ({ fen }) => ({ by: state[other(turnOf(fen))].name })) };
}

/** With no `judge` it is judged again, which also turns the variations among its remarks into moves. */
function review({ pgn, elo, line, about, verdicts }) {
  if (!line) return null;
  const { white, black, event } = about;
  const tags = { Event: event, White: white.name, Black: black.name };
  return {
    tags: { ...tags, WhiteElo: white.rating, BlackElo: black.rating },
    tree: tree(line, ({ remarks }) => ({ comments: remarks })),
    state: { pgn, elo, verdicts },
  };
}

const UPGRADES = {
  play: game,
  watch: game,
  review,
  analyse: (line) => ({ tree: tree(line) }),
  setup: (fen) => ({ fen, earlier: [] }),
};

/** Today's value for a key. `old(key)` gives what version 1 stored, or null. */
export function upgrade(key, old) {
  // A review that had not begun is text waiting in the form.
  if (key === "pasted-review") return old("review")?.line ? null : (old("review")?.pgn ?? null);
  const value = old(key);
  return value && key in UPGRADES ? UPGRADES[key](value) : value;
}
