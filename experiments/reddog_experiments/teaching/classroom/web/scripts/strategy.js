// Lesson 2: build a strategy, and see how long luck hides its worth.

import { Chart } from "./chart.js";
import { handsToTell, Player } from "./crowd.js";
import { find, judge, onClick, show } from "./dom.js";
import { download, fileName } from "./download.js";
import { decisions, hand, presets, worth } from "./key.js";
import { keep, recall } from "./storage.js";
import { count, figure, fraction } from "./words.js";

/** @import { Strategy } from "./key.js" */

const PAIRS = 20;
/** How long dealing may hold up the page at a stretch. */
const BUSY_MS = 30;

/** @param {HTMLElement} room @param {Strategy} mine is changed in place */
export function openStrategy(room, mine) {
  const [rows, chart] = [room.querySelectorAll("tbody tr"), new Chart(room)];
  const length = find(room, "select", HTMLSelectElement);
  const student = find(room, "form input", HTMLInputElement);
  /** `own` is the strategy as last set by hand, which no preset overwrites. */
  const work = recall("strategy", { mine, own: [...mine], name: "", revealed: false });
  work.mine = Object.assign(mine, work.mine);
  let race = { hands: 0, pairs: /** @type {Player[][]} */ ([]) };

  function render() {
    for (const [at, odds] of decisions.entries()) showRow(rows[at], odds, mine[odds.spread]);
    if (student.value !== work.name) student.value = work.name;
    student.setCustomValidity(fileName(work.name) ? "" : "Type a name with a letter or a digit.");
    // Each spread's verdict waits to be asked for, or a whole class would hand in the same table.
    room.classList.toggle("revealed", work.revealed);
    find(room, '[value="best"]', HTMLButtonElement).disabled = !work.revealed;
    find(room, '[value="own"]', HTMLButtonElement).disabled = `${work.own}` === `${mine}`;
    showWorth(room, mine);
    if (race.pairs.length === PAIRS) showRace(room, chart, race.pairs, mine, race.hands);
  }

  /** @param {Partial<typeof work>} changes */
  function change(changes) {
    keep("strategy", Object.assign(work, changes));
    render();
  }

  async function reshuffle() {
    race = { hands: Number(length.value), pairs: [] };
    const { hands, pairs } = race;
    show(room, { race: "Dealing…" });
    let rested = performance.now();
    while (pairs === race.pairs && pairs.length < PAIRS) {
      pairs.push([new Player(hands), new Player(hands)]);
      if (performance.now() - rested < BUSY_MS) continue;
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
    render();
  }

  for (const [at, { spread }] of decisions.entries()) {
    const slider = find(rows[at], "input", HTMLInputElement);
    slider.max = `${presets.always[spread]}`;
    slider.addEventListener("input", () => {
      mine[spread] = slider.valueAsNumber;
      change({ own: [...mine] });
    });
  }
  for (const name of [...Object.keys(presets), "own"]) {
    onClick(room, `button[value="${name}"]`, () => {
      change({ mine: Object.assign(mine, presets[name] ?? work.own) });
    });
  }
  student.addEventListener("input", () => change({ name: student.value }));
  find(room, "form").addEventListener("submit", (event) => {
    event.preventDefault();
    download(mine, work.name);
  });
  onClick(room, ".reveal", () => change({ revealed: true }));
  length.addEventListener("change", reshuffle);
  onClick(room, ".reshuffle", reshuffle);
  render();
  reshuffle();
}

/** @param {Element} row @param {Odds} odds @param {number} choice */
function showRow(row, odds, choice) {
  const [slider, raise] = [find(row, "input", HTMLInputElement), fraction(hand.raises[choice])];
  const cost = odds.probability * odds.costs[choice];
  slider.valueAsNumber = choice;
  slider.ariaValueText = raise;
  show(row, { raise });
  judge(find(row, ".mark"), !cost, cost ? figure(cost) : "");
}

/** @param {HTMLElement} room @param {Strategy} mine */
function showWorth(room, mine) {
  const exact = worth(mine);
  show(room, {
    value: figure(exact.value),
    best: figure(hand.value),
    regret: figure(exact.regret),
    standing: `Regret: ${figure(exact.regret)} antes a hand`,
    hidden: exact.regret
      ? `It takes about ${count(handsToTell(exact), "hand")} before the best play leads 19 times in 20.`
      : "Yours is a best strategy, so all that parts these players is luck.",
  });
}

/**
 * @param {HTMLElement} room @param {Chart} chart
 * @param {Player[][]} pairs @param {Strategy} mine @param {number} hands
 */
function showRace(room, chart, pairs, mine, hands) {
  const paths = pairs.map(([own, rival]) => [own.path(mine), rival.path(presets.best)]);
  const ahead = paths.filter(([own, rival]) => own[own.length - 1][1] > rival[rival.length - 1][1]);
  show(room, {
    race: `After ${count(hands, "hand")}, your strategy beats the best play in ${ahead.length} of ${PAIRS} races.`,
  });
  /** @param {number} value */
  const expected = (value) => [0, hands].map((played) => [played, played * value]);
  chart.draw({
    x: { label: "hands", reach: [0, hands] },
    y: { label: "antes won", reach: [-1, 1] },
    lines: [
      ...paths.flatMap(([own, rival]) => [
        { style: "best faint", points: rival },
        { style: "mine faint", points: own },
      ]),
      { style: "best", label: `${PAIRS} play the best way`, points: expected(hand.value) },
      { style: "mine", label: `${PAIRS} play your way`, points: expected(worth(mine).value) },
    ],
  });
}
