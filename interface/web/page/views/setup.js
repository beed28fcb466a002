// Setting up a position by hand. The server says whether it is possible.

import { describe } from "../api.js";
import { Board, pieceElement } from "../board/board.js";
import { Input } from "../board/input.js";
import { pieceName, piecesOf, placementOf, START } from "../board/squares.js";
import { h } from "../dom.js";
import { tab } from "../storage.js";
import { button, icon, segments } from "../widgets.js";
import { FenBox } from "./fen-box.js";

const RIGHTS = { K: "White O-O", Q: "White O-O-O", k: "Black O-O", q: "Black O-O-O" };
const [HAND, BIN] = ["hand", "bin"];

export class SetupView {
  #tool = HAND;
  #flipped = false;
  #fen = tab.load("setup") ?? START;
  keys = { f: () => this.#flip() };

  constructor(_stage, go) {
    this.board = new Board();
    this.input = new Input(this.board, this);
    this.tools = [];
    this.trays = [this.#tray("b"), this.#tray("w")];
    this.element = h("section.stage.editor", this.trays[0], this.board.element, this.trays[1]);
    this.turn = segments(
      "Side to move",
      [
        ["w", "White to move"],
        ["b", "Black to move"],
      ],
      "w",
      () => this.#edit(),
    );
    this.rights = Object.keys(RIGHTS).map((value) =>
      h("input", { type: "checkbox", value, onchange: () => this.#edit() }),
    );
    this.fenBox = new FenBox(({ fen }) => this.#show(fen));
    const leave = (next) => () =>
      describe({ fen: this.#fen, moves: [] }).then(next, (error) => this.fenBox.complain(error.message));
    this.panel = h(
      "aside.card.panel.fitted",
      h("header", h("h2", "Set up a position")),
      h(
        "div.stack",
        h(
          "p.muted",
          "Drag pieces onto the board, or pick one and click squares. Drag a piece off to remove it.",
        ),
        this.turn,
        h(
          "fieldset.rights",
          h("legend", "Castling"),
          this.rights.map((box) => h("label", box, RIGHTS[box.value])),
        ),
      ),
      h(
        "div.actions",
        button("Start", "restart", () => this.#show(START), "action"),
        button("Clear", "bin", () => this.#show("8/8/8/8/8/8/8/8 w - - 0 1"), "action"),
        button("Flip", "flip", () => this.#flip(), "action"),
      ),
      this.fenBox.element,
      h(
        "div.stack",
        button(
          "Play from here",
          "play",
          leave(({ fen }) => go("play", { fen })),
          "primary",
        ),
        h(
          "div.row.even",
          button(
            "Analyse",
            "chart",
            leave((start) => go("analyse", { start, flipped: this.#flipped })),
          ),
          button(
            "Watch",
            "eye",
            leave((start) => go("watch", { start })),
          ),
        ),
      ),
    );
  }

  get parts() {
    return [this.element, this.panel];
  }

  open(wish) {
    this.#choose(HAND);
    this.#show(this.#fen);
    // What is not a position leaves the board as it was.
    if (wish?.fen)
      describe({ fen: wish.fen, moves: [] }).then(
        ({ fen }) => this.#show(fen),
        () => {},
      );
  }

  close() {}

  #tray(colour) {
    const tool = (name, label, picture, onpointerdown) => {
      const attributes = {
        "aria-label": label,
        title: label,
        "data-tool": name,
        onclick: () => this.#choose(name),
      };
      this.tools.push(h("button", { ...attributes, ...(onpointerdown && { onpointerdown }) }, picture));
      return this.tools.at(-1);
    };
    const spare = (piece) =>
      tool(piece, `Place a ${pieceName(piece)}`, pieceElement(piece), (event) =>
        this.input.bringIn(piece, event, (square) => this.#edit([square, piece])),
      );
    const pieces = [..."KQRBNP"].map((kind) => spare(colour + kind));
    return h(
      "div.tray",
      tool(HAND, "Move pieces", icon(HAND)),
      pieces,
      tool(BIN, "Remove pieces", icon(BIN)),
    );
  }

  #choose(tool) {
    this.#tool = tool;
    this.tools.forEach((control) => (control.ariaPressed = control.dataset.tool === tool));
    this.input.refresh();
  }

  #flip() {
    this.#flipped = !this.#flipped;
    const [above, below] = this.#flipped ? this.trays.toReversed() : this.trays;
    this.element.prepend(above);
    this.element.append(below);
    this.#show(this.#fen);
  }

  /** Apply [square, piece] changes, where no piece empties the square, along with the form's settings. */
  #edit(...changes) {
    const pieces = new Map(this.board.pieces);
    changes.forEach(([square, piece]) => (piece ? pieces.set(square, piece) : pieces.delete(square)));
    const rights = this.rights.filter((box) => box.checked).map((box) => box.value);
    this.#show(`${placementOf(pieces)} ${this.turn.value} ${rights.join("") || "-"} - 0 1`);
  }

  #show(fen) {
    const [, turn, rights] = fen.split(" ");
    this.#fen = fen;
    this.board.show(piecesOf(fen), this.#flipped);
    this.input.refresh();
    this.turn.value = turn;
    this.rights.forEach((box) => (box.checked = rights.includes(box.value)));
    this.fenBox.show(fen);
    tab.save("setup", fen);
  }

  // What Input asks of its owner.

  press(square) {
    if (this.#tool === HAND) return false;
    const removes = this.#tool === BIN || this.board.pieces.get(square) === this.#tool;
    this.#edit([square, removes ? undefined : this.#tool]);
    return true;
  }

  canPick(square) {
    return this.#tool === HAND && this.board.pieces.has(square);
  }

  targets() {
    return [];
  }

  move(from, to) {
    this.#edit([from], [to, this.board.pieces.get(from)]);
  }

  dropOff(square) {
    this.#edit([square]);
  }
}
