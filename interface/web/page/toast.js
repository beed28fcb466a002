// One passing message: a failure that belongs to no form, or the offer to undo something.

import { LOCKED, OUTAGE, Outage, PlayerGone, Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { button, iconButton } from "./widgets.js";

const SHOWN_MS = 10_000;
const toast = document.getElementById("toast");
let timer;

function dismiss() {
  clearTimeout(timer);
  fill(toast);
  toast.hidden = true;
}

function dismissLater() {
  timer = setTimeout(() => (toast.matches(":focus-within") ? dismissLater() : dismiss()), SHOWN_MS);
}

/** Show `text`, styled by its `kind`. With a `label`, it has a button that runs `action`. */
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

/** Show a failure, unless it was called off, or is an outage or a player's absence, which have their own signs. */
export function report(error) {
  if (error.name === "AbortError" || error instanceof Outage || error instanceof PlayerGone) return;
  if (error instanceof TypeError) reportError(error);
  const label = error instanceof Refusal ? undefined : "Try again";
  show("failure", error.message, label, () => dispatchEvent(new Event("resume")));
}

/** A message belongs to its view, and goes when the user leaves that. */
export const forgetMessage = dismiss;

/** The server is back, so a message that says otherwise is old news. Any other has yet to be read. */
export function forgetOutageMessage() {
  if ([OUTAGE, LOCKED].some((text) => toast.textContent.includes(text))) dismiss();
}

/** Say what was done, with a button that undoes or redoes it. */
export const offerUndo = (text, label, action) => show("undo", text, label, action);

/** Take back an offer whose button would now undo something else. */
export function forgetUndo() {
  if (toast.className === "undo") dismiss();
}
