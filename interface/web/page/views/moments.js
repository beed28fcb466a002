// A review's key moments: its costliest errors, each to be tried again before the answer is shown.

import { describe, post } from "../api.js";
import { fill, h, update } from "../dom.js";
import { Notation } from "../game/notation.js";
import { known } from "../game/scoresheet.js";
import { labelOf, moverOf, Tree } from "../game/tree.js";
import { report } from "../toast.js";
import { button, capital } from "../widgets.js";
import { markOf, performanceRows, themeLabels } from "./review-report.js";

const MOST_MOMENTS = 5;

/** The costliest errors as { node, verdict }, in the game's order. In the user's own game, only theirs. */
function momentsIn({ tree, tags, state }) {
  const own = ["white", "black"].filter((colour) => tags[capital(colour)] === "You");
  const cost = ({ verdict }) => Math.abs(verdict.chance - verdict.chance_before);
  return tree.mainLine
    .map((node, index) => ({ node, verdict: state.verdicts[index] }))
    .filter(({ node, verdict }) => verdict?.error && (!own.length || own.includes(moverOf(node))))
    .toSorted((first, second) => cost(second) - cost(first))
    .slice(0, MOST_MOMENTS)
    .toSorted((first, second) => first.node.depth - second.node.depth);
}

/** It plays on trees of its own, so no try changes the review. */
export class Moments {
  #game;
  #progress;
  /** Once the game is judged. Each also gets its `tree`, its last `attempt`, and whether it is `answered`. */
  #moments;
  #open;
  #drawn;

