// The move list, the buttons that step through it, and the box for typing a move.

import { post } from "../api.js";
import { moveNumberOf } from "../board/squares.js";
import { fill, h } from "../dom.js";
import { capital, iconButton } from "../widgets.js";

/** "White wins by checkmate", with the score. */
export function outcomeText({ result, winner, reason }) {
  const onTime = winner ? "on time" : "on time, with too little left to mate";
  const how = { time: onTime, "fifty moves": "by the fifty-move rule" }[reason] ?? `by ${reason}`;
  return [
    result.replaceAll("1/2", "½").replace("-", "–"),
    winner ? `${capital(winner)} wins ${how}` : `Draw ${how}`,
  ];
}

export class Notation {
  #shown;

  constructor(stage, { typing = true, empty = "The moves will appear here." } = {}) {
    Object.assign(this, { stage, empty });
    this.list = h("div.moves", { role: "group", "aria-label": "Moves" });
    this.list.addEventListener("click", (event) => {
      const move = event.target.closest("[data-ply]");
      if (move) stage.seek(Number(move.dataset.ply));
    });
    this.back = [
      iconButton("First position", "first", () => stage.seek(0)),
      iconButton("Previous move", "previous", () => stage.step(-1)),
    ];
    this.forward = [
      iconButton("Next move", "next", () => stage.step(1)),
      iconButton("Last position", "last", () => stage.seek(Infinity)),
    ];
    this.steps = h(
      "div.steps",
      iconButton("Flip board", "flip", () => stage.flip()),
      this.back,
      this.forward,
    );
    this.entry = typing && this.#moveBox();
  }

  #moveBox() {
    const { stage } = this;
    const problem = h("p.problem", { role: "alert" });
    const input = h("input.move-box", {
      placeholder: "Type a move, such as Nf3",
      "aria-label": "Type a move",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      maxlength: 20,
      oninput: () => fill(problem),
      onblur: () => fill(problem),
      onkeydown: (event) => event.key === "Escape" && input.blur(),
    });
    const onsubmit = async (event) => {
      event.preventDefault();
      const [text, { line }] = [input.value.trim(), stage.scene];
      const position = line.current;
      if (!text) return;
      if (!stage.userToMove) return fill(problem, "It is not your move.");
      input.value = "";
      try {
        const ply = await post("move", { ...line.request(), text });
        if (stage.scene.line.current === position && stage.userToMove) stage.scene.play(ply);
      } catch (error) {
        input.value ||= text;
        input.select();
        fill(problem, error.message);
      }
    };
    return h("form.entry", { onsubmit }, input, problem);
  }

  /** `notes[i]` may give ply i a { glyph, kind, aside, remarks }. */
  show(line, { outcome, notes = [] } = {}) {
    const content = JSON.stringify([line.request(line.length), outcome, notes]);
    if (content !== this.#shown) this.#write(line, outcome, notes);
    this.#shown = content;
    this.back.forEach((control) => (control.ariaDisabled = line.cursor === 0));
    this.forward.forEach((control) => (control.ariaDisabled = line.atEnd));

    const { list } = this;
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const current = list.querySelector(`[data-ply="${line.cursor}"]`);
    current?.setAttribute("aria-current", "true");
    const middle = current ? current.offsetTop - (list.clientHeight - current.offsetHeight) / 2 : 0;
    list.scrollTop = line.atEnd ? list.scrollHeight : middle;
  }

  #write(line, outcome, notes) {
    const gap = () => h("span.gap", "…");
    const cells = line.plies.map(({ san }, index) => {
      const { glyph = "", kind, aside, remarks = [] } = notes[index] ?? {};
      const white = line.turnAfter(index) === "white";
      const opensRow = white || index === 0 || notes[index - 1]?.remarks?.length > 0;
      const attributes = { tabindex: -1, "data-ply": index + 1 };
      return [
        opensRow && [h("span.number", moveNumberOf(line.at(index).fen)), !white && gap()],
        h(
          kind ? `button.move.${kind}` : "button.move",
          attributes,
          h("span", san + glyph),
          aside && h("small", aside),
        ),
        remarks.length > 0 &&
          h(
            "div.remarks",
            remarks.map((text) => h("p", text)),
          ),
      ];
    });
    const [score, words] = outcome ? outcomeText(outcome) : [];
    fill(
      this.list,
      cells,
      outcome ? h("div.result", h("b", score), h("span", words)) : !line.length && h("p.empty", this.empty),
    );
  }
}
