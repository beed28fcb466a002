// The Coach's home: a page for each person, the forms that add a person or an opponent, and the job under way.

import { coalesced, get, Refusal, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { preferences, tab } from "../storage.js";
import { notify, report } from "../toast.js";
import { button, confirmed, count, icon, iconButton } from "../widgets.js";
import { opponentForm, personForm } from "./coach-form.js";
import { dayOf, nameWithSite, personCards } from "./coach-person.js";
import { Job } from "./job.js";

// The pages that are no person's. A person's key has no space.
const NEW_PERSON = "new person";
const OPPONENTS = "the opponents";

export class CoachView {
  keys = {};
  layout = "page";
  /** The server's overview: its `people`, `preparations` and `problems`. */
  #home = { people: [], preparations: [], problems: [] };
  /** The key of the open page. */
  #chosen = preferences.load("coach-page");
  /** The open person's stored `report`, with the `stamp` of the version that it is. */
  #loaded = {};
  /** What each part of the page was last drawn from, so that a refresh leaves the focus and open tables alone. */
  #drawnFrom = new Map();
  /** The job that has turned the page to its person already. */
  #followedJob;
  #scrolled = 0;

  constructor(_stage, go) {
    this.go = go;
    this.job = new Job("coaching", "coaching", {
      title: ({ title }) => title ?? "Working",
      busy: (_running, job) => this.#follow(job),
      finish: (job) => this.#finish(job),
      adopts: true,
    });
    const begin = (request) => this.#start(request);
    this.forms = { [NEW_PERSON]: personForm(begin), [OPPONENTS]: opponentForm(begin) };
    this.pages = h("div.pages", { role: "group", "aria-label": "The Coach’s pages" });
    this.outcome = h("div.card.stack.outcome", { role: "alert" });
    this.problems = h("p.problem");
    this.person = h("div.stack.person");
    this.preparations = h("section.card.stack");
    this.opponents = h("div.stack", this.forms[OPPONENTS].element, this.preparations);
    this.body = h("div", { hidden: true });
    this.element = h(
      "div.page.coach",
      [h("h1", "Coach"), this.pages, this.job.element, this.outcome],
      [this.body, this.problems],
    );
    this.parts = [this.element];
  }

  open() {
    scrollTo(0, this.#scrolled);
    this.resume();
  }

  resume() {
    this.job.resume();
    Object.values(this.forms).forEach((form) => form.files.resume());
    this.#refresh();
  }

  close() {
    this.#scrolled = scrollY;
    this.job.pause();
  }

  /** Files go to the open form. On a person's page they are more games, perhaps of that person. */
  drop(files) {
    const person = this.#person;
    if (this.#page !== OPPONENTS) this.#choose(NEW_PERSON);
    this.forms[this.#page].drop(files, person);
  }

  get #page() {
    const { people } = this.#home;
    const exists = Object.hasOwn(this.forms, this.#chosen) || people.some(({ key }) => key === this.#chosen);
    return exists ? this.#chosen : (people[0]?.key ?? NEW_PERSON);
  }

  get #person() {
    return this.#home.people.find(({ key }) => key === this.#page);
  }

  #choose(page) {
    this.#chosen = page;
    preferences.save("coach-page", page);
    this.#draw();
    this.#refresh();
  }

  #refresh = coalesced(() => this.#load().catch(report));

  async #load() {
    this.#home = await get("coach");
    const person = this.#person;
    const stamp = stampOf(person);
    if (person?.pupil && stamp !== this.#loaded.stamp) {
      try {
        this.#loaded = { stamp, report: await get(`pupils/${person.pupil}`) };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#loaded = { stamp, problem: error.message };
      }
    }
    this.body.hidden = false;
    this.#draw();
  }

  async #start(request) {
    fill(this.outcome);
    await this.job.start(request);
    tab.save("coach-request", request);
  }

  /** Turn to a job's person as soon as their report is stored, while their cards are still being made. */
  #follow(job) {
    this.#disableWhileBusy();
    if (!job.person || job.id === this.#followedJob) return;
    this.#followedJob = job.id;
    if (this.job.running) tab.save("coach-request", { job: "report", pupil: job.pupil });
    const { files } = this.forms[NEW_PERSON];
    const hasOtherFiles = files.ids.some((id) => !job.uploads.includes(id));
    files.discard(files.ids.filter((id) => job.uploads.includes(id)));
    const isWaitedFor = this.#page === job.person || (this.#page === NEW_PERSON && !hasOtherFiles);
    if (isWaitedFor) return this.#choose(job.person);
    this.#refresh();
    notify("The plan is ready.", "Open", () => this.#choose(job.person));
  }

  #finish({ state, error, lost, adopted, title, result, warnings = [] }) {
    const request = tab.load("coach-request");
    tab.remove("coach-request");
    // What was graded before a restart is kept, so the same job goes on from there. A restart forgets dropped files.
    if (lost && request && !request.uploads?.length) return this.#attempt(request);
    this.#refresh();
    if (state === "failed") return this.#say(h("p.problem", error));
    const opens = result?.opens;
    if (!opens) return this.#warn(warnings);
    const open = () => {
      this.go(opens.view, opens.wish);
      if (warnings.length) notify(warnings.join("\n"));
    };
    if (adopted) this.#say(h("div.row.apart", h("p", `${title}: done.`), button("Open", "next", open)));
    else open();
  }

  #attempt(request) {
    this.#start(request).catch((error) => this.#say(h("p.problem", error.message)));
  }

  /** Show those of a finished job's warnings that the person's page does not show itself. */
  async #warn(warnings) {
    if (!warnings.length) return;
    await this.#load().catch(report);
    const news = warnings.filter((text) => !this.#loaded.report?.notes.includes(text));
    if (news.length) this.#say(h("p.warning", news.join("\n")));
  }

  #say(content) {
    fill(this.outcome, content, iconButton("Dismiss", "close", () => fill(this.outcome)));
    this.outcome.scrollIntoView({ block: "nearest" });
  }

  #disableWhileBusy() {
    for (const control of this.element.querySelectorAll(".starts-job")) control.disabled = this.job.running;
  }

  /** Fill `element` with what `draw()` gives, unless it was last drawn from equal `facts`. */
  #redraw(element, facts, draw) {
    const text = JSON.stringify(facts);
    if (this.#drawnFrom.get(element) === text) return;
    this.#drawnFrom.set(element, text);
    fill(element, draw());
  }

  #draw() {
    const { people, preparations, problems } = this.#home;
    const page = this.#page;
    const person = this.#person;
    this.#redraw(this.pages, people, () => this.#pageButtons());
    for (const control of this.pages.children) control.setAttribute("aria-pressed", control.dataset.page === page);
    const form = page === OPPONENTS ? this.opponents : this.forms[NEW_PERSON].element;
    const content = person ? this.person : form;
    if (content !== this.body.firstChild) fill(this.body, content);
    const loaded = this.#loaded.stamp === stampOf(person) ? this.#loaded : {};
    const actions = {
      go: this.go,
      start: (request) => this.#attempt({ ...request, pupil: person.pupil }),
      addFiles: (files) => this.drop(files),
      setUp: () => this.#choose(NEW_PERSON),
      forget: () => this.#forget(person).catch(report),
    };
    if (person) this.#redraw(this.person, [person, loaded.stamp], () => personCards(person, loaded, actions));
    this.#redraw(this.preparations, preparations, () => [
      h("h2", "Your preparations"),
      h("ul.partners.kept", preparations.map((each) => this.#preparation(each))),
    ]);
    this.preparations.hidden = !preparations.length;
    fill(this.problems, problems.join("\n"));
    this.#disableWhileBusy();
  }

  #pageButtons() {
    const { people } = this.#home;
    const chip = (page, ...content) =>
      h("button", { type: "button", "data-page": page, onclick: () => this.#choose(page) }, content);
    const personChip = (person) => {
      const hasNamesake = people.some((other) => other !== person && sameName(other.name, person.name));
      const due = person.deck?.waiting;
      const badge = due > 0 && h("b.due", due, h("span.spoken", " due"));
      return chip(person.key, h("span", hasNamesake ? nameWithSite(person) : person.name), badge);
    };
    return [
      people.map(personChip),
      chip(NEW_PERSON, icon("plus"), h("span", people.length ? "Add games" : "Your games")),
      chip(OPPONENTS, icon("branch"), h("span", "Opponents")),
    ];
  }

  #preparation({ id, colour, lines, made, ...person }) {
    const name = nameWithSite(person);
    const discard = async () => {
      if (!(await confirmed(`Delete the preparation against ${name}?`, "It cannot be brought back.", "Delete"))) return;
      await remove(`preparations/${id}`);
      this.#refresh();
    };
    return h(
      "li",
      h(`span.disc.${colour}`),
      h("b", name, h("small", `They have ${colour} · ${count(lines, "line")} · ${dayOf(1000 * made)}`)),
      iconButton(`Delete the preparation against ${name}`, "bin", () => discard().catch(report)),
      button("Open", "branch", () => this.go("prepare", { id })),
    );
  }

  async #forget(person) {
    const warning = "Their plan, progress, cards and repairs are deleted, with any games or repertoire dropped for them.";
    if (!(await confirmed(`Forget ${nameWithSite(person)}?`, warning, "Forget"))) return;
    await remove(`coach/${encodeURIComponent(person.key)}`);
    scrollTo(0, 0);
    this.#refresh();
  }
}

const sameName = (first, second) => first.toLowerCase() === second.toLowerCase();

/** A text that changes whenever a person's stored report does. */
const stampOf = (person) => `${person?.pupil} ${person?.updated}`;
