// Lesson 1: play hands, and see what was luck and what was skill.

import { Chart, thin } from "./chart.js";
import { advise, brief } from "./coach.js";
import { deal, enter } from "./dealing.js";
import { find, onClick, show } from "./dom.js";
import { Felt } from "./felt.js";
import { hand, presets, stake } from "./key.js";
import { Ledger } from "./ledger.js";
import { keep, recall } from "./storage.js";
import { count, fraction, number, outcome, signed } from "./words.js";

const AUTOPLAY_HANDS = 1000;

/** @param {HTMLElement} room @param {import("./key.js").Strategy} mine as the builder has it */
export function openTable(room, mine) {
  const felt = new Felt(room, hand.raises.map(fraction));
  const [coach, chart] = [find(room, ".coach"), new Chart(room)];
  /** @type {import("./dealing.js").Sitting} */
  const sitting = recall("table", { moves: [], open: null, last: null });
  const ledger = new Ledger();
  /** The computer's hands have a ledger of their own. */
  let demo = new Ledger();
  const style = find(room, "select", HTMLSelectElement);

  async function play() {
    for (;;) {
      showLedger(ledger);
      if (!sitting.open) await felt.ready();
      const dealt = sitting.open ?? deal();
      keep("table", Object.assign(sitting, { open: dealt }));
      brief(coach);
      const choice = await felt.offer(dealt, presets.always[dealt.odds.spread]);
      ledger.add(enter(sitting, dealt, choice));
      keep("table", sitting);
      review(dealt);
    }
  }

  /** @param {import("./dealing.js").Deal} dealt */
  function review(dealt) {
    const { choice } = sitting.moves[sitting.moves.length - 1];
    felt.settle(dealt, outcome(stake(choice) * dealt.payoff, "ante"));
    advise(coach, dealt, choice);
  }

  function autoplay() {
    const strategy = presets[style.value] ?? mine;
    for (const { odds, payoff } of Array.from({ length: AUTOPLAY_HANDS }, deal)) {
      demo.add({ spread: odds.spread, payoff, choice: strategy[odds.spread] });
    }
    showLedger(demo);
  }

  /** @param {Ledger} shown */
  function showLedger(shown) {
    find(room, ".own").hidden = shown === ledger;
    report(room, chart, shown, shown === ledger ? "Your" : "Its");
  }

  onClick(room, ".autoplay", autoplay);
  onClick(room, ".own", () => showLedger(ledger));
  style.addEventListener("change", () => {
    demo = new Ledger();
  });
  for (const move of sitting.moves) ledger.add(move);
  felt.clear("Your ante is down. Deal when you are ready.");
  if (sitting.last && !sitting.open) {
    felt.lay(sitting.last);
    review(sitting.last);
  }
  play();
}

/** @param {HTMLElement} room @param {Chart} chart @param {Ledger} ledger @param {"Your" | "Its"} whose */
function report(room, chart, { totals, parts, tally, history }, whose) {
  show(room, {
    title: whose === "Your" ? "Luck against skill" : "The computer’s hands",
    hands: `in antes, after ${count(totals.hands, "hand")}`,
    whoseMistakes: `${whose} mistakes`,
    whoseResult: `${whose} result`,
  });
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
      { style: "mine", label: `${whose} play expects`, points: skill },
      { style: "actual", label: "Result", points: result },
    ],
  });
}
