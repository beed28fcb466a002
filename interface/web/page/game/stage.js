// The board with its two seats and the advice, shared by every view that shows a game.

import { AdvicePanel } from "../advice/panel.js";
import { describe } from "../api.js";
import { Board } from "../board/board.js";
import { Input } from "../board/input.js";
import { askPromotion } from "../board/promotion.js";
import { premoveTargets } from "../board/premove.js";
import { Shapes } from "../board/shapes.js";
import { enableSketching } from "../board/sketch.js";
import { colourOf, ends, NULL_MOVE, other, piecesOf, turnOf } from "../board/squares.js";
import { h } from "../dom.js";
import { report } from "../toast.js";
import { announce, capital } from "../widgets.js";
import { Seat } from "./seat.js";

/**
 * A view shows a scene:
 *   tree      the game, and the position to show
 *   sides     the colours that the user may move; one alone may also move ahead of its turn
 *   play(ply) the user has made a legal move
 *   changed() the user has moved the cursor or flipped the board
 *   seat(colour), and optionally `shapes` and a `hint`'s move to draw, `arrows: false` to keep the advice off
 *   the board, and the `mover` whom the advice is about and their `times`, or `unadvised: true` for no advice at all
 *   practice  whether the user is to find the moves without advice, unless they switch it on
 */
export class Stage {
  scene;
  #key;
  /** The server's description of the position, once it has come. */
  #described;
  /** Squares of a move made before its position's legal moves are known. */
  #premove = [];
  #closePromotion;

  constructor() {
    this.board = new Board();
    this.shapes = new Shapes(this.board, ["advice", "scene", "hint", "preview", "sketch"]);
    this.wipeSketch = enableSketching(this.board, this.shapes);
    this.input = new Input(this.board, this);
    this.advice = new AdvicePanel(this.shapes, (uci) =>
      this.#playLegal(this.#legal?.find((ply) => ply.uci === uci)),
    );
    this.seats = [new Seat(), new Seat()];
    this.element = h("section.stage", this.seats[0].element, this.board.element, this.seats[1].element);
  }

  show(scene) {
    const { board, shapes } = this;
    const { tree } = scene;
    const { fen, uci, san, check } = tree.current;
    const turned = tree.flipped !== board.flipped;
    // A move meant for a game that has just ended must not become a variation of it.
    if (tree !== this.scene?.tree || scene.sides.length !== this.scene.sides.length) this.putBack();
    this.scene = scene;
    board.show(piecesOf(fen), tree.flipped);
    board.mark("last", uci && uci !== NULL_MOVE ? ends(uci) : []);
    board.mark("check", [check]);
    board.element.dataset.fen = fen;
    const below = tree.flipped ? "black" : "white";
    [other(below), below].forEach((colour, index) =>
      this.seats[index].show(colour, scene.seat(colour), board.pieces),
    );
    shapes.draw("scene", scene.shapes ?? []);
    shapes.draw("hint", scene.hint ? [{ uci: scene.hint, brush: "amber", width: 20, opacity: 0.9 }] : []);
    if (turned) shapes.redraw();

    const request = tree.request();
    const moved = JSON.stringify(request) !== this.#key;
    if (moved || turned || !this.userToMove) this.#closePromotion?.();
    this.advice.setPractice(scene.practice);
    if (scene.unadvised) this.advice.hide();
    else this.advice.show({ ...request, times: scene.times }, fen, scene.arrows ?? true, scene.mover);
    if (moved) {
      this.#load(request);
      this.wipeSketch();
      if (san) announce(`${capital(other(turnOf(fen)))} played ${san}`);
    }
    this.input.refresh();
  }

  async #load(request) {
    const key = JSON.stringify(request);
    this.#key = key;
    this.#described = undefined;
    try {
      const described = await describe(request);
      if (key !== this.#key) return;
      this.#described = described;
      this.input.refresh();
      if (this.#premove.length && this.userToMove) this.move(...this.#premove);
    } catch (error) {
      if (key === this.#key) this.#key = undefined;
      report(error);
    }
  }

  /** Only someone who moves for both sides may go on past a draw. */
  get #legal() {
    return this.#described?.outcome && this.scene.sides.length === 1 ? [] : this.#described?.legal;
  }

  get userToMove() {
    return this.scene.sides.includes(turnOf(this.scene.tree.current.fen));
  }

  #holdPremove(squares) {
    this.#premove = squares;
    this.board.mark("premove", squares);
  }

  /** Call off any move that the user has begun, or made ahead of their turn. */
  putBack() {
    this.#holdPremove([]);
    this.#closePromotion?.();
    this.input.select(undefined);
  }

  /** Show the position of a node, if there is one. */
  seek(node) {
    if (!node) return;
    this.#holdPremove([]);
    this.scene.tree.current = node;
    this.scene.changed();
  }

  flip() {
    this.scene.tree.flipped = !this.scene.tree.flipped;
    this.scene.changed();
  }

  #playLegal(ply) {
    if (ply && this.userToMove && this.element.isConnected) this.scene.play(ply);
  }

  #movesFrom(square) {
    return this.#legal?.filter((ply) => ply.uci.startsWith(square)) ?? [];
  }

  // What Input asks of its owner.

  press() {
    this.#holdPremove([]);
  }

  canPick(square) {
    const { sides, tree } = this.scene;
    const piece = this.board.pieces.get(square);
    const side = sides.length > 1 ? turnOf(tree.current.fen) : sides[0];
    return piece !== undefined && colourOf(piece) === side;
  }

  targets(from) {
    const { fen } = this.scene.tree.current;
    if (!this.userToMove) return premoveTargets(from, this.board.pieces.get(from), fen);
    return this.#movesFrom(from).flatMap(({ uci, rook }) => (rook ? [ends(uci)[1], rook] : [ends(uci)[1]]));
  }

  move(from, to) {
    const early = !this.#legal || !this.userToMove;
    this.#holdPremove(early && (this.userToMove || this.targets(from).includes(to)) ? [from, to] : []);
    if (early) return;
    const plies = this.#movesFrom(from).filter(({ uci, rook }) => ends(uci)[1] === to || rook === to);
    if (plies.length < 2) return this.#playLegal(plies[0]);
    const promote = (kind) => this.#playLegal(plies.find(({ uci }) => uci[4] === kind));
    this.#closePromotion = askPromotion(this.board, to, colourOf(this.board.pieces.get(from)), promote);
  }
}
