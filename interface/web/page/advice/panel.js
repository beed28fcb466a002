// The advice card: asks the server to rank the position's moves, and keeps table, arrows and chart in step.

import { coalesced, post } from "../api.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { preferences, tab } from "../storage.js";
import { report } from "../toast.js";
import { offerPlayers, segments } from "../widgets.js";
import { ratingChart } from "./chart.js";
import { bestArrows, networkShapes, tableHead, tableRows } from "./table.js";

const BEST_ROWS = 8;
const CHART_DELAY_MS = 120;
const SCALES = { fide: "FIDE", lichess: "Lichess", chesscom: "Chess.com" };
const MODES = [
  ["best", "Best moves"],
  ["all", "Every network"],
];

function slider(label, attributes, oninput, unit) {
  const input = h("input", {
    type: "range",
    "aria-label": label,
    ...attributes,
    oninput: () => oninput(input.valueAsNumber),
  });
  const value = h("output");
  return { input, value, element: h("div.slider", h("span", label, unit), value, input) };
}

export class AdvicePanel {
  /** `a`, `elo` and `scale` stay unset, and so the adviser's own, until the user changes them. */
  #settings = tab.load("advice") ?? { mode: "best" };
  #position;
  #advice;
  #curves;
  #chartTimer;

  constructor(shapes, play) {
    Object.assign(this, { shapes, play });
    this.toggle = h("input.switch", {
      type: "checkbox",
      role: "switch",
      "aria-label": "Show advice",
      checked: preferences.load("advice") ?? true,
      onchange: () => {
        preferences.save("advice", this.toggle.checked);
        this.#change({});
      },
    });
    this.adviser = h("select", {
      "aria-label": "Adviser",
      onchange: () =>
        this.#change({ adviser: this.adviser.value, a: undefined, elo: undefined, scale: undefined }),
    });
    this.weight = slider("Evaluation weight A", { min: 0, max: 10, step: 0.1 }, (a) => this.#change({ a }));
    this.scale = h("select", {
      "aria-label": "Rating scale",
      onchange: () => this.#change({ scale: this.scale.value, elo: undefined }),
    });
    this.rating = slider("Rating", { step: 50 }, (elo) => this.#change({ elo }), this.scale);
    this.rows = h("tbody");
    this.chart = h("div.chart");
    this.byRating = h("section", h("h3", "Likely moves by rating"), this.chart);
    this.body = h(
      "div.advice-body",
      segments("What to show", MODES, this.#settings.mode, (mode) => this.#change({ mode })),
      h("div.ranking", h("table", tableHead(), this.rows)),
      h("section", this.weight.element, this.rating.element),
      this.byRating,
    );
    this.off = h("p.empty", "Advice is off. Switch it on to see the best moves, and what people play here.");
    const header = h("header", h("label", this.toggle, h("h2", "Advice")), this.adviser);
    this.element = h("aside.card.advice", { "aria-label": "Advice" }, header, this.body, this.off);
  }

  offerAdvisers() {
    offerPlayers(
      this.adviser,
      roster.players.filter((player) => player.advises),
      this.#settings.adviser ?? roster.adviser,
    );
  }

  show(request, fen, arrows) {
    const key = JSON.stringify(request);
    const before = this.#position;
    this.#position = { request, key, fen, arrows };
    if (key !== before?.key) this.#fetch();
    if (key !== before?.key || arrows !== before.arrows) this.#drawShapes();
  }

  async best() {
    return (await post("advice", this.#question)).moves[0];
  }

  get #question() {
    const { a, elo } = this.#settings;
    return { ...this.#chartQuestion, a, elo };
  }

  get #chartQuestion() {
    return { ...this.#position.request, adviser: this.adviser.value, scale: this.#settings.scale };
  }

  #change(settings) {
    tab.save("advice", Object.assign(this.#settings, settings));
    this.#drawShapes();
    this.#fetch();
  }

  #fetch = coalesced(async () => {
    this.body.hidden = !this.toggle.checked;
    this.off.hidden = this.toggle.checked;
    if (!this.toggle.checked) return;
    const { key, fen } = this.#position;
    try {
      const advice = await post("advice", this.#question);
      if (key !== this.#position.key) return;
      this.#advice = { ...advice, key };
      this.#draw();
      this.rows.dataset.fen = fen;
      // The chart costs a dozen rankings, so it waits until the user has stopped stepping through moves.
      clearTimeout(this.#chartTimer);
      if (advice.elo_range) this.#chartTimer = setTimeout(this.#fetchCurves, CHART_DELAY_MS);
    } catch (error) {
      fill(this.rows);
      this.#position.key = undefined;
      report(error);
    }
  });

  #fetchCurves = coalesced(async () => {
    const key = JSON.stringify(this.#chartQuestion);
    if (key === this.#curves?.key) return;
    try {
      this.#curves = { ...(await post("ratings", this.#chartQuestion)), key };
      this.#drawChart();
    } catch (error) {
      report(error);
    }
  });

  #draw() {
    const { moves, a, elo, scale, scales, elo_range: range } = this.#advice;
    const all = this.#settings.mode === "all";
    const preview = (uci) => this.shapes.draw("preview", uci ? [{ uci, brush: "amber" }] : []);
    preview(undefined);
    fill(this.rows, tableRows(all ? moves : moves.slice(0, BEST_ROWS), this.play, preview));
    if (!moves.length) fill(this.rows, h("tr", h("td.empty", { colspan: 5 }, "There is no legal move.")));
    this.element.classList.toggle("every-move", all);

    // A slider in the user's hand may be ahead of this answer, so the settings come first.
    this.weight.input.max = Math.max(this.weight.input.max, a);
    this.weight.input.value = this.#settings.a ?? a;
    fill(this.weight.value, a.toFixed(1));
    this.rating.element.hidden = this.byRating.hidden = !range;
    if (range) {
      Object.assign(this.rating.input, { min: range[0], max: range[1], value: this.#settings.elo ?? elo });
      fill(this.rating.value, elo ?? "unknown");
      const offered = [...this.scale.options].map((option) => option.value);
      if (`${offered}` !== `${scales}`)
        fill(
          this.scale,
          scales.map((value) => h("option", { value }, SCALES[value] ?? value)),
        );
      this.scale.value = scale;
    }
    this.#drawShapes();
    this.#drawChart();
  }

  #drawChart() {
    if (this.#curves)
      fill(this.chart, this.#curves.moves.length > 0 && ratingChart(this.#curves, this.#advice.elo));
  }

  #drawShapes() {
    const current = this.toggle.checked && this.#position.arrows && this.#advice?.key === this.#position.key;
    const shapesOf = this.#settings.mode === "all" ? networkShapes : bestArrows;
    this.shapes.draw("advice", current && this.#advice ? shapesOf(this.#advice.moves) : []);
  }
}
