// The small controls and formats that every view shares.

import { fill, h, svg } from "./dom.js";
import { moveOn } from "./navigation.js";

const ICONS = {
  first: "M6 5v14M18 5l-8 7 8 7z",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  last: "M18 5v14M6 5l8 7-8 7z",
  flip: "M8 20V5M4 9l4-4 4 4M16 4v15M12 15l4 4 4-4",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  hint: "M10 21h4M9 17v-2a6.3 6.3 0 1 1 6 0v2z",
  flag: "M5 21V4h13l-3 4.5 3 4.5H5",
  equal: "M5 9h14M5 15h14",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
  plus: "M12 5v14M5 12h14",
  play: "M7 5l12 7-12 7z",
  pause: "M8 5v14M16 5v14",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  chart: "M4 4v16h16M8 15l4-6 3 3 5-6",
  eye: "M2 12c5-9 15-9 20 0c-5 9-15 9-20 0zM12 9.5a2.5 2.5 0 1 0 .01 0",
  restart: "M5 4v5h5M5.3 9A7.5 7.5 0 1 1 5 14",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  hand: "M6 3l13 9-6 1.5-3 6.5z",
  close: "M6 6l12 12M18 6L6 18",
  more: "M5 11a1 1 0 1 0 .01 0M12 11a1 1 0 1 0 .01 0M19 11a1 1 0 1 0 .01 0",
  branch: "M6 3v18M6 16c0-6 12-2 12-11M14.5 8L18 4.5 21.5 8",
  up: "M12 19V5M6 11l6-6 6 6",
  tick: "M5 13l4.5 4.5L19 7",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  keyboard: "M3 6h18v12H3zM7 10h.01M11 10h.01M15 10h.01M18 10h.01M8 14h8",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const button = (label, symbol, onclick, kind = "plain") =>
  h(`button.${kind}`, { type: "button", onclick }, symbol && icon(symbol), h("span", label));

export const iconButton = (label, symbol, onclick) =>
  h("button.bare", { type: "button", onclick, title: label, "aria-label": label }, icon(symbol));

/** Give a button another label and icon, if its label differs. */
export function relabel(control, label, symbol) {
  if (control.textContent !== label) fill(control, icon(symbol), h("span", label));
}

export const field = (label, control) => h("label.field", h("span", label), control);

/** A row of radio buttons; `options` holds [value, label] pairs. Read and set it through `.value`. */
export function segments(label, options, value, onchange = () => {}) {
  const name = randomName();
  const inputs = options.map(([key]) => h("input", { type: "radio", name, value: key }));
  const group = h(
    "div.segments",
    { role: "radiogroup", "aria-label": label, onchange: () => onchange(group.value) },
    options.map(([, text], index) => h("label", inputs[index], h("span", text))),
  );
  Object.defineProperty(group, "value", {
    get: () => inputs.find((input) => input.checked)?.value,
    set: (wanted) => inputs.forEach((input) => (input.checked = input.value === wanted)),
  });
  group.value = value;
  return group;
}

/** Fill a <select> with players under their groups, keeping `wanted` chosen if it is still offered. */
export function offerPlayers(select, players, wanted) {
  const groups = Map.groupBy(players, (player) => player.group);
  const option = ({ id, name, extrapolated }) => h("option", { value: id }, name, extrapolated && ", extrapolated");
  fill(
    select,
    [...groups].map(([label, members]) => h("optgroup", { label }, members.map(option))),
  );
  if (players.some((player) => player.id === wanted)) select.value = wanted;
}

/** A zone that asks for files when clicked, and hands them to `onfiles`. */
export function filePicker(text, onfiles) {
  const input = h("input.spoken", { type: "file", multiple: true });
  input.addEventListener("change", () => {
    if (input.files.length) onfiles([...input.files]);
    input.value = "";
  });
  return h("label.dropzone", input, icon("upload"), h("b", text), h("span.muted", "or click to browse"));
}

/** A modal dialog that leaves the page when it closes. */
export function openDialog(title, ...content) {
  moveOn();
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "header",
      h("h2", title),
      iconButton("Close", "close", () => dialog.close()),
    ),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the user agrees. Enter, Esc and a slip of the hand all say no. */
export function confirmed(title, text, label) {
  const cancel = button("Cancel", null, () => dialog.close());
  const agree = button(label, null, () => dialog.close(label), "primary.danger");
  const dialog = openDialog(title, h("div.stack", h("p", text), h("div.row.even", cancel, agree)));
  cancel.focus();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === label)),
  );
}

