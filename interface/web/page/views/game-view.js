// What every view of a game shares: the game that it has open, its variations, and undoing what replaces it.

import { fill, h } from "../dom.js";
import { History } from "../game/history.js";
import { outcomeText } from "../game/moves.js";
import { Notation } from "../game/notation.js";
import { downloadRecord, known, pgnOf, Scoresheet } from "../game/scoresheet.js";
import { labelOf, sameMainLine, subtree, Tree } from "../game/tree.js";
import { setOut } from "../navigation.js";
import { tab } from "../storage.js";
import { notify, report } from "../toast.js";
import { button, capital, count, ratingText } from "../widgets.js";
import { recordOf } from "./import.js";

/** A subclass builds its `panel`, calls `restore`, and draws everything in `render`. */
export class GameView {
  /** Whether the user may edit the main line, until it has a result. Elsewhere, only the variations. */
  free = false;
  #side = h("div.side-by");

  constructor(kind, stage, go, empty = "The moves will appear here.") {
    Object.assign(this, { kind, stage, go });
    this.notation = new Notation(stage, empty, (node) => this.#choices(node));
    this.history = new History(() => tab.remove(this.#deletion));
    this.warning = h("p.warning.flaw");
    /** On a phone the move list is out of sight, so its last line goes under the heading. */
    this.latest = h("small.latest");
    this.gameKeys = {
      ...this.notation.keys,
      f: () => stage.flip(),
      a: () => stage.advice.toggle.click(),
      z: () => this.history.undo(),
      y: () => this.history.redo(),
      Escape: () => stage.putBack(),
    };
    const action = (label, symbol, task) => button(label, symbol, () => task().catch(report), "action");
    this.pgnButton = action("PGN", "download", () => downloadRecord(this.game.toJSON()));
    this.reviewButton = action("Review", "chart", () => this.review());
    this.analyseButton = button("Analyse", "branch", () => this.#analyse(this.game.tree.current), "action");
    addEventListener("parted", ({ detail }) => this.game.partAs(detail));
    addEventListener("deleted", ({ detail }) => {
      this.history.clear(); // Undoing must not bring the deleted game back.
      if (detail !== this.game.id) return;
      this.game.halt();
      this.#load(this.blank());
      if (this.shown) go(kind);
    });
  }

  get keys() {
    return this.gameKeys;
  }

  get shown() {
    return this.panel.isConnected;
  }

  get layout() {
    return "game";
  }

  get parts() {
    const { advice, element } = this.stage;
    if (advice.element.parentNode !== this.#side) this.#side.replaceChildren(this.panel, advice.element);
    return [element, this.#side];
  }

  /** The record to start from when there is none. */
  blank() {
    return {};
  }

  build(record) {
    return new Scoresheet(record);
  }

  /** Open what this tab had open. Its last deletion can still be undone. */
  restore() {
    this.#load(tab.load(this.kind) ?? this.blank());
    const deletion = tab.load(this.#deletion);
    if (deletion?.id === this.game.id) this.#noteEdit(deletion);
  }

  get #deletion() {
    return `${this.kind}.last-deletion`;
  }

  #load(record) {
    this.game = this.build({ ...record, kind: this.kind });
    this.game.keep();
  }

  /** Open a record in place of the open game, and return that game's. */
  #exchange(record) {
    const { game } = this;
    game.halt();
    game.keep();
    this.#load(record);
    return game.toJSON();
  }

  /** A wish's `record` takes the place of the open game, which stays among the past games. */
  open(wish) {
    const { game: old, kind } = this;
    if (wish?.record && !old.covers(wish.record)) {
      let other = this.#exchange(wish.record);
      const swap = () => {
        other = this.#exchange(other);
        this.go(kind);
      };
      const kept = `The last ${{ analyse: "analysis", review: "review" }[kind] ?? "game"} is kept in Games.`;
      this.history.add({ undo: swap, redo: swap }, old.worthKeeping && (wish.note ?? kept));
      if (wish.note && !old.worthKeeping) notify(wish.note);
    }
    this.notation.moves.forgetScroll();
    this.resume();
  }

  resume() {
    this.render();
  }

  close() {
    this.game.halt();
    this.game.keep();
    this.stage.putBack();
  }

  /**
   * The one way by which the user edits a game: `change(game)` is made, and can be undone. If it would alter
   * the main line of a finished game, it is made to a copy. `words` announce it, and a `deletion` can be
   * undone after a reload too.
   */
  edit(change, words, deletion = false) {
    const { game } = this;
    const before = game.tree.toJSON();
    if (game.finished) {
      const copy = this.build(game.copy());
      change(copy);
      if (!sameMainLine(game.tree, copy.tree)) return this.openCopy(copy);
    }
    change(game);
    const after = game.tree.toJSON();
    const movesOf = ({ nodes, end }) => JSON.stringify([nodes, end]);
    if (movesOf(before) !== movesOf(after)) this.#noteEdit({ id: game.id, before, after, deletion }, words);
    this.render();
  }

  /** Open a changed copy of the finished game, as a game that goes on. */
  openCopy(copy) {
    const { current } = copy.tree;
    copy.resumeFrom(copy.tree.end);
    copy.tree.current = current;
    this.go(this.kind, { record: copy.toJSON(), note: "This is a copy. The finished game is kept in Games." });
  }

  #noteEdit(edit, words) {
    const { before, after } = edit;
    this.history.add({ undo: () => this.#repeat(after, before), redo: () => this.#repeat(before, after) }, words);
    if (edit.deletion) tab.save(this.#deletion, edit);
  }

  /** Make the edit that leads from one stored tree to another. */
  #repeat(...stored) {
    const [from, to] = stored.map((tree) => new Tree(tree));
    const movesEnd = !sameMainLine(from, to);
    const game = movesEnd && this.game.finished ? this.build(this.game.copy()) : this.game;
    if (movesEnd) game.resumeFrom(game.tree.end);
    game.tree.edit(from, to);
    if (game !== this.game) this.#exchange(game.toJSON());
    this.stage.putBack();
    this.resume();
  }

  /** Play a move of the user's own at the cursor. Whatever followed stays. */
  explore(ply) {
    this.edit(({ tree, finished }) => {
      if (this.free && tree.atEnd && !finished) tree.extend(ply);
      else tree.current = tree.add(tree.current, ply);
    });
  }

  /** Draw the game on the stage and in the move list, and keep it. `scene` has what differs from a free board. */
  show(scene, listing) {
    const { tree } = this.game;
    this.stage.show({
      tree,
      sides: ["white", "black"],
      play: (ply) => this.explore(ply),
      seat: (colour) => seatOf(this.game, capital(colour)),
      changed: () => this.render(),
      ...scene,
    });
    this.notation.show(tree, listing);
    fill(this.latest, listing?.outcome ? outcomeText(listing.outcome)[1] : tree.current.parent && labelOf(tree.current));
    fill(this.warning, this.game.tags.AnnchessWarning);
    this.reviewButton.disabled = !tree.end.depth;
    this.game.keep();
  }

  /** Have the game reviewed. With `moments`, its key moments come first, and no answer is shown. */
  async review(moments = false) {
    const { game } = this;
    const isWanted = setOut("review");
    const record = await recordOf(await pgnOf(game.toJSON()), game.tree.flipped);
    if (isWanted()) this.go("review", { record, moments });
  }

  /** Go on with a copy in Analyse, where `change(copy)` may alter the main line. */
  #analyse(node, change) {
    const { tags, tree } = this.game.toJSON();
    const copy = new Tree({ ...tree, cursor: subtree(this.game.tree.root).indexOf(node) });
    change?.(copy);
    this.go("analyse", { record: { tags, tree: copy.toJSON(), state: { scale: this.game.state.scale } } });
  }

  #choices(node) {
    const { free } = this;
    const { tree } = this.game;
    const head = tree.headOf(node);
    const nested = head && tree.headOf(head.parent);
    const number = subtree(tree.root).indexOf(node);
    // The game that is edited may be a copy, in which the move is another node.
    const edit = (change, words, deletion) => () =>
      this.edit((game) => change(game.tree, subtree(game.tree.root)[number]), words, deletion);
    const rest = subtree(node).length - 1;
    const deleted = node.parent && `Deleted ${labelOf(node)}${rest ? ` and ${count(rest, "more move")}` : ""}.`;
    const makeMain = free
      ? { label: "Make main line", action: edit((own, move) => own.makeMain(move)) }
      : {
          label: "Make main line in Analyse",
          action: () => this.#analyse(node, (copy) => copy.makeMain(copy.current)),
        };
    return [
      nested && {
        label: "Promote variation",
        symbol: "up",
        key: "p",
        action: edit((own, move) => own.promote(move)),
      },
      head && { ...makeMain, symbol: "tick", key: "p" },
      (head || (free && node.parent)) && {
        label: "Delete from here",
        symbol: "bin",
        key: "Delete",
        action: edit((own, move) => own.remove(move), deleted, true),
      },
    ].filter(Boolean);
  }
}

/** The name and the rating that a game's tags give "White" or "Black". */
function seatOf({ tags, state }, side) {
  const rating = known(tags[`${side}Elo`])?.slice(0, 4);
  return { name: known(tags[side]) ?? side, rating: rating && ratingText(rating, state.scale) };
}
