// The dialog that sets up a game: opponent, colour, clock and starting position.

import { describe } from "../api.js";
import { other, START, turnOf } from "../board/squares.js";
import { droppedFrom, readFen } from "../board/draft.js";
import { fill, h } from "../dom.js";
import { side, YOU } from "../game/game.js";
import { roster } from "../roster.js";
import { preferences } from "../storage.js";
import { button, field, offerPlayers, openDialog, segments } from "../widgets.js";
import { openingBox } from "./opening-box.js";

const COLOURS = [
  ["white", "White"],
  ["random", "Random"],
  ["black", "Black"],
];
const CLOCKS = [["", "None"], ...["1+0", "3+2", "5+3", "10+0", "15+10", "30+0"].map((text) => [text, text])];

const randomColour = () => (Math.random() < 0.5 ? "white" : "black");

/**
 * A game's record. `control` is "minutes+increment". With `playsOut` nobody resigns or offers a draw. If it is
 * `coached`, the opponent waits after a blunder. The opponent keeps to the `book`, as the server described it.
 */
export function gameAgainst(opponent, { colour = "white", control = "", start, playsOut, coached, book } = {}) {
  const [minutes, increment] = control.split("+").map(Number);
  const clock = control ? { initial: 60 * minutes, increment } : undefined;
  return {
    state: { [colour]: YOU, [other(colour)]: side(opponent), clock, playsOut, coached, book },
    tags: book?.name && { Opening: book.name, ECO: book.eco },
    tree: { start, flipped: colour === "black" },
  };
}

/** `wish` may name an `opponent` and a `fen`; the rest is as the user last chose. */
export function askNewGame(wish, go) {
  const last = preferences.load("new-game") ?? {};
  const about = h("p.muted");
  const explain = () => fill(about, roster.find(opponent.value).about);
  const opponent = h("select", { onchange: explain, autofocus: true });
  offerPlayers(opponent, roster.players, roster.find(wish.opponent ?? last.opponent).id);
  explain();
  // From a position the user plays the side to move, unless they say otherwise.
  let chosen;
  const colour = segments("Your colour", COLOURS, undefined, (value) => (chosen = value));
  const suggest = (text) => {
    const position = readFen(text) && (wish.fen || text !== START);
    colour.value = chosen ?? (position ? turnOf(text.trim()) : (last.colour ?? "white"));
  };
  suggest(wish.fen ?? "");
  const control = segments("Clock", CLOCKS, last.control ?? "");
  const concedes = h("input", { type: "checkbox", checked: !last.playsOut });
  const coached = h("input", { type: "checkbox", checked: last.coached });
  const opening = openingBox();
  const problem = h("p.problem", { role: "alert" });
  const fen = h("input.fen", {
    "aria-label": "Starting position",
    placeholder: "Usual, or paste a FEN",
    spellcheck: "false",
    value: wish.fen === START ? "" : wish.fen,
    oninput: () => {
      fill(problem);
      suggest(fen.value);
    },
  });
  const remember = () =>
    preferences.save("new-game", {
      opponent: opponent.value,
      colour: chosen ?? last.colour,
      control: control.value,
      playsOut: !concedes.checked,
      coached: coached.checked,
    });

  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const start = await describe({ fen: fen.value.trim() || START, moves: [] });
      if (start.outcome) return fill(problem, `That game is already over, by ${start.outcome.reason}.`);
      const book = await opening.chosen(start);
      if (book === false || !dialog.open) return;
      if (fen.value.trim()) suggest(start.fen);
      const own = colour.value === "random" ? randomColour() : colour.value;
      remember();
      const manner = { playsOut: !concedes.checked, coached: coached.checked, book };
      const terms = { colour: own, control: control.value, start, ...manner };
      go("play", {
        record: gameAgainst(roster.find(opponent.value), terms),
        note: droppedFrom(fen.value),
      });
    } catch (error) {
      fill(problem, error.message);
    }
  };
  const setUp = () => {
    remember();
    go("setup", { fen: fen.value.trim() });
  };
  const group = (label, ...content) => h("div.field", h("span", label), content);
  const dialog = openDialog(
    "New game",
    h(
      "form.stack.new-game",
      { onsubmit },
      h("div", field("Opponent", opponent), about),
      group("Your colour", colour),
      group("Clock, in minutes + seconds a move", control),
      h(
        "div.ticks",
        h("label.tick", concedes, h("span", "They may resign and offer draws")),
        h("label.tick", coached, h("span", "They explain my blunders and let me retry")),
      ),
      group("Opening that they follow", opening.element),
      group("Starting position", h("div.row", fen, button("Set up", "edit", setUp)), problem),
      h("button.primary", { type: "submit" }, "Start game"),
    ),
  );
}
