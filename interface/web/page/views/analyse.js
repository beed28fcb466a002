// A free board: the user moves for both sides, with the advice beside it.

import { describe, post } from "../api.js";
import { turnOf } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { Line } from "../game/line.js";
import { Notation, outcomeText } from "../game/notation.js";
import { tab } from "../storage.js";
import { report } from "../toast.js";
import { button, capital, download } from "../widgets.js";
import { FenBox } from "./fen-box.js";

export class AnalyseView {
  line = new Line(tab.load("analyse") ?? {});
  keys = {};

  constructor(stage, go) {
    this.stage = stage;
    this.notation = new Notation(stage, { empty: "Move for both sides, or paste a position below." });
    this.status = h("h2.status");
    this.fen = new FenBox((start) => this.open({ start, flipped: this.line.flipped }));
    this.panel = h(
      "aside.card.panel",
      h(
        "header",
        this.status,
        button("Reset", "restart", () => this.open({})),
      ),
      this.notation.list,
      this.notation.steps,
      h(
        "div.actions",
        button("Set up", "edit", () => go("setup", { fen: this.line.current.fen }), "action"),
        button("Play on", "play", () => go("play", { fen: this.line.current.fen }), "action"),
        button("Watch", "eye", () => go("watch", { start: this.line.current }), "action"),
        button("PGN", "download", () => this.#download().catch(report), "action"),
      ),
      this.notation.entry,
      this.fen.element,
    );
  }

  get parts() {
    return [this.stage.element, this.panel, this.stage.advice.element];
  }

  open(line) {
    if (line) this.line = new Line(line);
    this.#render();
  }

  close() {}

  async #download() {
    download("analysis", (await post("pgn", this.line.request(this.line.length))).pgn);
  }

  #render() {
    const { line } = this;
    const position = line.current;
    const play = (ply) => {
      line.branch(ply);
      this.#render();
    };
    const seat = (colour) => ({ name: capital(colour) });
    this.stage.show({ line, sides: ["white", "black"], play, seat, changed: () => this.#render() });
    this.notation.show(line);
    this.fen.show(position.fen);
    fill(this.status, `${capital(turnOf(position.fen))} to move`);
    describe(line.request()).then(({ outcome }) => {
      if (outcome && this.line.current === position) fill(this.status, outcomeText(outcome)[1]);
    }, report);
    tab.save("analyse", line);
  }
}
