// The answer to "is it keeping up?", in a headline, a sentence and a few figures.

import { byId, setTerms, setText } from "./dom.js";
import * as format from "./format.js";

const HEADLINES = {
  starting: ["Starting", "plain"],
  stalled: ["Stalled", "bad"],
  working: ["Working", "good"],
  keeping_up: ["Keeping up", "good"],
  catching_up: ["Catching up", "plain"],
  falling_behind: ["Falling behind", "warning"],
  behind: ["Behind", "warning"],
  ending: ["Ending", "plain"],
};

export const totalLoad = (view) => view.steps.reduce((sum, step) => sum + step.load, 0);
export const deadLetters = (view) => Object.values(view.deadLetters).reduce((a, b) => a + b);

function explainStall(plan, view) {
  const step = plan.steps[view.bottleneck];
  if (!step) return `The job is stuck: ${view.reason}`;
  const kept = view.steps[view.bottleneck].uncommitted;
  const aside = kept > 0 ? ` Its ${format.size(kept)} of rows will be committed once it can.` : "";
  return `${step.name} is waiting: ${view.reason.replace(/\.?$/, ".")}${aside}`;
}

function explainPace(plan, view) {
  const sentences = [];
  if (view.secondsLeft != null) {
    sentences.push(`At this pace the backlog is read in ${format.duration(view.secondsLeft)}.`);
  }
  const name = plan.steps[view.bottleneck]?.name;
  if (name && view.heldBack) {
    sentences.push(`Reading has paused until ${name} commits what it has.`);
  } else if (name) {
    const share = view.steps[view.bottleneck].load / (totalLoad(view) || 1);
    sentences.push(`The bottleneck is ${name}, with ${format.percent(share)} of the time.`);
  }
  return sentences.join(" ");
}

function explain(plan, view) {
  switch (view.state) {
    case "starting": return "The job is opening its sinks.";
    case "stalled": return explainStall(plan, view);
    case "ending": return `The job is ${view.phase}, and commits what it has.`;
    case "keeping_up":
      return "Every source is read as fast as it fills, with " +
        `${totalLoad(view).toFixed(2)} of ${format.countOf(plan.threads, "thread")} at work.`;
    default: return explainPace(plan, view);
  }
}

export function announce(name, headline, tone, explanation) {
  document.title = `${headline} · ${name}`;
  byId("verdict").dataset.tone = tone;
  setText(byId("headline"), headline);
  setText(byId("explanation"), explanation);
}

export function showVerdict(plan, view) {
  announce(plan.name, ...HEADLINES[view.state], explain(plan, view));
  const sources = view.steps.filter((_, id) => plan.steps[id].role === "source");
  setTerms(byId("figures"), [
    ["Reading", format.rate(sources.reduce((sum, step) => sum + step.inRate, 0))],
    ["Backlog", format.size(view.bytesLeft)],
    ["Watermark lag", format.duration(view.watermark == null ? null : (view.at - view.watermark) / 1000)],
    ["Records read", format.brief(view.read)],
    ["Duplicates", format.brief(view.duplicates)],
    ["Dead letters", format.brief(deadLetters(view))],
  ]);
}
