// Taking in a PGN, pasted or dropped, and choosing one of its games.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { preferences } from "../storage.js";
import { count, field, filePicker } from "../widgets.js";

export class ReviewImport {
  /** `choose` gets one game's PGN. */
  constructor(choose) {
    this.choose = (pgn) => {
      text.value = "";
      choose(pgn);
    };
    const text = h("textarea", { rows: 6, spellcheck: "false", placeholder: "1. e4 e5 2. Nf3 Nc6 3. Bb5 …" });
    const onsubmit = (event) => {
      event.preventDefault();
      this.read(new Blob([text.value]));
    };
    const rating = h("input", {
      inputmode: "numeric",
      pattern: "[1-3]?[0-9]{3}",
      title: "A rating such as 1500",
      placeholder: "As the game’s tags say",
      value: preferences.load("review-rating"),
      oninput: () =>
        preferences.save("review-rating", (rating.validity.valid && Number(rating.value)) || null),
    });
    this.problem = h("p.problem", { role: "alert" });
    this.games = h("section.card.stack", { hidden: true });
    this.element = h(
      "div.page",
      h("h1", "Review a game"),
      h(
        "p.lead",
        `${roster.judge} finds the mistakes, and annchess tells you how many players would have done better.`,
      ),
      this.games,
      h(
        "form.card.stack",
        { onsubmit },
        filePicker("Drop a PGN file here", false, ([file]) => this.read(file)),
        field("Or paste a game", text),
        field("Compare with players rated", rating),
        this.problem,
        h("button.primary", { type: "submit" }, "Review game"),
        h("p.muted", `Up to ${roster.upload_megabytes} MB. Your games go only to your own annchess.`),
      ),
    );
  }

  async read(file) {
    fill(this.problem);
    this.games.hidden = true;
    try {
      roster.requireSmall(file);
      const { games, more, problems } = await post("games", file);
      if (games.length === 1 && !problems.length) return this.choose(games[0].pgn);
      const entry = ({ pgn, white, black, result, detail }) =>
        h(
          "li",
          h(
            "button",
            { onclick: () => this.choose(pgn) },
            h("b", `${white} – ${black}`),
            h("span", result),
            h("small", detail),
          ),
        );
      fill(
        this.games,
        h("h2", `Choose from ${more ? "the first " : ""}${count(games.length, "game")}`),
        h("ul.choices", games.map(entry)),
        problems.map((problem) => h("p.muted", `Left out: ${problem}`)),
      ).hidden = false;
    } catch (error) {
      fill(this.problem, error.message);
    }
  }
}
