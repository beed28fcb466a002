// One person's page in the Coach: their week, their plan, their cards and their openings.

import { get } from "../api.js";
import { h } from "../dom.js";
import { report as showFailure } from "../toast.js";
import { button, capital, count, download, iconButton, SCALES } from "../widgets.js";
import { costCard, trendsCard } from "./coach-charts.js";
import { arrowKey, boardCard, boardStrip, comparisons, Evidence, planCard } from "./coach-report.js";

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const VERDICTS = { better: "Better", worse: "Worse", unclear: "No clear change" };

export const dayOf = (time) => DAY.format(new Date(time));

/** "alex on Lichess", or the name alone for games over the board. */
export const nameWithSite = ({ name, site }) => (site === "fide" ? name : `${name} on ${SCALES[site]}`);

/** A button that asks for files, and hands them to `onfiles`. */
function fileButton(label, onfiles, kind) {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => {
    if (input.files.length) onfiles([...input.files]);
    input.value = "";
  });
  return [button(label, "upload", () => input.click(), kind), input];
}

/** The way to bring a person up to date: from their account, from more files, or by setting them up. */
function updateButton({ pupil, can_fetch: canFetch }, { start, addFiles, setUp }) {
  if (!pupil) return button("Make a plan", "plus", setUp);
  if (!canFetch) return fileButton("Add new games", addFiles, "primary");
  return button("Get new games", "restart", () => start({ job: "report" }), "primary.starts-job");
}

function cardsDue({ pupil, deck }, { go, start }) {
  if (!deck) {
    const make = button("Make cards", "plus", () => start({ job: "cards" }), "plain.starts-job");
    return pupil && h("div.cards-due", h("p", h("b", "No cards yet")), make);
  }
  const { id, waiting, puzzles, next_due: due } = deck;
  const detail = [
    `${puzzles} in all`,
    deck.new > 0 && `${deck.new} never tried`,
    !waiting && due && `the next is due on ${dayOf(1000 * due)}`,
  ];
  return h(
    "div.cards-due",
    h("p", h("b", waiting ? `${count(waiting, "card")} due` : "No cards due"), h("small", detail.filter(Boolean).join(" · "))),
    button("Practise", "play", () => go("puzzles", { deck: id }), waiting ? "primary" : "plain"),
  );
}

function heading(person, { report, problem }, actions) {
  const name = nameWithSite(person);
  const speed = person.speed && `${capital(person.speed)} games · `;
  const save = async () => download(`report on ${person.name}`, (await get(`pupils/${person.pupil}/page`)).html, "html");
  return h(
    "section.card.stack",
    h(
      "div.person-head",
      h("div", h("h2", name), person.pupil && h("small", speed, `Brought up to date on ${dayOf(person.updated)}`)),
      h(
        "div.row",
        updateButton(person, actions),
        report && iconButton("Download the report", "download", () => save().catch(showFailure)),
        iconButton(`Forget ${name}`, "bin", actions.forget),
      ),
    ),
    report && h("p.muted", report.summary, " ", report.rating_text),
    report?.notes.map((note) => h("p.warning", note)),
    problem && h("p.problem", problem),
    cardsDue(person, actions),
  );
}

function movement({ title, verdict, text }) {
  return h("li", h("div.row.apart", h("b", title), h(`span.tag.${verdict}`, VERDICTS[verdict])), h("p.muted", text));
}

/** How last time's priorities have moved, and the costliest moments of the new games. */
function weekCard({ progress, moments }, evidence) {
  if (!progress && !moments.length) return null;
  return h(
    "section.card.stack.week",
    h("h2", progress ? "This week" : "The costliest moments of your latest games"),
    progress && h("p", progress.text),
    progress?.priorities.length > 0 && h("ul.movements", progress.priorities.map(movement)),
    progress && moments.length > 0 && h("div", h("b", "The costliest moments"), arrowKey()),
    evidence.boards(moments),
  );
}

function openingsCard({ pupil, repairs }, { go, start }) {
  const find = pupil && button("Check", "branch", () => start({ job: "repair" }), "plain.starts-job");
  const open = () => go("repairs", { id: repairs.id });
  const board = (repair) => boardCard(repair, repair.opening, open);
  const lead = "See where the lines that you really play first go wrong, and what to play there.";
  if (!repairs && !pupil) return null;
  return h(
    "section.card.stack.own-openings",
    h("div.row.apart", h("h2", "Your openings"), repairs ? button("Open", "branch", open) : find),
    h("p.muted", repairs?.summary ?? lead),
    repairs && boardStrip(repairs.costliest.map(board)),
  );
}

/** Start the drill of a topic. Cards that the person lacks are made first. */
function drill(topic, { deck, repairs }, { go, start }) {
  const cards = deck?.themes[topic];
  if (cards) {
    const label = `Drill ${count(cards.waiting || cards.cards, "card")}`;
    return button(label, "play", () => go("puzzles", { deck: deck.id, theme: topic }), "primary");
  }
  if (topic === "openings" && repairs) return button("Drill", "play", () => go("repairs", { id: repairs.id }), "primary");
  const request = topic === "openings" ? { job: "repair" } : { job: "cards", theme: topic };
  return button("Drill", "play", () => start(request), "primary.starts-job");
}

/**
 * The cards of a person of the Coach's overview. `loaded` has their `report` or a `problem`, once it has come.
 * `actions` are `go(view, wish)`, `start(request)` for a job on their games, `addFiles(files)`, `setUp()` and `forget()`.
 */
export function personCards(person, loaded, actions) {
  const { report } = loaded;
  const head = heading(person, loaded, actions);
  if (!report) return [head, !person.pupil && openingsCard(person, actions)];
  const evidence = new Evidence(report.cited, actions.go);
  const week = weekCard(report, evidence);
  const plan = planCard(report, evidence, (topic) => drill(topic, person, actions));
  const trends = trendsCard(report);
  // The first time, the plan is the news.
  const news = report.progress ? [week, trends, plan] : [plan, week, trends];
  return [head, news, costCard(report, evidence), openingsCard(person, actions), comparisons(report, evidence)];
}
