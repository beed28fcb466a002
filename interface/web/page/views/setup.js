// Setting up a position by hand. The server says whether it is possible.

import { describe } from "../api.js";
import { Board, pieceElement } from "../board/board.js";
import { canCastle, impossibleIn, passable, possible, readFen, RIGHTS, writeFen } from "../board/draft.js";
import { Input } from "../board/input.js";
import { pieceName, START } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { setOut } from "../navigation.js";
import { preferences, tab } from "../storage.js";
import { notify } from "../toast.js";
import { button, icon, segments } from "../widgets.js";
import { FenBox } from "./fen-box.js";

const HAND = "hand";
const BIN = "bin";
const EMPTY = "8/8/8/8/8/8/8/8 w - - 0 1";
const UNDO_STEPS = 200;
const TURNS = [
  ["w", "White to move"],
  ["b", "Black to move"],
];

export class SetupView {
  #tool = HAND;
  #flipped = false;
  /** The draft as a `fen`, the `earlier` ones to undo to, and the `origin` that it was begun from. */
  #kept = tab.load("setup") ?? preferences.load("setup") ?? { fen: START, earlier: [] };
  layout = "editor";
  keys = { f: () => this.#flip(), z: () => this.#undo(), y: () => this.#redo() };
  /** The drafts that were undone, the last one first to come back. */
  #undone = [];

  constructor(_stage, go) {
    this.board = new Board();
    this.input = new Input(this.board, this);
    this.tools = [];
    this.trays = [this.#tray("b"), this.#tray("w")];
    this.element = h("section.stage.editor", this.trays[0], this.board.element, this.trays[1]);
    this.turn = segments("Side to move", TURNS, "w", (turn) => this.#set({ turn, passed: "-" }));
    this.rights = Object.keys(RIGHTS).map((value) => {
      const onchange = ({ target }) => {
        const others = this.#draft.rights.filter((right) => right !== value);
        this.#set({ rights: target.checked ? [...others, value] : others });
      };
      return h("input", { type: "checkbox", value, onchange });
    });
    this.passed = h("select", { onchange: () => this.#set({ passed: this.passed.value }) });
    this.dropped = h("p.warning", { role: "status" });
    this.fenBox = new FenBox(
      ({ fen }) => this.#change(fen),
      (text) => this.#typed(text),
    );
    const leave = (next) => async () => {
      const isWanted = setOut();
      if (!(await this.fenBox.submit())) return;
      const request = { fen: writeFen(possible(this.#draft)), moves: [] };
      describe(request).then(
        (position) => isWanted() && next(position),
        (error) => this.fenBox.complain(error.message),
      );
    };
    const play = leave(({ fen }) => go("play", { fen }));
    const analyse = leave((start) => go("analyse", { record: { tree: { start, flipped: this.#flipped } } }));
    const watch = leave((start) => go("watch", { start }));
    this.undoButton = button("Undo", "undo", () => this.#undo(), "action.repeats");
    const help = "Drag pieces onto the board, or pick one and click squares. Drag a piece off to remove it.";
    this.panel = h(
      "aside.card.panel.fitted",
      { "aria-label": "Position" },
      h("header", h("h2", "Set up a position")),
      h(
        "div.stack",
        h("p.muted.help", help),
        this.turn,
        h(
          "fieldset.rights",
          h("legend", "Castling"),
          this.rights.map((box) => h("label", box, RIGHTS[box.value][0])),
        ),
        h("label.row.passed", h("span", "En passant"), this.passed),
        this.dropped,
      ),
      this.fenBox.element,
      h(
        "div.actions",
        this.undoButton,
        button("Start", "restart", () => this.#change(START), "action"),
        button("Clear", "bin", () => this.#change(EMPTY), "action"),
        button("Flip", "flip", () => this.#flip(), "action"),
      ),
      h(
        "div.exits",
        button("Play from here", "play", play, "primary"),
        button("Analyse", "branch", analyse),
        button("Watch", "eye", watch),
      ),
    );
    this.parts = [this.element, h("div.side-by", this.panel)];
  }

  get #draft() {
    return readFen(this.#kept.fen) ?? readFen(START);
  }

  /** A wish's `fen` is where to begin. A draft begun from the same one goes on, and any other can be got back. */
  open(wish) {
    this.#choose(HAND);
    this.#draw();
    this.fenBox.complain("");
    if (!wish?.fen) return;
    const { fen, origin = START } = this.#kept;
    const unfinished = fen !== origin && fen !== wish.fen;
    const begin = () => {
      this.#kept.origin = wish.fen;
      this.fenBox.input.value = wish.fen;
      this.fenBox.submit();
      this.#keep();
    };
    if (unfinished && wish.fen === origin)
      return notify("This is the position that you left.", "Start over", begin);
    begin();
    if (unfinished) notify("The position that you left was replaced.", "Undo", () => this.#undo());
  }

  resume() {}

  close() {}

  /** A new tab begins with the latest draft of any, so that closing one loses nothing. */
  #keep() {
    for (const shelf of [tab, preferences]) shelf.save("setup", this.#kept);
  }

  #tray(colour) {
    const tool = (name, label, picture, onpointerdown) => {
      const attributes = {
        "aria-label": label,
        title: label,
        "data-tool": name,
        onclick: () => this.#choose(name),
      };
      if (onpointerdown) attributes.onpointerdown = onpointerdown;
      const control = h("button", attributes, picture);
      this.tools.push(control);
      return control;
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
    this.#draw();
  }

  /** Apply [square, piece] changes, where no piece empties the square. */
  #edit(...changes) {
    const { pieces } = this.#draft;
    for (const [square, piece] of changes) {
      if (piece) pieces.set(square, piece);
      else pieces.delete(square);
    }
    this.#set({ pieces });
  }

  #set(fields) {
    this.#change(writeFen({ ...this.#draft, ...fields }));
  }

  /** The board follows a FEN as it is typed, possible or not. */
  #typed(text) {
    const draft = readFen(text);
    if (draft) this.#change(writeFen(draft), true);
    return Boolean(draft);
  }

  #change(fen, typed) {
    const kept = this.#kept;
    if (fen !== kept.fen) kept.earlier = [...kept.earlier, kept.fen].slice(-UNDO_STEPS);
    if (fen !== kept.fen) this.#undone = [];
    kept.fen = fen;
    this.#draw(typed);
  }

  #undo() {
    this.#step(this.#kept.earlier, this.#undone);
  }

  #redo() {
    this.#step(this.#undone, this.#kept.earlier);
  }

  /** Go to the last draft in `from`, if there is one, and put the present one at the end of `to`. */
  #step(from, to) {
    if (!from.length) return;
    to.push(this.#kept.fen);
    this.#kept.fen = from.pop();
    this.#draw();
  }

  /** The draft remembers a right that its pieces rule out, so that it returns with them. */
  #draw(typed) {
    const draft = this.#draft;
    const shown = possible(draft);
    this.board.show(draft.pieces, this.#flipped);
    this.input.refresh();
    this.turn.value = draft.turn;
    for (const box of this.rights) {
      Object.assign(box, {
        checked: shown.rights.includes(box.value),
        disabled: !canCastle(draft, box.value),
      });
    }
    const squares = passable(draft);
    fill(
      this.passed,
      h("option", { value: "-" }, squares.length ? "None" : "None possible"),
      squares.map((square) => h("option", square)),
    );
    Object.assign(this.passed, { value: shown.passed, disabled: !squares.length });
    const passing = draft.passed !== shown.passed ? [`No pawn can take en passant on ${draft.passed}.`] : [];
    fill(this.dropped, [...impossibleIn(draft), ...passing].join("\n"));
    this.undoButton.disabled = !this.#kept.earlier.length;
    if (typed) this.fenBox.agree();
    else this.fenBox.show(writeFen(shown));
    this.#keep();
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