  /** `leave(node)` goes to the whole review, at that node if there is one. */
  constructor(stage, go, leave) {
    Object.assign(this, { stage, go });
    const { entry } = new Notation(stage, "", () => []);
    this.keys = { n: () => this.nextButton.click(), f: () => stage.flip(), Escape: () => stage.putBack() };
    this.status = h("h2.status", { "aria-live": "polite" });
    this.performance = h("div.performance");
    this.list = h("div.moments", { role: "group", "aria-label": "Key moments" });
    this.words = h("div.stack.puzzle.moment", { role: "status" });
    this.answerButton = button("Answer", "hint", () => this.#showAnswer().catch(report), "action");
    this.drillButton = button("Add to drills", "plus", () => this.#addDrill().catch(report), "action");
    this.nextButton = button("Next", "next", () => this.#next(), "primary");
    const whole = button("Whole review", "chart", () => leave(this.#open?.node), "action");
    this.panel = h(
      "aside.card.panel.fitted.key-moments",
      { "aria-label": "Game" },
      h("header", this.status, this.nextButton),
      this.performance,
      this.list,
      this.words,
      h("div.actions", this.answerButton, this.drillButton, whole),
      entry,
    );
    this.parts = [stage.element, h("div.side-by", this.panel)];
  }

  /** Show a review's sheet. `progress` says how far it has been judged, until that is done. */
  show(game, progress) {
    if (game !== this.#game) {
      this.#moments = undefined;
      this.#open = undefined;
      this.finalPosition = new Tree({ start: game.tree.end, flipped: game.tree.flipped });
    }
    this.#game = game;
    this.#progress = progress;
    if (game.state.judge && !this.#moments) {
      this.#moments = momentsIn(game);
      this.#choose(this.#moments[0]);
    }
    this.#render();
  }

  #choose(moment) {
    this.#open = moment;
    if (!moment || moment.tree) return;
    // The game up to the error, so that repetitions count and the opponent's last move is marked.
    moment.tree = new Tree({ start: this.#game.tree.root, flipped: moverOf(moment.node) === "black" });
    for (const node of this.#game.tree.mainLine.slice(0, moment.node.depth - 1)) moment.tree.extend(node);
  }

  #next() {
    this.#choose(this.#moments[(this.#moments.indexOf(this.#open) + 1) % this.#moments.length]);
    this.#render();
  }

  async #try(ply) {
    const moment = this.#open;
    const { tree } = moment;
    const attempt = { san: ply.san };
    moment.attempt = attempt;
    tree.current = tree.add(tree.end, ply);
    this.#render();
    try {
      attempt.verdict = await post("verdict", tree.request());
    } finally {
      if (moment.attempt === attempt) {
        if (attempt.verdict && !attempt.verdict.error) moment.answered = true;
        else tree.current = tree.end;
        if (!attempt.verdict) moment.attempt = undefined;
        this.#renderIfShown();
      }
    }
  }

  async #showAnswer() {
    const moment = this.#open;
    const { tree, verdict } = moment;
    const { legal } = await describe(tree.request(tree.end));
    moment.attempt = undefined;
    moment.answered = true;
    tree.current = tree.add(tree.end, legal.find(({ uci }) => uci === verdict.best.uci));
    this.#renderIfShown();
  }

  /** Once the moment is among the person's puzzles, the button leads there. */
  async #addDrill() {
    const moment = this.#open;
    if (moment.deck) return this.go("puzzles", { deck: moment.deck });
    const { tree, tags } = this.#game;
    const name = known(tags[capital(moverOf(moment.node))])?.slice(0, 300) ?? "You";
    moment.deck = (await post("drills", { ...tree.request(moment.node), name, tags })).deck;
    this.#renderIfShown();
  }

  #statusText() {
    if (!this.#moments) return this.#progress;
    if (!this.#open) return "No errors to try again";
    const { attempt, answered, node } = this.#open;
    if (answered) return attempt ? `Yes, ${attempt.san} is good` : "The answer";
    if (attempt) return attempt.verdict ? `Not ${attempt.san}. Try again` : `Judging ${attempt.san}`;
    return `${capital(moverOf(node))} to move`;
  }

  #paragraphs() {
    if (!this.#open) return [];
    const { node, verdict, attempt, answered } = this.#open;
    const played = h(`b.${verdict.error}`, labelOf(node) + markOf(verdict).glyph);
    if (answered) {
      const best = h("p", h("b", verdict.best.san), " is best, and not ", played);
      return [best, verdict.why && h("p", verdict.why), themeLabels(verdict.themes)];
    }
    const { error, why, spoils } = attempt?.verdict ?? {};
    if (error) return h("p", h(`b.${error}`, `${capital(error)}. `), spoils ? "There is a better move." : why);
    return h("p", "Find a better move than the game’s ", played);
  }

  /** An answer may come after the user has gone to another view, which then has the board. */
  #renderIfShown() {
    if (this.panel.isConnected) this.#render();
  }

  #render() {
    const moment = this.#open;
    const { tags, state } = this.#game;
    const tree = moment?.tree ?? this.finalPosition;
    this.stage.show({
      tree,
      sides: moment && !moment.answered && tree.atEnd ? [moverOf(moment.node)] : [],
      play: (ply) => this.#try(ply).catch(report),
      seat: (colour) => ({ name: known(tags[capital(colour)]) ?? capital(colour) }),
      changed: () => this.#render(),
      unadvised: true,
    });
    const isNews = this.status.textContent !== this.#statusText() || moment !== this.#drawn;
    this.#drawn = moment;
    update(this.status, this.#statusText());
    fill(this.performance, performanceRows(state.performance));
    this.#drawList();
    fill(this.words, this.#paragraphs());
    this.answerButton.disabled = !moment || Boolean(moment.answered);
    this.drillButton.disabled = !moment || moment.node.depth < 2;
    update(this.drillButton.querySelector("span"), moment?.deck ? "Open drills" : "Add to drills");
    this.nextButton.hidden = !(this.#moments?.length > 1);
    // On a phone the list of moments lies below the question and the verdict, and is scrolled to.
    if (isNews) this.panel.parentNode.scrollTop = 0;
  }

  /** The buttons are made once a game, so that the one that was pressed keeps the focus. */
  #drawList() {
    const moments = this.#moments ?? [];
    for (const moment of moments) {
      const choose = () => {
        this.#choose(moment);
        this.#render();
      };
      const label = labelOf(moment.node) + markOf(moment.verdict).glyph;
      moment.button ??= button(label, null, choose, moment.verdict.error);
      moment.button.setAttribute("aria-pressed", moment === this.#open);
    }
    if (this.list.firstChild !== moments[0]?.button) fill(this.list, moments.map((moment) => moment.button));
  }
}
