// Opens a row's list of games, and steps through one game. See `_replay` in person_page.py for the data.

const byId = (id) => document.getElementById(id);
const replays = JSON.parse(byId("replays").textContent);
const SHAPES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const SQUARE_SIZE = 45;
let game = null;
let ply = 0; // how many of its moves have been played

function button(text, onclick, className = "") {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, onclick, className });
}

function shape(name, attributes) {
  const element = document.createElementNS(byId("pieces").namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

/** The top left corner of a square, numbered from a1, with the person's side at the bottom. */
function corner(square) {
  const seen = game.colour === "black" ? 63 - square : square;
  return { x: SQUARE_SIZE * (seen % 8), y: SQUARE_SIZE * (7 - Math.floor(seen / 8)) };
}

function cornersOf(uci) {
  return [0, 2].map((at) => corner("abcdefgh".indexOf(uci[at]) + 8 * (uci[at + 1] - 1)));
}

function arrow(name, uci) {
  const [from, to] = cornersOf(uci).map(({ x, y }) => `${x + SQUARE_SIZE / 2} ${y + SQUARE_SIZE / 2}`);
  const look = { class: name, stroke: "currentColor", "stroke-width": 7, opacity: 0.8 };
  return shape("path", { ...look, d: `M${from}L${to}`, "marker-end": `url(#${name})` });
}

function moveText(index) {
  const number = Math.floor((game.firstPly + index) / 2) + 1;
  return `${number}${(game.firstPly + index) % 2 ? "..." : "."} ${game.moves[index][0]}`;
}

function show(wanted) {
  ply = Math.max(0, Math.min(wanted, game.moves.length));
  const letters = [...game.start];
  for (const [, , changes] of game.moves.slice(0, ply)) Object.assign(letters, changes);
  const light = { width: SQUARE_SIZE, height: SQUARE_SIZE, fill: "#9bc70066" };
  const drawn = ply ? cornersOf(game.moves[ply - 1][1]).map((at) => shape("rect", { ...at, ...light })) : [];
  letters.forEach((letter, square) => {
    if (letter === ".") return;
    const colour = letter === letter.toUpperCase() ? "white" : "black";
    drawn.push(shape("use", { href: `#${colour}-${SHAPES[letter.toLowerCase()]}`, ...corner(square) }));
  });
  const better = game.mistakes[ply];
  if (better) drawn.push(arrow("better", better), arrow("played", game.moves[ply][1]));
  byId("pieces").replaceChildren(shape("use", { href: `#board-${game.colour}` }), ...drawn);
  byId("remark").textContent = better ? `You played ${moveText(ply)}, in red. Green was better.` : "";
  byId("moves").querySelector("[aria-current]")?.removeAttribute("aria-current");
  const last = byId("moves").children[ply - 1];
  last?.setAttribute("aria-current", "true");
  last?.scrollIntoView({ block: "nearest" });
}

/** Opens a game before one of its moves. An example brings the judge's own better move. */
function openGame(number, startPly, better) {
  game = replays[number];
  if (better) game.mistakes[startPly] = better;
  byId("game-title").textContent = game.title;
  byId("site").hidden = !game.url;
  byId("site").href = game.url ?? "";
  const moves = game.moves.map(([san], index) => {
    const text = index && (game.firstPly + index) % 2 ? san : moveText(index);
    const isMistake = index in game.mistakes;
    return button(isMistake ? `${text}?` : text, () => show(index + 1), isMistake ? "weakness" : "");
  });
  byId("moves").replaceChildren(...moves);
  byId("game").showModal();
  show(startPly);
}

function openList(title, numbers, plies) {
  byId("list-title").textContent = title;
  const items = numbers.map((number, index) => {
    const item = document.createElement("li");
    item.append(button(replays[number].title, () => openGame(number, plies[index] ?? 0), "link"));
    return item;
  });
  byId("games").replaceChildren(...items);
  byId("list").showModal();
}

document.addEventListener("click", ({ target }) => {
  const opens = target.closest("[data-game], [data-games]")?.dataset;
  if (opens?.game) openGame(opens.game, Number(opens.ply), opens.better);
  else if (opens) openList(opens.title, JSON.parse(opens.games), JSON.parse(opens.plies));
  else if (target.matches("dialog .close")) target.closest("dialog").close();
});
byId("back").onclick = () => show(ply - 1);
byId("forward").onclick = () => show(ply + 1);
byId("next-mistake").onclick = () => {
  const plies = Object.keys(game.mistakes).map(Number);
  show(plies.find((later) => later > ply) ?? plies[0] ?? ply);
};
byId("game").addEventListener("keydown", ({ key }) => {
  if (key === "ArrowLeft") show(ply - 1);
  if (key === "ArrowRight") show(ply + 1);
});
