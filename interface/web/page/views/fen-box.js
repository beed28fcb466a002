// Shows the position as a FEN, and takes a new one once the server has accepted it.

import { describe } from "../api.js";
import { fill, h } from "../dom.js";

export class FenBox {
  /** `accept` gets the server's description of the position. */
  constructor(accept) {
    const submit = (event) => {
      event?.preventDefault();
      describe({ fen: this.input.value, moves: [] }).then(accept, (error) => this.complain(error.message));
    };
    this.problem = h("p.problem", { role: "alert" });
    this.input = h("input.fen", {
      spellcheck: "false",
      autocomplete: "off",
      autocapitalize: "off",
      onfocus: () => this.input.select(),
      oninput: (event) => (event.inputType === "insertFromPaste" ? submit() : this.complain("")),
    });
    this.element = h(
      "form.entry",
      { onsubmit: submit },
      h("label.row", h("span.muted", "FEN"), this.input),
      this.problem,
    );
  }

  show(fen) {
    this.input.value = fen;
    this.complain("");
  }

  complain(message) {
    fill(this.problem, message);
  }
}
