// Taking in a PGN, pasted or dropped, and choosing one of its games. Nothing is replaced until one is chosen.

import { describe, post, Refusal } from "../api.js";
import { droppedFrom } from "../board/draft.js";
import { fill, h } from "../dom.js";
import { setOut } from "../navigation.js";
import { roster } from "../roster.js";
import { tab } from "../storage.js";
import { notify, report } from "../toast.js";
import { count, field, filePicker, openDialog } from "../widgets.js";
import { accountBox } from "./account.js";

const ACCOUNT_GAMES = 50;
/** One line with eight ranks, and no tag or comment that would make it PGN. */
const FEN_ALONE = /^[^\n[{]*?(?:[1-8pnbrqk]+\/){7}[1-8pnbrqk]+[^\n[{]*$/i;

/** A new record of one game's PGN, at its first position. */
export async function recordOf(pgn, flipped) {
  const { tags, tree, scale } = await post("tree", { pgn });
  return { tags, tree: { ...tree, cursor: 0, flipped }, state: { pgn, scale } };
}

/** Calls `task(file)` for each file. Returns a line for each that failed, which names the file. */
export async function eachFile(files, task) {
  const problems = [];
  for (const file of files) {
    try {
      roster.requireSmall(file);
      await task(file);
    } catch (error) {
      problems.push(file.name ? `${file.name}: ${error.message}` : error.message);
    }
  }
  return problems;
}

export class Importer {
  /** Opens the game in the view named `kind`. `settings` are more fields, and `chosen()` gives their state. */
  constructor(kind, label, go, settings, chosen = () => ({})) {
    Object.assign(this, { kind, go, chosen });
    this.text = h("textarea", {
      rows: 5,
      spellcheck: "false",
      placeholder: "1. e4 e5 2. Nf3 Nc6 3. Bb5 …",
      oninput: () => {
        fill(this.problem);
        tab.save(`pasted-${kind}`, this.text.value);
      },
    });
    this.text.value = tab.load(`pasted-${kind}`) ?? "";
    const onsubmit = (event) => {
      event.preventDefault();
      if (FEN_ALONE.test(this.text.value.trim())) this.#openPosition(this.text.value.trim());
      else if (this.text.value.trim()) this.read([new Blob([this.text.value])]);
      else fill(this.problem, "Paste a game first, or drop a file.");
    };
    this.problem = h("p.problem", { role: "alert" });
    this.games = h("section.stack", { hidden: true });
    this.element = h(
      "form.stack",
      { onsubmit },
      this.games,
      filePicker("Drop files of games here", (files) => this.read(files)),
      accountBox(
        ACCOUNT_GAMES,
        (file, incomplete) => this.#receive(file, incomplete),
        (message) => this.#complain(message),
      ),
      field("Or paste a game", this.text),
      settings,
      this.problem,
      h("button.primary", { type: "submit" }, label),
      h("p.muted", `PGN, JSON, CSV or Parquet, up to ${roster.upload_megabytes} MB. Your games go only to your own annchess.`),
    );
  }

  get #visible() {
    return this.element.checkVisibility();
  }

  /** Show the form over whatever is open. */
  ask() {
    this.reset();
    openDialog("Open a game", this.element);
  }

  reset() {
    fill(this.problem);
    this.games.hidden = true;
  }

  #complain(message) {
    if (!this.#visible) return report(new Refusal(message));
    fill(this.problem, message);
    this.problem.scrollIntoView({ block: "nearest" });
  }

  /** An account's games may take minutes, so a person who has left the form meanwhile is only offered them. */
  #receive(file, incomplete) {
    const read = () => this.read([file], incomplete);
    if (this.#visible) read();
    else notify("The account’s games have arrived.", "Open", read);
  }

  /** Open the files' only game, or list their games. `incomplete` says what an account's games lack. */
  async read(files, incomplete = []) {
    const isWanted = setOut(this.kind);
    this.reset();
    const found = { games: [], problems: [], more: false };
    const failures = await eachFile(files, async (file) => {
      const { games, problems, more } = await post("games", file);
      found.games.push(...games);
      found.problems.push(...problems);
      found.more ||= more;
    });
    if (!isWanted()) return;
    const { games, more } = found;
    const problems = [...failures, ...found.problems];
    // Pasted text has served once its only game is open; with more games in it, it may be wanted again.
    const choose = (pgn) => this.#choose(pgn, games.length === 1 && !files[0].name);
    if (!games.length) return this.#complain(problems.join("\n"));
    if (games.length === 1 && !problems.length && !incomplete.length) return choose(games[0].pgn);
    const entry = ({ pgn, white, black, result, detail }) =>
      h(
        "li",
        h(
          "button",
          { type: "button", onclick: () => choose(pgn) },
          h("b", `${white} – ${black}`),
          h("span", result),
          h("small", detail),
        ),
      );
    if (!this.#visible) this.ask();
    fill(
      this.games,
      h("h2", `Choose from ${more ? "the first " : ""}${count(games.length, "game")}`),
      incomplete.map((sentence) => h("p.warning", sentence)),
      h("ul.choices", games.map(entry)),
      problems.map((problem) => h("p.muted", `Left out: ${problem}`)),
    );
    this.games.hidden = false;
    this.games.scrollIntoView({ block: "nearest" });
  }

  #clearText() {
    this.text.value = "";
    tab.save(`pasted-${this.kind}`, "");
  }

  /** A position has no moves to review, so it always goes to Analyse. */
  async #openPosition(fen) {
    const isWanted = setOut("analyse");
    try {
      const start = await describe({ fen, moves: [] });
      if (!isWanted()) return;
      this.go("analyse", { record: { tree: { start } }, note: droppedFrom(fen) });
      this.#clearText();
    } catch (error) {
      this.#complain(error.message);
    }
  }

  async #choose(pgn, pasted) {
    const isWanted = setOut(this.kind);
    try {
      // Settings that are out of sight, as when a file is dropped on the board, do not apply.
      const chosen = this.#visible ? this.chosen() : {};
      const record = await recordOf(pgn);
      if (!isWanted()) return;
      this.go(this.kind, { record: { ...record, state: { ...record.state, ...chosen } } });
      if (pasted) this.#clearText();
    } catch (error) {
      this.#complain(error.message);
    }
  }
}
