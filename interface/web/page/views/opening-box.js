// Choosing the opening that an opponent keeps to: a name, or lines in PGN that are pasted or in a file.

import { coalesced, get, post, Refusal } from "../api.js";
import { START } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { roster } from "../roster.js";
import { report } from "../toast.js";
import { button } from "../widgets.js";

/** Text that begins with a tag, a comment, a move number or a move. */
const MOVES = /^(\[|\{|\d+\s*\.|[KQRBN]?[a-h][1-8]\b)/;
const NAMES_OFFERED = 3;

const namesLike = async (text) => (await get(`openings?${new URLSearchParams({ search: text.slice(0, 300) })}`)).names;

/**
 * Its `element`, and `chosen(start)`. That resolves to the book of a game from that position, to undefined if
 * none is wanted, or to false once the box has said why its content will not do.
 */
export function openingBox() {
  let file;
  const names = h("datalist", { id: "opening-names" });
  const suggest = coalesced(async () => {
    if (MOVES.test(input.value)) return fill(names);
    const found = await namesLike(input.value).catch(report);
    if (found) fill(names, found.map((value) => h("option", { value })));
  });
  const problem = h("div.opening-problem", { role: "alert" });
  const input = h("input", {
    "aria-label": "Opening",
    placeholder: "A name, or moves",
    list: "opening-names",
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => {
      file = undefined;
      fill(problem);
      suggest();
    },
  });
  const picker = h("input", {
    type: "file",
    hidden: true,
    onchange: () => {
      [file] = picker.files;
      input.value = file?.name ?? "";
      fill(problem);
    },
  });
  const request = async () => {
    const text = input.value.trim();
    if ((file?.size ?? text.length) > roster.book_characters) {
      throw new Refusal(`The lines may have up to ${roster.book_characters / 1000} kB.`);
    }
    if (file) return post("lines", file);
    return MOVES.test(text) ? { pgn: text } : { name: text };
  };
  const offer = (name) => {
    const take = () => {
      input.value = name;
      input.form.requestSubmit();
    };
    return button(name, null, take);
  };
  const chosen = async ({ fen }) => {
    fill(problem);
    const text = input.value.trim();
    if (!text) return undefined;
    try {
      return await post("book", { fen, ...(await request()) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // From the usual start, a name is refused only if it is not a whole one.
      const isPartOfName = fen === START && !file && !MOVES.test(text);
      const offers = isPartOfName ? (await namesLike(text)).slice(0, NAMES_OFFERED).map(offer) : [];
      fill(problem, offers.length ? h("p", "Which one?") : h("p.problem", error.message), offers);
      problem.scrollIntoView({ block: "nearest" });
      return false;
    }
  };
  const row = h("div.row", input, names, picker, button("PGN file", "upload", () => picker.click()));
  return { element: [row, problem], chosen };
}
