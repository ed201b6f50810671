// Lesson 3: reach a goal, and see what each choice and each card does to the chance of it.

import { Chart, percentTick, thin } from "./chart.js";
import { tile } from "./coach.js";
import { deal } from "./dealing.js";
import { find, judge, onClick, show } from "./dom.js";
import { Felt } from "./felt.js";
import { Visit } from "./visit.js";
import { count, number, outcome, percent } from "./words.js";

const MAX_TILES = 7;
const ENDINGS = {
  goal: "You reached the goal!",
  chips: "You cannot cover the ante.",
  hands: "No hands are left.",
};

/** @param {HTMLElement} room @param {VisitTables} tables */
export function openBankroll(room, tables) {
  const labels = Array.from({ length: tables.ante + 1 }, (_, raise) => `${raise}`);
  const [felt, chart] = [new Felt(room, labels), new Chart(room)];

  async function play() {
    const visit = new Visit(tables);
    const trail = [[0, visit.chance()]];
    let wasted = 0;
    felt.clear("Deal when you are ready.");
    welcome(room, visit);
    report(room, chart, visit, trail, wasted);
    while (!visit.ending) {
      await felt.ready();
      const [dealt, played] = [deal(), tables.hands - visit.left];
      const { chances, best, costs } = visit.weigh(dealt.odds);
      prompt(room, visit, best);
      const raise = await felt.offer(dealt, chances.length - 1);
      const result = outcome(visit.play(raise, dealt.payoff), "chip");
      const standing = visit.ending ? ENDINGS[visit.ending] : `You have ${number(visit.chips)}.`;
      felt.settle(dealt, `${result} ${standing}`);
      advise(room, dealt.odds, costs, raise);
      compare(room, chances, costs, raise);
      show(room, { after: percent(chances[raise]), settled: percent(visit.chance()) });
      wasted += costs[raise];
      trail.push(
        [played + 0.5, best],
        [played + 0.5, chances[raise]],
        [played + 1, visit.chance()],
      );
      report(room, chart, visit, trail, wasted);
    }
    await felt.ready("Again");
    play();
  }

  onClick(room, ".restart", play);
  play();
}

/** @param {HTMLElement} room @param {Visit} visit */
function welcome(room, visit) {
  const chance = percent(visit.chance());
  const outlook = `The best play reaches the goal in ${chance} of visits`;
  judge(find(room, ".verdict"), null, visit.chance() ? outlook : "This goal is out of reach");
  find(room, ".tiles").replaceChildren();
  show(room, { undealt: chance, before: "–", after: "–", settled: "–" });
  show(room, { reason: "Each hand shows your chance of the goal at these four moments." });
}

/** @param {HTMLElement} room @param {Visit} visit @param {number} best */
function prompt(room, visit, best) {
  judge(find(room, ".verdict"), null, "Which raise keeps your chance?");
  find(room, ".tiles").replaceChildren();
  show(room, { undealt: percent(visit.chance()), before: percent(best), after: "?", settled: "?" });
  show(room, {
    chance: percent(best),
    reason: "The best raise keeps it whole. None can add to it.",
  });
}

/** @param {HTMLElement} room @param {Odds} odds @param {number[]} costs @param {number} raise */
function advise(room, odds, costs, raise) {
  const verdict = find(room, ".verdict");
  if (costs.length === 1) {
    judge(verdict, null, "No decision to make");
    const why = odds.mayRaise ? "You had no chips to raise with" : "These cards allow no raise";
    show(room, { reason: `${why}, so any change in your chance was luck.` });
  } else {
    const cost = costs[raise];
    judge(verdict, !cost, cost ? `A mistake: it gave away ${points(cost)}` : "A good decision");
    show(room, { reason: reason(odds, costs) });
  }
}

/**
 * The chance after each raise; of many, only the ends, the best and the one made.
 * @param {HTMLElement} room @param {number[]} chances @param {number[]} costs @param {number} made
 */
function compare(room, chances, costs, made) {
  const notable = [0, costs.indexOf(0), made, costs.length - 1];
  const tiles = [...costs.keys()]
    .filter((raise) => costs.length <= MAX_TILES || notable.includes(raise))
    .map((raise) =>
      tile(`+${raise}`, percent(chances[raise]), costs[raise] ? "" : "best", raise === made),
    );
  if (tiles.length > 1) find(room, ".tiles").replaceChildren(...tiles);
}

/** @param {Odds} odds @param {number[]} costs */
function reason(odds, costs) {
  if (!costs.some(Boolean)) return "Every raise gave the same chance here.";
  const best = costs.indexOf(0);
  const advice = `The best play was ${best ? `a raise of ${count(best, "chip")}` : "no raise"}.`;
  if (odds.edge < 0 && best) {
    return `${advice} It loses chips on average, but it gives the best chance of the goal.`;
  }
  if (odds.edge > 0 && costs.at(-1)) {
    return `${advice} A larger raise wins more chips on average, but reaches the goal less often.`;
  }
  return advice;
}

/** A difference between two percentages. @param {number} share */
function points(share) {
  return percent(share).replace("%", " points");
}

/**
 * @param {HTMLElement} room @param {Chart} chart
 * @param {Visit} visit @param {number[][]} trail @param {number} wasted
 */
function report(room, chart, visit, trail, wasted) {
  show(room, {
    chips: number(visit.chips),
    left: number(visit.left),
    chance: percent(visit.chance()),
    wasted: percent(wasted).replace("%", " pts"),
  });
  const start = [0, visit.tables.hands].map((played) => [played, trail[0][1]]);
  const now = trail[trail.length - 1];
  chart.draw({
    x: { label: "hands", reach: [0, visit.tables.hands] },
    y: { reach: [0, 1], format: percentTick },
    lines: [
      { style: "best", label: "At the start", points: start },
      { style: "actual", label: "Your chance", points: thin(trail) },
      { style: "now", points: [now, now] },
    ],
  });
}
