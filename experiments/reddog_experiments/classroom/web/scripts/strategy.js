// Lesson 2: build a strategy, and see how long luck hides its worth.

import { Chart } from "./chart.js";
import { handsToTell, Player } from "./crowd.js";
import { find, judge, onClick, show } from "./dom.js";
import { download } from "./download.js";
import { decisions, hand, presets, worth } from "./key.js";
import { count, fraction, percent, signedPercent } from "./words.js";

/** @import { Strategy } from "./key.js" */

const PAIRS = 20;

/** @param {HTMLElement} room @param {Strategy} mine is changed in place */
export function openStrategy(room, mine) {
  const [rows, chart] = [room.querySelectorAll("tbody tr"), new Chart(room)];
  const length = find(room, "select", HTMLSelectElement);
  /** @type {Player[][]} */
  let pairs = [];

  function update() {
    for (const [at, odds] of decisions.entries()) showRow(rows[at], odds, mine[odds.spread]);
    showWorth(room, mine);
    showRace(room, chart, pairs, mine, Number(length.value));
  }

  function reshuffle() {
    const seat = () => new Player(Number(length.value));
    pairs = Array.from({ length: PAIRS }, () => [seat(), seat()]);
    update();
  }

  for (const [at, { spread }] of decisions.entries()) {
    const slider = find(rows[at], "input", HTMLInputElement);
    slider.max = `${presets.always[spread]}`;
    slider.addEventListener("input", () => {
      mine[spread] = slider.valueAsNumber;
      update();
    });
  }
  for (const [name, preset] of Object.entries(presets)) {
    onClick(room, `button[value="${name}"]`, () => {
      Object.assign(mine, preset);
      update();
    });
  }
  find(room, "form").addEventListener("submit", (event) => {
    event.preventDefault();
    download(mine, find(room, "form input", HTMLInputElement).value);
  });
  // Each spread's verdict waits to be asked for, or a whole class would hand in the same table.
  onClick(room, ".reveal", () => {
    const best = find(room, 'button[value="best"]');
    room.classList.add("revealed");
    [best.hidden, find(room, ".reveal").hidden] = [false, true];
    best.focus();
  });
  length.addEventListener("change", reshuffle);
  onClick(room, ".reshuffle", reshuffle);
  reshuffle();
}

/** @param {Element} row @param {Odds} odds @param {number} choice */
function showRow(row, odds, choice) {
  const [slider, raise] = [find(row, "input", HTMLInputElement), fraction(hand.raises[choice])];
  const cost = odds.probability * odds.costs[choice];
  slider.valueAsNumber = choice;
  slider.ariaValueText = raise;
  show(row, { raise });
  judge(find(row, ".mark"), !cost, cost ? percent(cost) : "");
}

/** @param {HTMLElement} room @param {Strategy} mine */
function showWorth(room, mine) {
  const exact = worth(mine);
  show(room, {
    value: signedPercent(exact.value),
    best: signedPercent(hand.value),
    regret: percent(exact.regret),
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
