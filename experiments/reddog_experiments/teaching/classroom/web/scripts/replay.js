// Lesson 4: a recorded training run, moment by moment.

import { Chart } from "./chart.js";
import { find, judge, show } from "./dom.js";
import { decisions, hand, replay } from "./key.js";
import { count, figure, fraction, list, number } from "./words.js";

const RUN_MS = 14_000;
const MAX_FRAME_MS = 600;

const { frames } = replay;
const last = frames.length - 1;

/** @param {HTMLElement} room */
export function openReplay(room) {
  const [slider, button] = [find(room, "input", HTMLInputElement), find(room, ".play")];
  const chart = new Chart(room);
  let timer = 0;

  /** @param {number} at */
  function seek(at) {
    slider.valueAsNumber = at;
    slider.ariaValueText = count(frames[at].steps, "hand");
    showBars(room, frames[at]);
    showProgress(room, chart, at);
    if (at === last) pause();
  }

  function play() {
    const beat = Math.min(RUN_MS / frames.length, MAX_FRAME_MS);
    timer = setInterval(() => seek(slider.valueAsNumber + 1), beat);
    button.textContent = "Pause";
    if (slider.valueAsNumber === last) seek(0);
  }

  function pause() {
    clearInterval(timer);
    timer = 0;
    button.textContent = "Play";
  }

  slider.max = `${last}`;
  slider.addEventListener("input", () => {
    pause();
    seek(slider.valueAsNumber);
  });
  button.addEventListener("click", () => (timer ? pause() : play()));
  addEventListener("hashchange", pause);
  show(room, { lesson: lesson() });
  seek(0);
}

/** @param {HTMLElement} room @param {Frame} frame */
function showBars(room, { raises, right }) {
  room.querySelectorAll(".bars li").forEach((column, at) => {
    find(column, ".bar").style.height = `${100 * raises[at]}%`;
    find(column, ".target").style.height = `${100 * hand.raises[decisions[at].best]}%`;
    show(column, { raise: fraction(raises[at]) });
    judge(find(column, ".mark"), right[at]);
  });
}

/** @param {HTMLElement} room @param {Chart} chart @param {number} at */
function showProgress(room, chart, at) {
  const { steps, regret, right } = frames[at];
  show(room, {
    steps: number(steps),
    right: `${right.filter(Boolean).length} of ${right.length}`,
    regret: figure(regret),
    story: story(at),
  });
  const curve = frames.map((frame) => [frame.steps, frame.regret]);
  chart.draw({
    x: { label: "hands played in training", reach: [0, 1] },
    y: { reach: [0, 0.01] },
    lines: [
      { style: "ahead", points: curve },
      { style: "actual", points: curve.slice(0, at + 1) },
      { style: "now", points: [curve[at], curve[at]] },
    ],
  });
}

/** What there is to find, under these rules. */
function lesson() {
  const raised = decisions.filter((odds) => odds.best).map((odds) => odds.spread);
  const tied = decisions.filter((odds) => !odds.edge).map((odds) => odds.spread);
  const rule = raised.length ? `raises in full at ${list(raised)} only` : "never raises";
  return `The best play ${rule}.${tied.length ? ` Any raise will do at ${list(tied)}.` : ""}`;
}

/** @param {number} at */
function story(at) {
  const wrong = wrongAt(at);
  if (wrong.length) {
    const stands = at === last ? "The run ends short of it, with the agent" : "So far the agent is";
    return `${stands} wrong at ${list(wrong)}.`;
  }
  let since = at;
  while (since && !wrongAt(since - 1).length) since--;
  const found = `The agent has had it right since ${count(frames[since].steps, "hand")}`;
  return since ? `${found}. Last to settle: ${list(wrongAt(since - 1))}.` : `${found}.`;
}

/** @param {number} at */
function wrongAt(at) {
  return decisions.filter((_, place) => !frames[at].right[place]).map((odds) => odds.spread);
}