/** A menu beside `anchor`. Each choice is { label, symbol, action }. */
export function openMenu(title, choices, anchor) {
  const item = ({ label, symbol, action }) => {
    const choose = () => {
      menu.close();
      action();
    };
    return button(label, symbol, choose, "item");
  };
  const items = choices.map(item);
  const menu = openDialog(title, items);
  menu.classList.add("menu");
  menu.addEventListener("pointerdown", (event) => {
    if (event.target === menu) menu.close();
  });
  menu.addEventListener("keydown", ({ key }) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
  });
  const near = anchor.getBoundingClientRect();
  const own = menu.getBoundingClientRect();
  const top = near.bottom + own.height + 8 < innerHeight ? near.bottom : near.top - own.height;
  menu.style.left = `${Math.max(8, Math.min(near.left, innerWidth - own.width - 8))}px`;
  menu.style.top = `${Math.max(8, top)}px`;
  items[0].focus();
}

const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** A list that shows `step` items at a time and says how many are left. A long one can be searched. */
export class ShortList {
  #items = [];
  #shown;

  /** `entry(item)` draws an item, `textOf(item)` is what is searched, and a `pinned` item is always shown. */
  constructor(selector, label, step, { entry, textOf, pinned = () => false }) {
    Object.assign(this, { step, entry, textOf, pinned });
    const upTo = (shown) => {
      this.#shown = shown;
      this.show(this.#items);
    };
    this.#shown = step;
    this.search = h("input", {
      placeholder: label,
      "aria-label": label,
      oninput: () => upTo(step),
      onkeydown: (event) => {
        if (event.key === "Enter") event.preventDefault();
      },
    });
    this.list = h(selector);
    this.rest = h("span.muted");
    this.more = button("Show more", null, () => upTo(this.#shown + step));
    this.foot = h("div.row.apart", this.rest, this.more);
    this.element = h("div.stack.short-list", { hidden: true }, this.search, this.list, this.foot);
  }

  show(items) {
    this.#items = items;
    const words = searchable(this.search.value).split(/\s+/).filter(Boolean);
    const fits = (item) => words.every((word) => searchable(this.textOf(item)).includes(word));
    const found = items.filter(fits);
    const first = new Set(found.slice(0, this.#shown));
    const shown = items.filter((item) => first.has(item) || this.pinned(item));
    fill(this.list, shown.map(this.entry));
    this.list.hidden = !shown.length;
    fill(
      this.rest,
      found.length ? `${shown.length} of ${items.length.toLocaleString("en")} shown` : "No match",
    );
    this.element.hidden = !items.length;
    this.search.hidden = items.length <= this.step / 4 && !words.length;
    this.foot.hidden = shown.length === items.length;
    this.more.hidden = found.length <= this.#shown;
  }
}

const TYPES = { pgn: "application/x-chess-pgn", html: "text/html" };

/** Save `text` as a file whose name is made from `name` and `ending`. */
export function download(name, text, ending = "pgn") {
  const href = URL.createObjectURL(new Blob([text], { type: TYPES[ending] }));
  h("a", { href, download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Tell a screen reader. */
export const announce = (text) => fill(document.getElementById("announcer"), text);

// crypto.randomUUID is missing where the page is served to another machine over plain HTTP.
export const randomName = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** The rating scales, by the server's names for them. */
export const SCALES = { fide: "FIDE", lichess: "Lichess", chesscom: "Chess.com" };

/** A rating with its scale, such as "Lichess 1500". */
export const ratingText = (rating, scale) => [SCALES[scale], rating].filter(Boolean).join(" ");

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

/** A number with its sign, such as +0.25 or −1.00. Zero has none. */
export function signed(value, digits = 2) {
  const text = Math.abs(value).toFixed(digits);
  return Number(text) === 0 ? text : (value < 0 ? "−" : "+") + text;
}
