// The page of `inspect`. `slots` holds each move's figures, and `first` is the move to open with.
const byId = (id) => document.getElementById(id);
const nameOf = (square) => "abcdefgh"[square % 8] + (1 + (square >> 3));
const fromTheTop = Array.from({ length: 64 }, (_, place) => place ^ 56);
const signed = (value, digits) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(digits);
let picked = first;
let pending = null; // the origin, until its target is clicked

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function markMove(cell, name) {
  cell.classList.toggle("origin", name === picked.slice(0, 2));
  cell.classList.toggle("picked", name === picked.slice(2, 4));
}

function drawBoard() {
  for (const button of byId("board").children) {
    const slot = pending && slots[pending + button.value];
    markMove(button, pending ? null : button.value);
    if (button.value === pending) button.classList.add("origin");
    button.classList.toggle("target", Boolean(slot));
    button.classList.toggle("fallback", Boolean(slot) && !slot.trained);
  }
}

function drawFacts(slot) {
  const unknown = slot.trained && !slot.curve.length ? "not recorded" : "none";
  const count = (number) => number?.toLocaleString("en") ?? unknown;
  const facts = [
    ["Trained", slot.trained ? "yes" : "no: it gives the fallback"],
    ["Patterns", count(slot.patterns)],
    ["Held-out patterns", count(slot.held_out_patterns)],
    ["Held-out gain", slot.gain === null ? unknown : `${signed(slot.gain, 4)} nats`],
  ];
  byId("facts").replaceChildren(...facts.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
}

function drawCurve({ curve, trained }) {
  byId("curve").setAttribute("viewBox", `0 0 360 ${curve.length ? 230 : 30}`);
  if (!curve.length) {
    const why = trained ? "The file records no learning curve." : "A fallback has no learning curve.";
    return byId("curve").replaceChildren(shape("text", { x: 0, y: 20 }, why));
  }
  const gains = curve.flatMap((point) => point.slice(1)).filter((gain) => gain !== null);
  const [low, high, last] = [Math.min(0, ...gains), Math.max(0, ...gains), curve.at(-1)[0]];
  const x = (epoch) => 56 + (296 * epoch) / last;
  const y = (gain) => 200 - (170 * (gain - low)) / (high - low || 1);
  const lines = [["training", "#888"], ["held out", "#2b6cb0"]].flatMap(([label, colour], index) => {
    const points = curve.filter((point) => point[index + 1] !== null).map((point) => [x(point[0]), y(point[index + 1])]);
    const legend = shape("text", { x: 230 + 60 * index, y: 14, style: `fill: ${colour}; font-weight: 700` }, label);
    return points.length ? [shape("polyline", { points: points.join(" "), stroke: colour }), legend] : [];
  });
  const levels = [0, ...[low, high].filter((gain) => Math.abs(y(gain) - y(0)) > 12)].flatMap((gain) => [
    shape("line", { x1: 56, x2: 352, y1: y(gain), y2: y(gain), stroke: gain ? "#eee" : "#999" }),
    shape("text", { x: 50, y: y(gain) + 4, "text-anchor": "end" }, gain ? gain.toPrecision(2) : "fallback"),
  ]);
  const epochs = [[0, "0", "start"], [last / 2, "epoch", "middle"], [last, last, "end"]].map(([epoch, text, anchor]) =>
    shape("text", { x: x(epoch), y: 220, "text-anchor": anchor }, text),
  );
  byId("curve").replaceChildren(shape("text", { x: 0, y: 14 }, "Gain, nats"), ...levels, ...epochs, ...lines);
}

function drawSquares({ squares, trained }) {
  const effects = squares || Array(64).fill(0);
  const ranked = [...effects.keys()].sort((a, b) => Math.abs(effects[b]) - Math.abs(effects[a]));
  const strongest = ranked.slice(0, 6).filter((square) => effects[square]);
  const cells = fromTheTop.map((square) => {
    const [effect, name] = [effects[square], nameOf(square)];
    const cell = element("div", { title: `${name}: ${signed(effect, 3)}` }, strongest.includes(square) ? name : "");
    const strength = (0.7 * Math.abs(effect)) / (Math.abs(effects[ranked[0]]) || 1);
    cell.style.background = `rgb(${effect < 0 ? "214 60 50" : "43 128 216"} / ${strength})`;
    markMove(cell, name);
    return cell;
  });
  byId("squares").replaceChildren(...cells);
  const why = trained ? "The move is too seldom legal in the bundled games to tell." : "A fallback ignores the board.";
  const listed = strongest.map((square) => `${nameOf(square)}\u00a0${signed(effects[square], 2)}`).join(", ");
  byId("strongest").textContent = squares ? `Most: ${listed}` : why;
}

function pick(move) {
  [picked, pending] = [move, null];
  byId("move").textContent = move;
  const kinds = ["", "r", "b", "n"].filter((piece) => move.slice(0, 4) + piece in slots);
  const button = (piece) =>
    element("button", { type: "button", onclick: () => pick(move.slice(0, 4) + piece) }, (piece || "q").toUpperCase());
  byId("promotions").replaceChildren(...(kinds.length > 1 ? kinds.map(button) : []));
  drawBoard();
  drawFacts(slots[move]);
  drawCurve(slots[move]);
  if (byId("squares")) drawSquares(slots[move]);
}

function clickSquare(name) {
  if (pending && pending + name in slots) return pick(pending + name);
  pending = name === pending ? null : name;
  drawBoard();
}

for (const square of fromTheTop) {
  const [name, dark] = [nameOf(square), (square + (square >> 3)) % 2 === 0];
  byId("board").append(element("button", { value: name, className: dark ? "dark" : "", onclick: () => clickSquare(name) }, name));
}

const field = byId("typed").elements.move;
field.oninput = () => {
  const move = field.value.toLowerCase().replace(/[\s=-]|q$/g, "");
  const known = Object.hasOwn(slots, move);
  field.setCustomValidity(known ? "" : "Give a move's two squares, such as e2e4 or a7a8n.");
  if (known) pick(move);
};
byId("typed").onsubmit = (event) => event.preventDefault();
byId("maps").onclick = ({ target }) => {
  const tip = target.matches("rect") && target.firstElementChild;
  if (!tip) return;
  pick(tip.textContent.split(":")[0]);
  byId("board").scrollIntoView({ block: "nearest" });
};
pick(first);
