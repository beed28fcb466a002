// The cards of the Repairs view: a repair, a place where games left the repertoire, and the tables beside them.

import { arrow } from "../board/shapes.js";
import { h, svg } from "../dom.js";
import { button, capital, count, percent, ShortList } from "../widgets.js";
import { diagram } from "./games.js";

const FEWEST_GAMES = 4;
const OPENINGS_A_COLOUR = 5;
const DEPARTURES_A_STEP = 3;
const GAMES_A_STEP = 10;
const LEAVERS = {
  player: "Where you left it",
  opponent: "Where your opponents left it",
  repertoire: "Where it ends",
};

/** A position from the person's side, with an arrow for each of [uci, brush]. A click calls `onclick`. */
function picture({ fen, colour }, moves, onclick) {
  const flipped = colour === "black";
  const arrows = moves.map(([uci, brush]) => uci && arrow({ uci, brush, width: 20, opacity: 0.85 }, flipped));
  const board = diagram({ fen, flipped });
  board.append(svg("svg.shapes", { viewBox: "0 0 800 800", "aria-hidden": "true" }, arrows));
  return h("button.pictured", { type: "button", onclick, "aria-label": "Analyse this position" }, board);
}

const heading = ({ colour, opening }, ...tags) =>
  h(
    "div.row",
    h(`span.disc.${colour}`, { role: "img", "aria-label": `As ${capital(colour)}` }),
    h("h3", opening || "The first move"),
    tags,
  );

/** The buttons under a card. `actions` are { analyse(entry, lines), listGames(entry) }. */
const exits = (entry, analyse, actions) =>
  h(
    "div.row.ways",
    button("Analyse", "chart", analyse),
    button(count(entry.games.length, "game"), "eye", () => actions.listGames(entry)),
  );

function repliesTable(replies) {
  const row = ({ san, probability, answer }) =>
    h("tr", h("th", { scope: "row" }, san), h("td", percent(probability)), h("td", answer && h("b", answer.san)));
  const head = ["You will meet", "Likely", "Answer"].map((text) => h("th", { scope: "col" }, text));
  return replies.length > 0 && h("table.figures", h("thead", h("tr", head)), h("tbody", replies.map(row)));
}

export function repairCard(repair, actions) {
  const { san, played, better, error, habit, text, advice, replies, refutation } = repair;
  const met = replies.map(({ move, answer }) => [better, move, answer?.move]);
  const analyse = () => actions.analyse(repair, [...met, [better], [played, refutation]]);
  const arrows = [
    [played, "blunder"],
    [better, "green"],
  ];
  return h(
    "li.card.repair",
    h("header", heading(repair, h(`span.tag.${error}`, capital(error))), h("p.muted", san)),
    picture(repair, arrows, analyse),
    h("div.told", h("p", h("b", habit), " ", text), h("p.remedy", advice), repliesTable(replies)),
    exits(repair, analyse, actions),
  );
}

function departureCard(departure, actions) {
  const { san, by, played, expected, answer, chapter, text } = departure;
  const known = expected.map((move) => [move]);
  const analyse = () =>
    actions.analyse(departure, by === "player" ? [...known, [played]] : [[played, answer?.move], ...known]);
  const arrows =
    by === "player" ? [[played, "blunder"], ...expected.map((move) => [move, "green"])] : [[played, "amber"]];
  return h(
    "li.repair",
    h("header", heading(departure), h("p.muted", san)),
    picture(departure, arrows, analyse),
    h("div.told", h("p", text), by === "player" && chapter && h("p.muted", `Chapter: ${chapter}`)),
    exits(departure, analyse, actions),
  );
}

/** A card that shows the first few of some items, and more on request. */
function listCard(title, items, selector, step, { entry, textOf }) {
  const list = new ShortList(selector, `Search: ${title.toLowerCase()}`, step, { entry, textOf });
  list.show(items);
  list.search.hidden = items.length <= step;
  return items.length > 0 && h("section.card.stack", h("h2", title), list.element);
}

export const departureCards = (departures, actions) =>
  Object.entries(LEAVERS).map(([leaver, title]) =>
    listCard(
      title,
      departures.filter(({ by }) => by === leaver),
      "ul.departures",
      DEPARTURES_A_STEP,
      { entry: (each) => departureCard(each, actions), textOf: ({ opening, san, text }) => `${opening} ${san} ${text}` },
    ),
  );

/** Each game with the move at which it left the repertoire. `open(key, ply)` shows it there. */
export function gamesCard(games, open) {
  const told = ({ by, played_san: move }) =>
    ({
      player: `You left it with ${move}`,
      opponent: `Your opponent left it with ${move}`,
      repertoire: `It ends before ${move}`,
    })[by] ?? "The game ended inside it";
  const entry = (game) =>
    h(
      "li",
      h(
        "button",
        { type: "button", onclick: () => open(game.key, game.ply + Boolean(game.played)) },
        h(game.by === "player" ? "b.lapse" : "b", told(game)),
        h("small", game.title),
      ),
    );
  const textOf = (game) => `${told(game)} ${game.title}`;
  return listCard("Game by game", games, "ul.game-links", GAMES_A_STEP, { entry, textOf });
}

/** The commonest openings with each colour. */
export function openingsCard(openings) {
  const common = (side) =>
    openings.filter(({ colour, games }) => colour === side && games >= FEWEST_GAMES).slice(0, OPENINGS_A_COLOUR);
  const row = ({ opening, games, score, wrong }) =>
    h(
      "tr",
      h("th", { scope: "row" }, opening),
      h("td", games.toLocaleString("en")),
      h("td", score !== null && h("div.share", { style: { "--share": score } }, h("i"), h("span", percent(score)))),
      h("td", wrong),
    );
  const table = (side) => {
    const head = [`As ${capital(side)}`, "Games", "Score", "To repair"].map((text) => h("th", { scope: "col" }, text));
    return common(side).length > 0 && h("table.figures", h("thead", h("tr", head)), h("tbody", common(side).map(row)));
  };
  const tables = ["white", "black"].map(table).filter(Boolean);
  return tables.length > 0 && h("section.card.stack.played", h("h2", "What you play"), tables);
}
