// The past games: everything played, watched, analysed or reviewed, to reopen, review, download or delete.

import { coalesced } from "../api.js";
import { cellOf, pieceImage, piecesOf } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { archive } from "../game/archive.js";
import { scoreText } from "../game/moves.js";
import { downloadRecord, known, pgnOf } from "../game/scoresheet.js";
import { setOut } from "../navigation.js";
import { report } from "../toast.js";
import { button, confirmed, count, iconButton, segments } from "../widgets.js";
import { recordOf } from "./import.js";

const KINDS = { play: "Played", watch: "Watched", analyse: "Analysed", review: "Reviewed" };
const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const GAMES_A_STEP = 20;
const FEWEST_TO_SEARCH = 6;

/** A PGN date in words, or as far as it is known. */
function dayOf(date) {
  const [year, month, day] = date.split(".").map(Number);
  return year && month && day ? DAY.format(new Date(year, month - 1, day)) : date.replaceAll(".??", "");
}

/** When a game began, or when an analysis or a review was last changed. Games of 0.2.0 know only their day. */
function whenOf({ kind, began, date, saved }) {
  if (kind === "analyse" || kind === "review") return WHEN.format(1000 * saved);
  if (began) return WHEN.format(1000 * began);
  return known(date) ? dayOf(date) : "on an unknown day";
}

function titleOf({ white, black }) {
  return known(white) || known(black)
    ? `${known(white) ?? "White"} – ${known(black) ?? "Black"}`
    : "Analysis";
}

/** A small picture of a position. */
export function diagram({ fen, flipped }) {
  const place = ([square, piece]) => {
    const [left, top] = cellOf(square, flipped).map((at) => `${12.5 * at}%`);
    return h("i", { style: { left, top, "background-image": pieceImage(piece) } });
  };
  return h("span.diagram", [...piecesOf(fen)].map(place));
}

export class GamesView {
  keys = {};
  layout = "page";
  #limit = GAMES_A_STEP;
  #drawn;

  constructor(_stage, go) {
    this.go = go;
    const upTo = (limit) => {
      this.#limit = limit;
      this.open();
    };
    this.kind = segments("Kind", [["", "All"], ...Object.entries(KINDS)], "", () => upTo(GAMES_A_STEP));
    const label = "Search players, events, dates and results";
    this.search = h("input", { placeholder: label, "aria-label": label, oninput: () => upTo(GAMES_A_STEP) });
    this.list = h("ul.games");
    this.rest = h("span.muted");
    this.more = button("Show more", null, () => upTo(this.#limit + GAMES_A_STEP));
    this.foot = h("div.row.apart", this.rest, this.more);
    this.games = h("div.stack.short-list", { hidden: true }, this.search, this.list, this.foot);
    this.none = h("p.empty");
    this.problems = h("p.problem");
    this.folder = h("p.muted.path");
    this.parts = [
      h(
        "div.page",
        h("h1", "Your games"),
        h("p.lead", "Whatever you play, watch, analyse or review is kept here, on your own machine."),
        h("section.card.stack", this.kind, this.games, this.none, this.problems),
        this.folder,
      ),
    ];
    addEventListener("saved", () => {
      if (this.parts[0].isConnected) this.resume();
    });
  }

  open() {
    this.parts[0].setAttribute("aria-busy", "true");
    this.resume();
  }

  close() {}

  get #query() {
    return { kind: this.kind.value, search: this.search.value, limit: this.#limit };
  }

  resume = coalesced(async () => {
    const query = this.#query;
    try {
      const listing = await archive.list(query);
      if (JSON.stringify(query) !== JSON.stringify(this.#query)) return;
      this.#draw(listing);
      this.parts[0].removeAttribute("aria-busy");
      // The server reads a few more of the files that it does not know with each request.
      if (listing.unread && this.parts[0].isConnected) this.resume();
    } catch (error) {
      report(error);
    }
  });

  #draw({ games, found, total, unread, problems, folder }) {
    fill(this.problems, problems.join("\n"));
    fill(this.folder, `They are files in ${folder}`);
    if (JSON.stringify(games) !== this.#drawn) {
      this.#drawn = JSON.stringify(games);
      fill(
        this.list,
        games.map((game) => this.#entry(game)),
      );
    }
    const reading = unread > 0 && `; reading ${count(unread, "older game")}`;
    fill(this.rest, `${games.length} of ${found.toLocaleString("en")} shown`, reading);
    this.games.hidden = !total;
    this.kind.hidden = !total;
    this.search.hidden = total < FEWEST_TO_SEARCH && !this.search.value;
    this.list.hidden = !games.length;
    this.more.hidden = games.length === found;
    this.foot.hidden = this.more.hidden && !unread;
    const none = this.search.value.trim() ? "No match." : "None of this kind.";
    fill(this.none, total ? none : "None yet. A game appears with its first move.");
    this.none.hidden = games.length > 0;
  }

  #entry(game) {
    const { id, kind, result, plies, variations, opening } = game;
    const reopen = () => this.#open(id, kind);
    const asReview = async (record) => recordOf(await pgnOf(record), record.tree.flipped);
    const review = kind === "review" ? reopen : () => this.#open(id, "review", asReview);
    const download = () => archive.load(id).then(downloadRecord).catch(report);
    const facts = [
      count(Math.ceil(plies / 2), "move"),
      variations && count(variations, "variation"),
      opening,
    ];
    const reviewButton = iconButton("Review", "chart", review);
    reviewButton.disabled = !plies;
    return h(
      "li",
      { "data-id": id },
      h(
        "button.reopen",
        { type: "button", onclick: reopen },
        diagram(game),
        h(
          "span.about",
          h("span.row", h("b", titleOf(game)), result && h("span.score", scoreText(result))),
          h("small", facts.filter(Boolean).join(" · ")),
          h("small", `${KINDS[kind]} ${whenOf(game)}`),
        ),
      ),
      h(
        "div.tools",
        reviewButton,
        iconButton("Download PGN", "download", download),
        iconButton("Delete", "bin", () => this.#delete(game).catch(report)),
      ),
    );
  }

  /** Open a saved game in a view, as the record that `convert` makes of it. */
  async #open(id, view, convert = (record) => record) {
    const isWanted = setOut(view);
    try {
      const record = await convert(await archive.load(id));
      if (isWanted()) this.go(view, { record });
    } catch (error) {
      report(error);
    }
  }

  async #delete(game) {
    const what = `${titleOf(game)}, ${count(Math.ceil(game.plies / 2), "move")}`;
    if (!(await confirmed("Delete this game?", `${what}. This cannot be undone.`, "Delete"))) return;
    await archive.remove(game.id);
    await this.resume();
  }
}
