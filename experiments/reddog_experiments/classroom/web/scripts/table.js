// Lesson 1: play hands, and see what was luck and what was skill.

import { Chart, thin } from "./chart.js";
import { advise, brief } from "./coach.js";
import { deal } from "./dealing.js";
import { find, onClick, show } from "./dom.js";
import { Felt } from "./felt.js";
import { hand, presets } from "./key.js";
import { Ledger } from "./ledger.js";
import { count, fraction, number, outcome, signed } from "./words.js";

const AUTOPLAY_HANDS = 1000;

/** @param {HTMLElement} room @param {import("./key.js").Strategy} mine as the builder has it */
export function openTable(room, mine) {
  const felt = new Felt(room, hand.raises.map(fraction));
  const [coach, chart] = [find(room, ".coach"), new Chart(room)];
  let ledger = new Ledger();

  async function play() {
    ledger = new Ledger();
    felt.clear("Your ante is down. Deal when you are ready.");
    brief(coach);
    for (;;) {
      report(room, chart, ledger);
      await felt.ready();
      const dealt = deal();
      brief(coach);
      const choice = await felt.offer(dealt, presets.always[dealt.odds.spread]);
      felt.settle(dealt, outcome(ledger.add(dealt, choice), "ante"));
      advise(coach, dealt, choice);
    }
  }

  function autoplay() {
    const strategy = presets[find(room, "select", HTMLSelectElement).value] ?? mine;
    for (const dealt of Array.from({ length: AUTOPLAY_HANDS }, deal)) {
      ledger.add(dealt, strategy[dealt.odds.spread]);
    }
    report(room, chart, ledger);
  }

  onClick(room, ".autoplay", autoplay);
  onClick(room, ".restart", play);
  play();
}

/** @param {HTMLElement} room @param {Chart} chart @param {Ledger} ledger */
function report(room, chart, { totals, parts, tally, history }) {
  show(room, { hands: `in antes, after ${count(totals.hands, "hand")}` });
  for (const [name, antes] of Object.entries(parts)) show(room, { [name]: signed(antes) });
  for (const [name, hands] of Object.entries(tally)) show(room, { [name]: number(hands) });

  const shown = thin(history);
  const result = shown.map((at) => [at.hands, at.result]);
  const skill = shown.map((at) => [at.hands, at.house + at.mistakes]);
  const house = shown.map((at) => [at.hands, at.house]);
  chart.draw({
    x: { label: "hands", reach: [0, 10] },
    y: { label: "antes won", reach: [-2, 2] },
    lines: [
      { style: "luck", label: "Luck", points: [...result, ...[...skill].reverse()] },
      { style: "best", label: "Best play expects", points: house },
      { style: "mine", label: "Your play expects", points: skill },
      { style: "actual", label: "Result", points: result },
    ],
  });
}
