// The advice card: asks the server to rank the position's moves, and keeps table, arrows and chart in step.

import { coalesced, post, Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { wasClicked } from "../pointer.js";
import { roster } from "../roster.js";
import { preferences, tab } from "../storage.js";
import { report } from "../toast.js";
import { offerPlayers, SCALES, segments } from "../widgets.js";
import { ratingChart } from "./chart.js";
import { Remarks } from "./remarks.js";
import { bestArrows, networkShapes, tableHead, tableRows } from "./table.js";

const BEST_ROWS = 8;
const CHART_DELAY_MS = 120;
const SPEEDS = {
  bullet: "Bullet",
  blitz: "Blitz",
  rapid: "Rapid",
  classical: "Classical",
  correspondence: "Correspondence",
  unknown: "Unstated speed",
};
const MODES = [
  ["best", "Best moves"],
  ["all", "Every network"],
];

/** A labelled slider, as its `element`, its `input` and the `value` shown. `unit` goes beside the label. */
function slider(label, attributes, oninput, unit) {
  const input = h("input", {
    type: "range",
    "aria-label": label,
    ...attributes,
    oninput: () => oninput(input.valueAsNumber),
  });
  const value = h("output");
  return { input, value, element: h("div.slider", h("div.row", h("span", label), unit), value, input) };
}

export class AdvicePanel {
  /** `a`, `elo`, `scale` and `speed` stay unset, and so the adviser's own, until the user changes them. */
  #settings = tab.load("advice") ?? { mode: "best" };
  /** What the user has changed about the players of a game that says who they are, for that game alone. */
  #inGame = tab.load("advice-in-game") ?? {};
  /** The preference that the switch stands for. */
  #switchName = "advice";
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
        preferences.save(this.#switchName, this.toggle.checked);
        this.#change({});
      },
    });
    this.adviser = h("select", {
      "aria-label": "Adviser",
      // Each adviser starts from its own settings, and in a review from the game's.
      onchange: () => {
        this.#settings = { mode: this.#settings.mode };
        this.#inGame.settings = {};
        this.#change({ adviser: this.adviser.value });
      },
    });
    this.weight = slider("Evaluation weight A", { min: 0, max: 10, step: 0.1 }, (a) => this.#change({ a }));
    this.scale = h("select", {
      "aria-label": "Rating scale",
      onchange: () => this.#change({ scale: this.scale.value, elo: undefined }),
    });
    this.speed = h(
      "select",
      { "aria-label": "Speed", onchange: () => this.#change({ speed: this.speed.value }) },
      Object.entries(SPEEDS).map(([value, name]) => h("option", { value }, name)),
    );
    const rate = (elo) => this.#change({ elo, scale: this.scale.value });
    this.rating = slider("Rating", { step: 50 }, rate, [this.scale, this.speed]);
    this.rows = h("tbody");
    this.remarks = new Remarks(this.rows);
    this.chart = h("div.chart");
    this.chartTitle = h("h3");
    this.byRating = h("section", this.chartTitle, this.chart);
    this.body = h(
      "div.advice-body",
      segments("What to show", MODES, this.#settings.mode, (mode) => this.#change({ mode })),
      h(
        "div.ranking",
        { tabindex: 0, role: "group", "aria-label": "Ranked moves" },
        h("table", tableHead(), this.rows),
      ),
      this.remarks.element,
      h("section", this.weight.element, this.rating.element),
      this.byRating,
    );
    this.off = h("p.empty", "Advice is off. Switch it on to see the best moves, and what people play here.");
    const header = h("header", h("label", this.toggle, h("h2", "Advice")), this.adviser);
    this.element = h("aside.card.advice", { "aria-label": "Advice" }, header, this.body, this.off);
  }

  offerAdvisers() {
    const advisers = roster.players.filter((player) => player.advises);
    offerPlayers(this.adviser, advisers, roster.offered(this.#settings.adviser)?.id ?? roster.adviser);
  }

  /** Advice gives the moves away, so `practice` has a switch of its own, which is off until the user wants it. */
  setPractice(practice) {
    const name = practice ? "advice-in-practice" : "advice";
    if (name === this.#switchName) return;
    this.#switchName = name;
    this.toggle.checked = preferences.load(name) ?? !practice;
    this.hide();
  }

  /** `mover` is { game, settings, opponent_elo } where the game gives the mover's `elo`, `scale` and `speed`. */
  show(request, fen, arrows, mover) {
    const key = JSON.stringify([request, mover, this.adviser.value]);
    const before = this.#position;
    this.#position = { request, key, fen, arrows, mover };
    if (mover && mover.game !== this.#inGame.game) this.#inGame = { game: mover.game, settings: {} };
    if (key !== before?.key) {
      this.remarks.clear();
      this.#drawChart();
      this.#fetch();
    }
    if (key !== before?.key || arrows !== before.arrows) this.#drawShapes();
  }

  hide() {
    this.#position = {};
    this.remarks.clear();
    this.#drawShapes();
  }

  /** Whose moves to predict. */
  get #mover() {
    const { mover } = this.#position;
    const { elo, scale, speed } = mover ? { ...mover.settings, ...this.#inGame.settings } : this.#settings;
    // The opponent's rating means nothing on another scale.
    const onGamesScale = scale === mover?.settings.scale;
    return { elo, scale, speed, opponent_elo: onGamesScale ? mover?.opponent_elo : undefined };
  }

  get #query() {
    return { ...this.#position.request, adviser: this.adviser.value, a: this.#settings.a, ...this.#mover };
  }

  get #chartQuery() {
    return { ...this.#query, a: undefined, elo: undefined };
  }

  #change(changes) {
    for (const [name, value] of Object.entries(changes)) {
      const aboutMover = this.#position.mover && name in this.#mover;
      const settings = aboutMover ? this.#inGame.settings : this.#settings;
      settings[name] = value;
    }
    tab.save("advice", this.#settings);
    tab.save("advice-in-game", this.#inGame);
    this.#drawShapes();
    this.#fetch();
  }

  #fetch = coalesced(async () => {
    this.body.hidden = !this.toggle.checked;
    this.off.hidden = this.toggle.checked;
    if (!this.toggle.checked || !this.#position.request) return;
    const { key, fen } = this.#position;
    const chartKey = JSON.stringify(this.#chartQuery);
    try {
      const advice = await post("advice", this.#query);
      if (key !== this.#position.key) return;
      this.#advice = { ...advice, key, chartKey };
      this.#draw();
      this.rows.dataset.fen = fen;
      // A review has its own verdict on the last move.
      this.remarks.ask({ ...this.#query, last: !this.#position.mover }, advice.moves);
      // The chart costs more than the table, so it waits until the user has stopped stepping through moves.
      clearTimeout(this.#chartTimer);
      if (advice.elo_range) this.#chartTimer = setTimeout(this.#fetchCurves, CHART_DELAY_MS);
    } catch (error) {
      fill(this.rows).removeAttribute("data-fen");
      await this.#failed(error);
    }
  });

  #fetchCurves = coalesced(async () => {
    const key = JSON.stringify(this.#chartQuery);
    if (key === this.#curves?.key) return;
    try {
      this.#curves = { ...(await post("ratings", this.#chartQuery)), key };
      this.#drawChart();
    } catch (error) {
      await this.#failed(error);
    }
  });

  /** An adviser that has gone is no failure: the usual one takes its place. */
  async #failed(error) {
    this.#position.key = undefined;
    if (error instanceof Refusal) await roster.refresh().catch(report);
    report(error);
  }

  #draw() {
    const { moves, a, elo, scale, speed, scales, elo_range: range } = this.#advice;
    const all = this.#settings.mode === "all";
    const preview = (uci) => this.shapes.draw("preview", uci ? [{ uci, brush: "amber" }] : []);
    const play = (uci) => {
      if (this.#advice.key === this.#position.key) this.play(uci);
    };
    preview(undefined);
    const focused = this.rows.contains(document.activeElement) && !wasClicked(document.activeElement);
    fill(this.rows, tableRows(all ? moves : moves.slice(0, BEST_ROWS), play, preview));
    if (!moves.length) fill(this.rows, h("tr", h("td.empty", { colspan: 5 }, "There is no legal move.")));
    // Someone who plays the advice by keyboard goes on from its first move.
    if (focused) (this.rows.querySelector("button") ?? this.rows.closest(".ranking")).focus({ preventScroll: true });
    this.element.classList.toggle("every-move", all);

    // A slider in the user's hand may be ahead of this answer, so the settings come first.
    this.weight.input.max = Math.max(this.weight.input.max, a);
    this.weight.input.value = this.#settings.a ?? a;
    fill(this.weight.value, a.toFixed(1));
    this.rating.element.hidden = !range;
    this.byRating.hidden = !range;
    if (range) {
      Object.assign(this.rating.input, { min: range[0], max: range[1], value: this.#mover.elo ?? elo });
      fill(this.rating.value, elo ?? "unknown");
      const offered = [...this.scale.options].map((option) => option.value);
      if (`${offered}` !== `${scales}`)
        fill(
          this.scale,
          scales.map((value) => h("option", { value }, SCALES[value] ?? value)),
        );
      fill(this.chartTitle, `Likely moves by ${SCALES[scale] ?? scale} rating`);
      this.scale.value = scale;
      this.speed.value = speed;
    }
    this.#drawShapes();
    this.#drawChart();
  }

  #drawChart() {
    const curves = this.#curves;
    const advice = this.#advice;
    const current = curves && curves.key === advice.chartKey && advice.key === this.#position.key;
    fill(this.chart, current && curves.moves.length > 0 && ratingChart(curves, advice));
  }

  #drawShapes() {
    const current = this.toggle.checked && this.#position.arrows && this.#advice?.key === this.#position.key;
    const shapesOf = this.#settings.mode === "all" ? networkShapes : bestArrows;
    this.shapes.draw("advice", current && this.#advice ? shapesOf(this.#advice.moves) : []);
  }
}
