// Practising a person's cards, or those of one theme. The server decides which comes next.

import { get, Refusal } from "../api.js";
import { NULL_MOVE } from "../board/squares.js";
import { fill, h, update } from "../dom.js";
import { answers } from "../drills/answers.js";
import { Attempt } from "../drills/attempt.js";
import { Notation } from "../game/notation.js";
import { known } from "../game/scoresheet.js";
import { Tree } from "../game/tree.js";
import { preferences, tab } from "../storage.js";
import { report } from "../toast.js";
import { button, capital, count, relabel } from "../widgets.js";

const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export class PuzzlesView {
  under = "coach";
  layout = "solo";
  #id = preferences.load("deck");
  #theme = tab.load("drill-theme");
  /** Whether cards that are not due yet are set too. */
  #ahead = false;
  /** The ids of the cards that are left for another sitting. */
  #skipped = new Set();
  /** Whether each card of this sitting was solved at the first try. */
  #results = [];
  /** The deck's counts as they were when the open card came. */
  #deck;
  #attempt;
  #idleTree = new Tree();
  /** Whether the user has asked for the next card, and it has yet to come. */
  #wantsNext = true;
  /** Requests are numbered, so that a late answer never replaces a newer one. */
  #requests = 0;

  constructor(stage, go) {
    Object.assign(this, { stage, go });
    this.notation = new Notation(stage, "", () => []);
    this.keys = {
      ...this.notation.keys,
      n: () => this.nextButton.click(),
      f: () => stage.flip(),
      s: () => this.#attempt?.callSafe(true),
      u: () => this.#attempt?.callSafe(false),
      Escape: () => stage.putBack(),
    };
    this.status = h("h2.status", { "aria-live": "polite" });
    this.about = h("div.stack.puzzle.question", { role: "status" });
    this.safety = h(
      "div.row.even.choice",
      button("Safe", "tick", () => this.#attempt.callSafe(true)),
      button("Not safe", "close", () => this.#attempt.callSafe(false)),
    );
    // Cards that were skipped come before any that are not due.
    this.moreButton = button("Practise ahead", "play", () => this.#restart({ ahead: !this.#deck.waiting }));
    this.ending = h("div.row.even.choice", this.moreButton, button("Back to Coach", null, () => go("coach")));
    this.themes = h("select", { "aria-label": "Theme", onchange: () => this.#chooseTheme(this.themes.value) });
    this.counts = h("small");
    this.solutionButton = button("Solution", "hint", () => this.#attempt.giveUp(), "action");
    this.analyseButton = button("Analyse", "branch", () => this.#analyse(), "action");
    this.nextButton = button("Next", "next", () => this.#next(), "primary");
    this.actions = h("div.actions", this.solutionButton, this.analyseButton);
    this.panel = h(
      "aside.card.panel.drill",
      { "aria-label": "Card" },
      h("header", this.status, this.nextButton),
      [this.about, this.safety, this.ending, this.notation.list, this.notation.steps, this.actions],
      h("div.row.sitting", this.themes, this.counts),
      this.notation.entry,
    );
    this.parts = [stage.element, h("div.side-by", this.panel)];
    // Answers must reach the server whichever view is open when it is back.
    addEventListener("resume", () => answers.catchUp());
    answers.catchUp();
  }

  /** `wish` names a `deck`, and perhaps a `theme` to drill. */
  open(wish) {
    if (wish?.deck) {
      this.#id = wish.deck;
      preferences.save("deck", wish.deck);
      this.#deck = undefined;
      this.#chooseTheme(wish.theme);
    } else if (this.#id) {
      this.resume();
    } else {
      this.go("coach");
    }
  }

  resume() {
    if (this.#wantsNext || !this.#attempt) this.#fetchCard();
    else this.#attempt.proceed();
    this.#render();
  }

  close() {
    this.#attempt?.halt();
    this.stage.putBack();
  }

  #chooseTheme(theme) {
    this.#theme = theme || null;
    tab.save("drill-theme", this.#theme);
    this.#results = [];
    this.#restart({ ahead: false });
  }

  #restart({ ahead }) {
    this.#attempt?.halt();
    this.#attempt = undefined;
    this.#ahead = ahead;
    this.#skipped.clear();
    this.#fetchCard();
    this.#render();
  }

  /** Only a failed card comes back in this sitting, unless it is a whole game. */
  #next() {
    const attempt = this.#attempt;
    if (!this.#wantsNext) {
      attempt.halt();
      if (attempt.solved !== undefined) this.#results.push(attempt.solved);
      if (attempt.solved !== false || attempt.isGame) this.#skipped.add(attempt.card.id);
    }
    this.#fetchCard();
  }

  async #fetchCard() {
    this.#wantsNext = true;
    const request = ++this.#requests;
    const query = new URLSearchParams([...this.#skipped].map((id) => ["skip", id]));
    query.set("ahead", this.#ahead);
    if (this.#theme) query.set("theme", this.#theme);
    try {
      await answers.catchUp();
      const deck = await get(`decks/${this.#id}?${query}`);
      if (request !== this.#requests) return;
      const drill = { id: this.#id, theme: this.#theme, seconds: deck.seconds };
      this.#wantsNext = false;
      this.#deck = deck;
      this.#attempt = deck.card ? new Attempt(deck.card, drill, () => this.#render()) : undefined;
      this.#offerThemes();
      if (this.panel.isConnected) this.#attempt?.proceed();
      this.#render();
    } catch (error) {
      if (error instanceof Refusal && this.panel.isConnected) this.go("coach");
      report(error);
    }
  }

  #offerThemes() {
    const options = Object.entries({ "": "Every theme", ...this.#deck.titles });
    fill(this.themes, options.map(([value, title]) => h("option", { value }, title)));
    this.themes.value = this.#theme ?? "";
  }

  #analyse() {
    const { card, tree } = this.#attempt;
    const { White, Black } = card.tags;
    this.go("analyse", { record: { tags: { White, Black }, tree: tree.toJSON() } });
  }

  #statusText() {
    const attempt = this.#attempt;
    if (!attempt && this.#wantsNext) return "Drills";
    if (!attempt) return this.#deck.puzzles ? "All done for now" : "No cards yet";
    if (attempt.over) return attempt.solved ? "Solved" : "It will come back";
    if (attempt.asksIfSafe) return attempt.question.prompt;
    if (attempt.wrong) return `Not ${attempt.wrong.san}. Try again`;
    if (attempt.pausing) return attempt.isGame ? "Their move" : attempt.tree.end.san;
    return `${capital(attempt.side)} to move`;
  }

  /** What is said once no card is left. */
  #closingWords() {
    const { puzzles, waiting, later, next_due: due } = this.#deck;
    if (!puzzles) return h("p", "No mistake has made a card of this theme. Newer games may bring some.");
    const solved = this.#results.filter(Boolean).length;
    const tried = this.#results.length;
    return [
      tried > 0 && h("p", h("b", `You solved ${solved} of ${count(tried, "card")} at the first try.`)),
      waiting > 0 && h("p", `You left ${count(waiting, "card")} for later.`),
      later > 0 && h("p", `${count(later, "card")} will come back, from ${WHEN.format(1000 * due)}.`),
      h("p.muted", "Newer games will bring more."),
    ];
  }

  #cardWords() {
    const { card, question, remark, over, asksIfSafe } = this.#attempt;
    const heading = h("small", card.title, card.missed && !over && " · You missed this one before");
    if (!over) {
      const prompt = asksIfSafe ? "Picture the move, and look at every check and capture in reply." : question.prompt;
      return [heading, h("p", remark && h("b", `${remark} `), prompt)];
    }
    const source = card.kind === "lichess" ? "See it on Lichess" : "See the game";
    return [
      heading,
      h("p", remark && h("b", `${remark} `), card.afterword),
      card.themes.length > 0 && h("p.themes", card.themes.map((title) => h("span", title))),
      h(
        "small",
        card.rating && `Lichess puzzle rating ${card.rating}. `,
        card.url && h("a", { href: card.url, target: "_blank" }, source),
      ),
    ];
  }

  /** The move that is asked about, the move before a pass, the threat to meet, and a mark on a wrong move. */
  #shapes() {
    const { card, question, wrong, asksIfSafe, asksForMove, tree } = this.#attempt;
    if (!tree.atEnd) return [];
    const [first] = card.questions;
    const isThreatShown = card.kind === "threat" && question !== first && asksForMove;
    return [
      asksIfSafe && { uci: question.move.uci, brush: "blue" },
      tree.end.uci === NULL_MOVE && { uci: tree.end.parent.uci, brush: "amber", opacity: 0.5 },
      isThreatShown && { uci: first.move.uci, brush: "red" },
      wrong && { square: wrong.uci.slice(2, 4), text: "?", brush: "blunder" },
    ].filter(Boolean);
  }

  #showBoard() {
    const attempt = this.#attempt;
    const tree = attempt?.tree ?? this.#idleTree;
    const seat = (side) => {
      const isOwn = side === attempt?.card.colour;
      const name = attempt?.isGame ? (isOwn ? "You" : "Opponent") : known(attempt?.card.tags[capital(side)]);
      const thinking = !isOwn && attempt?.isGame && attempt.pausing;
      return { name: name ?? capital(side), thinking, clock: isOwn ? attempt.clock : undefined };
    };
    this.stage.show({
      tree,
      sides: attempt?.asksForMove && tree.atEnd ? [attempt.side] : [],
      play: (ply) => attempt.play(ply).catch(report),
      seat,
      changed: () => this.#render(),
      shapes: attempt ? this.#shapes() : [],
      unadvised: true,
    });
    this.notation.show(tree);
  }

  /** A change may come after the user has gone to another view, which then has the board. */
  #render() {
    if (!this.panel.isConnected) return;
    const attempt = this.#attempt;
    const deck = this.#deck;
    const isDone = !attempt && !this.#wantsNext;
    this.#showBoard();
    update(this.status, this.#statusText());
    fill(
      this.about,
      attempt && this.#cardWords(),
      isDone && this.#closingWords(),
      deck?.incomplete.map((sentence) => h("p.warning", sentence)),
    );
    const waiting = deck && Math.max(deck.waiting - Number(attempt?.solved === true), 0);
    const limit = deck?.seconds ? `, ${deck.seconds} seconds a move` : "";
    update(this.counts, deck ? `${waiting} waiting${limit}` : "");
    this.safety.hidden = !attempt?.asksIfSafe;
    this.ending.hidden = !isDone;
    this.moreButton.hidden = !deck?.waiting && !deck?.later;
    relabel(this.moreButton, deck?.waiting ? "Try the rest" : "Practise ahead", "play");
    for (const part of [this.nextButton, this.actions, this.notation.steps, this.notation.entry]) {
      part.hidden = !attempt;
    }
    relabel(this.solutionButton, attempt?.isGame ? "Give up" : "Solution", attempt?.isGame ? "flag" : "hint");
    this.solutionButton.disabled = !attempt || attempt.over;
    this.analyseButton.disabled = !attempt?.over;
    this.nextButton.disabled = !attempt;
    const isUntried = attempt?.solved === undefined;
    relabel(this.nextButton, isUntried ? "Skip" : "Next", "next");
    this.nextButton.classList.toggle("primary", !isUntried);
    this.nextButton.classList.toggle("plain", isUntried);
  }
}
