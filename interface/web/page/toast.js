// One message at the foot of the page, for failures that belong to no form.

import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { button, iconButton } from "./widgets.js";

const toast = document.getElementById("toast");
const dismiss = () => (toast.hidden = true);

function retry() {
  dismiss();
  dispatchEvent(new Event("retry"));
}

export function report(error) {
  if (error.name === "AbortError") return;
  const again = !(error instanceof Refusal) && button("Try again", null, retry);
  fill(toast, h("span", error.message), again, iconButton("Dismiss", "close", dismiss)).hidden = false;
}
