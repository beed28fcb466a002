// The dialog that sets up a game: opponent, colour, clock and starting position.

import { describe } from "../api.js";
import { other, START } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { YOU } from "../game/game.js";
import { roster } from "../roster.js";
import { preferences } from "../storage.js";
import { button, field, offerPlayers, openDialog, segments } from "../widgets.js";

const COLOURS = [
  ["white", "White"],
  ["random", "Random"],
  ["black", "Black"],
];
const CLOCKS = [["", "None"], ...["1+0", "3+2", "5+3", "10+0", "15+10", "30+0"].map((text) => [text, text])];

/** What Game's constructor takes. `control` is "minutes+increment", or empty for no clock. */
export function gameAgainst({ id, name }, colour = "white", control = "", start = undefined) {
  const [minutes, increment] = control.split("+").map(Number);
  return {
    [colour]: YOU,
    [other(colour)]: { id, name },
    line: { start, flipped: colour === "black" },
    clock: control ? { initial: 60 * minutes, increment } : undefined,
  };
}

/** `wish` may name an `opponent` and a `fen`; the rest is as the user last chose. */
export function askNewGame(wish, begin, go) {
  const last = preferences.load("new-game") ?? {};
  const about = h("p.muted");
  const explain = () => fill(about, roster.find(opponent.value).about);
  const opponent = h("select", { onchange: explain, autofocus: true });
  offerPlayers(opponent, roster.players, roster.find(wish.opponent ?? last.opponent).id);
  explain();
  const colour = segments("Your colour", COLOURS, last.colour ?? "white");
  const control = segments("Clock", CLOCKS, last.control ?? "");
  const problem = h("p.problem", { role: "alert" });
  const fen = h("input.fen", {
    "aria-label": "Starting position",
    placeholder: "Usual, or paste a FEN",
    spellcheck: "false",
    value: wish.fen === START ? "" : wish.fen,
    oninput: () => fill(problem),
  });
  const remember = () =>
    preferences.save("new-game", { opponent: opponent.value, colour: colour.value, control: control.value });

  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const start = await describe({ fen: fen.value.trim() || START, moves: [] });
      if (start.outcome) return fill(problem, `That game is already over, by ${start.outcome.reason}.`);
      const side = colour.value === "random" ? (Math.random() < 0.5 ? "white" : "black") : colour.value;
      remember();
      dialog.close();
      begin(gameAgainst(roster.find(opponent.value), side, control.value, start));
    } catch (error) {
      fill(problem, error.message);
    }
  };
  const setUp = () => {
    remember();
    dialog.close();
    go("setup", { fen: fen.value.trim() });
  };
  const group = (label, ...content) => h("div.field", h("span", label), content);
  const dialog = openDialog(
    "New game",
    h(
      "form.stack",
      { onsubmit },
      h("div", field("Opponent", opponent), about),
      group("Your colour", colour),
      group("Clock, in minutes + seconds a move", control),
      group("Starting position", h("div.row", fen, button("Set up", "edit", setUp)), problem),
      h("button.primary", { type: "submit" }, "Start game"),
    ),
  );
}
