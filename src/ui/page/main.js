// Asks the job how it is once a second, and hands the answer to each part of the page.

import { Charts } from "./charts.js";
import { byId, setText } from "./dom.js";
import * as format from "./format.js";
import { Graph } from "./graph.js";
import { Ledger } from "./ledger.js";
import { Letters } from "./letters.js";
import { announce, showVerdict } from "./verdict.js";
import { Windows } from "./windows.js";

const THEMES = ["auto", "light", "dark"];

function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
  setText(byId("theme"), `Theme: ${theme}`);
}

/** The answer, "starting" while the job loads its state, or null if there is none. */
async function ask(path) {
  try {
    const response = await fetch(path, { signal: AbortSignal.timeout(10_000) });
    return response.ok ? await response.json() : response.status === 503 ? "starting" : null;
  } catch {
    return null;
  }
}

async function follow(plan) {
  setText(byId("name"), plan.name);
  const charts = new Charts();
  const parts = [new Graph(plan), charts, new Windows(plan), new Letters(), new Ledger(plan)];
  for (let heardAt = Date.now(); ; await new Promise((wake) => setTimeout(wake, 1000))) {
    const view = await ask(`api/view?of=${charts.lastNumber}`);
    document.body.classList.toggle("stale", view == null);
    if (view == null) {
      announce(plan.name, "Not answering", "bad", "The job has ended or cannot be reached. " +
        `This is how it stood at ${format.timeOfDay(heardAt)} UTC.`);
    } else if (view === "starting") {
      announce(plan.name, "Starting", "plain", "The job is loading its state.");
    } else if (view.process !== plan.process) {
      return location.reload();
    } else {
      heardAt = view.at;
      showVerdict(plan, view);
      setText(byId("about"), `${plan.bounded ? "bounded" : "streaming"} · ` +
        `${format.countOf(plan.threads, "thread")} · ${format.size(plan.memory)} · ` +
        `checkpoint ${format.exact(view.checkpointed)}, committed ${format.exact(view.committed)}`);
      for (const part of parts) part.update(view);
    }
  }
}

setTheme(THEMES.includes(localStorage.theme) ? localStorage.theme : "auto");
byId("theme").addEventListener("click", () => {
  setTheme(THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length]);
});
const plan = await ask("api/plan");
if (plan) follow(plan);
else announce("Millrace", "Not answering", "bad", "The job has ended or cannot be reached.");
