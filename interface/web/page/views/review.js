// Stepping through a game while the server judges it.

import { stream } from "../api.js";
import { follow } from "../board/input.js";
import { ends } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { Line } from "../game/line.js";
import { Notation } from "../game/notation.js";
import { roster } from "../roster.js";
import { preferences, tab } from "../storage.js";
import { report } from "../toast.js";
import { button, download } from "../widgets.js";
import { ReviewImport } from "./review-import.js";
import { chanceGraph, ERRORS, tally, verdictOn } from "./review-report.js";

export class ReviewView {
  /** { pgn, elo, line, about, verdicts, annotated }, filled in as the server answers. */
  #review = tab.load("review");
  /** The user's own moves away from the game, and the number of plies that it shares with it. */
  #trial;
  #judging;
  keys = { n: () => this.#nextError() };

  constructor(stage, go) {
    Object.assign(this, { stage, go });
    if (this.#review?.line) this.#review.line = new Line(this.#review.line);
    this.importer = new ReviewImport((pgn) => go("review", { pgn }));
    this.notation = new Notation(stage, { typing: false });
    this.title = h("div.title");
    this.graph = h("div.graph", { role: "img", "aria-label": "White’s winning chances, move by move" });
    this.graph.addEventListener("pointerdown", (event) => {
      this.#scrub(event);
      follow(
        event,
        (next) => this.#scrub(next),
        () => {},
      );
    });
    this.tally = h("div.tally");
    this.verdict = h("div.verdict", { role: "status" });
    this.nextButton = button("Next error", "next", () => this.#nextError(), "action");
    this.pgnButton = button("Annotated PGN", "download", () => this.#download(), "action");
    this.panel = h(
      "aside.card.panel.review",
      h(
        "header",
        this.title,
        button("Open", "upload", () => go("review", {})),
      ),
      this.graph,
      this.tally,
      this.verdict,
      this.notation.list,
      this.notation.steps,
      h("div.actions", this.nextButton, this.pgnButton),
    );
  }

  get parts() {
    return this.#review?.line
      ? [this.stage.element, this.panel, this.stage.advice.element]
      : [this.importer.element];
  }

  /** A wish with a `pgn` reviews that game, and one without goes back to the import page. */
  open(wish) {
    if (wish) {
      this.#review = wish.pgn ? { ...wish, elo: preferences.load("review-rating"), verdicts: [] } : null;
      this.#trial = undefined;
    }
    tab.save("review", this.#review);
    if (this.#review?.line) this.#render();
    if (this.#review && !this.#review.annotated) this.#judge(this.#review);
  }

  close() {
    this.#judging?.abort();
  }

  drop([file]) {
    this.go("review", {});
    this.importer.read(file);
  }

  async #judge(review) {
    const { signal } = (this.#judging = new AbortController());
    const { pgn, elo } = review;
    try {
      for await (const { game, verdict, index, annotated } of stream("review", { pgn, elo }, signal)) {
        signal.throwIfAborted();
        if (game && !review.line) {
          review.about = game.about;
          review.line = new Line({ ...game, cursor: 0, flipped: review.flipped });
          dispatchEvent(new Event("rearrange"));
        }
        if (verdict) review.verdicts[index] = verdict;
        review.annotated = annotated;
        this.#render();
      }
    } catch (error) {
      if (!signal.aborted) report(error);
    }
  }

  #seek(count) {
    this.#trial = undefined;
    this.#review.line.seek(count);
    this.#render();
  }

  #scrub(event) {
    const { left, width } = this.graph.getBoundingClientRect();
    this.#seek(Math.round((this.#review.line.length * (event.clientX - left)) / width));
  }

  #nextError() {
    if (!this.#review?.line) return;
    const { line, verdicts } = this.#review;
    const plies = verdicts.flatMap(({ error }, index) => (error ? [index + 1] : []));
    if (plies.length) this.#seek(plies.find((count) => count > line.cursor) ?? plies[0]);
  }

  #download() {
    const { about, annotated } = this.#review;
    download(`${about.white.name} v ${about.black.name} annotated`, annotated);
  }

  #try(ply) {
    const { line } = this.#review;
    if (!this.#trial && line.plies[line.cursor]?.uci === ply.uci) return this.#seek(line.cursor + 1);
    this.#trial ??= { line: line.copy(), shared: line.cursor };
    this.#trial.line.branch(ply);
    this.#render();
  }

  #render() {
    const { line, about, verdicts, annotated } = this.#review;
    if (this.#trial) line.flipped = this.#trial.line.flipped;
    if (this.#trial && this.#trial.line.cursor <= this.#trial.shared)
      return this.#seek(this.#trial.line.cursor);
    const shown = this.#trial?.line ?? line;
    const verdict = this.#trial ? undefined : verdicts[line.cursor - 1];
    const error = verdict?.error;
    const marks = error && [
      { uci: verdict.best.uci, brush: "green", width: 17 },
      { square: ends(line.current.uci)[1], text: ERRORS[error].glyph, brush: error },
    ];
    this.stage.show({
      line: shown,
      sides: ["white", "black"],
      arrows: !error,
      shapes: marks || [],
      play: (ply) => this.#try(ply),
      seat: (colour) => about[colour],
      changed: () => this.#render(),
    });
    const notes = line.plies.slice(0, this.#trial?.shared).map(({ remarks }, index) => {
      const { error: kind, score } = verdicts[index] ?? {};
      return { kind, glyph: ERRORS[kind]?.glyph, aside: score, remarks };
    });
    const progress = annotated
      ? `Judged by ${roster.judge}`
      : `Judging move ${verdicts.length} of ${line.length}…`;
    fill(
      this.title,
      h("h2", { title: about.event }, [about.result, about.event].filter(Boolean).join(" · ") || "Review"),
      h("small", progress),
    );
    fill(this.graph, chanceGraph(line, verdicts));
    fill(
      this.tally,
      tally(line, verdicts, (count) => this.#seek(count)),
    );
    fill(this.verdict, verdict ? verdictOn(line, verdict) : this.#guidance());
    this.notation.show(shown, { notes });
    this.nextButton.disabled = !verdicts.some((each) => each.error);
    this.pgnButton.disabled = !annotated;
    tab.save("review", this.#review);
  }

  #guidance() {
    const { line, about } = this.#review;
    if (this.#trial)
      return [
        h("p.muted", "You are trying your own moves."),
        button("Back to the game", "undo", () => this.#seek(line.cursor)),
      ];
    if (line.cursor) return h("p.muted", "This move has not been judged yet.");
    return h(
      "p.muted",
      about.comment || "Step through the game, or click the graph. Move a piece to try your own idea.",
    );
  }
}
