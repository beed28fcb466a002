// What the judge says of the advice: which move is good, and what is wrong with those that are only likely.

import { coalesced, post } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { percent } from "../widgets.js";

export const ERRORS = {
  inaccuracy: { glyph: "?!", plural: "inaccuracies" },
  mistake: { glyph: "?", plural: "mistakes" },
  blunder: { glyph: "??", plural: "blunders" },
};
/** It costs several searches, so it waits until the user has stopped stepping through moves. */
const DELAY_MS = 500;

export class Remarks {
  element = h("section.judged", { tabindex: 0, role: "group", "aria-label": "What the judge says" });
  #asked;
  #answer;
  #timer;

  /** `rows` is the body of the advice's table, whose moves get glyphs. */
  constructor(rows) {
    this.rows = rows;
  }

  clear() {
    clearTimeout(this.#timer);
    this.#asked = undefined;
    fill(this.element);
  }

  /** `moves` are the advice's. */
  ask(query, moves) {
    clearTimeout(this.#timer);
    this.#asked = { query, moves, key: JSON.stringify(query) };
    if (this.#answer?.key === this.#asked.key) this.#draw();
    else this.#timer = setTimeout(this.#fetch, DELAY_MS);
  }

  #fetch = coalesced(async () => {
    if (!this.#asked || !this.element.isConnected) return;
    const { query, key } = this.#asked;
    const answer = await post("remarks", query).catch((error) => ({ failure: error.message }));
    if (key !== this.#asked?.key) return;
    if (answer.failure) return fill(this.element, h("p.muted", answer.failure));
    this.#answer = { ...answer, key };
    this.#draw();
  });

  #draw() {
    const { best, verdict, explanations, last } = this.#answer;
    const { moves } = this.#asked;
    const likeliest = moves.toSorted((first, second) => second.probability - first.probability)[0];
    const told = (label, { error, text }) => h("p", h(`b.${error}`, `${label}${error}. `), text);
    for (const row of this.rows.rows) {
      const { error } = explanations.find(({ move }) => move === row.dataset.uci) ?? {};
      if (error) Object.assign(row.querySelector("button").dataset, { error, glyph: ERRORS[error].glyph });
    }
    fill(
      this.element,
      best &&
        h(
          "p",
          { title: `By ${roster.judge}` },
          ["Best: ", h("b", best.san), ` (${verdict.replace("-", "−")}). `],
          ["Likeliest: ", h("b", likeliest.san), ` (${percent(likeliest.probability)}).`],
        ),
      last && told("Last move: ", last),
      explanations.map(({ error, text }) => h("p", h(`b.${error}`, `${ERRORS[error].glyph} `), text)),
    );
  }
}
