// One passing message: a failure that belongs to no form, or the offer to undo something.

import { Outage, Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { button, iconButton } from "./widgets.js";

const SHOWN_MS = 10_000;
const UNDOS_KEPT = 100;
const toast = document.getElementById("toast");
let timer;
const undos = [];
let undoing = false;

function dismiss() {
  clearTimeout(timer);
  fill(toast).hidden = true;
}

function dismissLater() {
  timer = setTimeout(() => (toast.matches(":focus-within") ? dismissLater() : dismiss()), SHOWN_MS);
}

function show(kind, text, label, action) {
  dismiss();
  const act = () => {
    dismiss();
    action();
  };
  toast.className = kind;
  fill(toast, h("span", text), label && button(label, null, act), iconButton("Dismiss", "close", dismiss));
  toast.hidden = false;
  dismissLater();
}

/** Say something about the open view, with a button if there is a `label`. */
export const notify = (text, label, action) => show("notice", text, label, action);

export function report(error) {
  if (error.name === "AbortError" || error instanceof Outage) return;
  if (error instanceof TypeError) reportError(error);
  const again = !(error instanceof Refusal) && "Try again";
  show("failure", error.message, again, () => dispatchEvent(new Event("resume")));
}

/** A message is old news once the user or the server has moved on. An offer to undo still stands. */
export function forgetMessage() {
  if (toast.className !== "undo") dismiss();
}

export const keepUndo = (action) => undos.splice(0, undos.push(action) - UNDOS_KEPT);

/** The offer stands for `undo` after its message has gone, and after later offers have been taken. */
export function offerUndo(text, action) {
  if (undoing) return notify(text);
  keepUndo(action);
  show("undo", text, "Undo", undo);
}

export function undo() {
  dismiss();
  undoing = true;
  try {
    undos.pop()?.();
  } finally {
    undoing = false;
  }
}
