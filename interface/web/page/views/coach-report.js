// The report on one person. The server has worded it, and each board and row in it opens its games in Review.

import { arrow } from "../board/shapes.js";
import { turnOf } from "../board/squares.js";
import { h, svg } from "../dom.js";
import { setOut } from "../navigation.js";
import { report } from "../toast.js";
import { button, count, openDialog, ShortList } from "../widgets.js";
import { diagram } from "./games.js";
import { recordOf } from "./import.js";

const GAMES_A_STEP = 40;
const BUSY = "The drill opens once the coach has finished.";

/** A position from its mover's side, with the `played` move in red, the `reply` in amber and the `better` in green. */
export function boardCard({ fen, played, reply, better, text }, source, onclick) {
  const flipped = turnOf(fen) === "black";
  const moves = [
    { uci: reply, brush: "amber" },
    { uci: played, brush: "blunder" },
    { uci: better, brush: "green" },
  ];
  const arrows = moves.filter(({ uci }) => uci).map((move) => arrow({ ...move, width: 20, opacity: 0.85 }, flipped));
  const picture = diagram({ fen, flipped });
  picture.append(svg("svg.shapes", { viewBox: "0 0 800 800", "aria-hidden": "true" }, arrows));
  return h("button.example", { type: "button", onclick }, picture, h("span", text), h("small", source));
}

export const arrowKey = () =>
  h("small.key", h("span.played", "You played"), h("span.reply", "Their answer"), h("span.better", "Better"));

export const boardStrip = (cards) => cards.length > 0 && h("ul.examples", cards.map((card) => h("li", card)));

/** Leads from what a report says to the games that show it. `cited` has each game by its number. */
export class Evidence {
  constructor(cited, go) {
    Object.assign(this, { cited, go });
  }

  /** A board for each example, which opens its game just after the move. */
  boards(examples) {
    const card = (example) => {
      const { game, ply } = example;
      return boardCard(example, this.cited[game].title, () => this.#open(game, ply));
    };
    return boardStrip(examples.map(card));
  }

  /** Ask which of the `games` to open. Their `plies`, if known, are the moves that matter. */
  list(title, { games, plies = [] }) {
    const entry = ({ game, ply }) =>
      h("li", h("button", { type: "button", onclick: () => this.#open(game, ply) }, this.cited[game].title));
    const textOf = ({ game }) => this.cited[game].title;
    const choices = new ShortList("ul.choices.cited", "Search the games", GAMES_A_STEP, { entry, textOf });
    choices.show(games.map((game, index) => ({ game, ply: plies[index] })));
    openDialog(`${title}: ${count(games.length, "game")}`, choices.element);
    choices.list.querySelector("button").focus();
  }

  /** A button that lists the `games` of some part of the report, if it has any. */
  gamesButton(title, part) {
    return part.games.length > 0 && button(count(part.games.length, "game"), "eye", () => this.list(title, part));
  }

  /** A table's row that lists the `games` of `part` wherever it is clicked. */
  row(selector, name, part, cells) {
    if (!part.games.length) return h(selector, h("th", { scope: "row" }, name), cells);
    const head = h("th", { scope: "row" }, h("button", { type: "button" }, name));
    return h(`${selector}.opens`, { onclick: () => this.list(name, part) }, head, cells);
  }

  /** Review a game, just after the move that follows `ply` others, or else from its start. */
  async #open(number, ply = -1) {
    const isWanted = setOut("review");
    try {
      const { pgn, colour: side } = this.cited[number];
      const { tags, tree, state } = await recordOf(pgn, side === "black");
      if (!isWanted()) return;
      const cursor = Math.min(ply + 1, tree.nodes.length);
      this.go("review", { record: { tags, tree: { ...tree, cursor }, state: { ...state, side } } });
    } catch (error) {
      report(error);
    }
  }
}

/** The priorities, each with its boards and the button that `drillButton(topic)` gives. */
export function planCard({ priorities, plan_heading: heading, plan_text: certainty }, evidence, drillButton) {
  if (!priorities.length) return null;
  const entry = (priority, index) => {
    const { topic, title, size, text, examples } = priority;
    return h(
      "li.stack",
      h("div.row", h("span.avatar", { "aria-hidden": "true" }, index + 1), h("div", h("h3", title), h("small", size))),
      [h("p.muted", priority.evidence), h("p", text)],
      evidence.boards(examples),
      h("div.row", drillButton(topic), evidence.gamesButton(title, priority), h("small.while-busy", BUSY)),
    );
  };
  return h(
    "section.card.stack.plan",
    h("div", h("h2", heading), h("p.muted", certainty), arrowKey()),
    h("ol.priorities", priorities.map(entry)),
  );
}

/** The findings against peers, and the tables, each folded away. */
export function comparisons({ findings, strengths, verdict, tables, method }, evidence) {
  if (!tables.length) return null;
  const finding = (part) =>
    h(
      "li.stack",
      h("div.row.apart", h("p", part.text), evidence.gamesButton(part.topic, part)),
      evidence.boards(part.examples),
    );
  const row = ({ cells: [name, ...rest], mark, ...part }) =>
    evidence.row(mark ? `tr.${mark}` : "tr", name, part, rest.map((cell) => h("td", cell)));
  const table = ({ title, heads, rows }) => {
    const head = heads.map((text) => (text ? h("th", { scope: "col" }, text) : h("td")));
    return h("details", h("summary", title), h("table.figures", h("thead", h("tr", head)), h("tbody", rows.map(row))));
  };
  return h(
    "section.card.stack.comparisons",
    h("h2", "Beside others of your rating"),
    findings.length ? h("ul.findings", findings.map(finding)) : h("p.muted", verdict),
    strengths.length > 0 && [h("h3", "Strengths"), h("ul.findings", strengths.map(finding))],
    h("div", tables.map(table)),
    h("small", method),
  );
}
