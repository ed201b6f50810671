// Size your bet: predict, play, and then see what becomes of a crowd.

import { chips, dealer, follow, fortunes, START, share } from "./between.js";
import { back, face, pickSuits } from "./cards.js";
import { Chart, thin } from "./chart.js";
import { DEUCE } from "./dealing.js";
import { find, onClick, show } from "./dom.js";
import { openCrowds } from "./fates.js";
import { askToErase } from "./safeguards.js";
import { keep, recall } from "./storage.js";

/** @import { Hand } from "./between.js" */

const HANDS = 10;

/**
 * All that the screen shows comes from this.
 * @typedef {object} Work
 * @property {string} step
 * @property {number} choice where the slider stands
 * @property {number | null} guess the predicted choice
 * @property {Hand | null} open the hand that waits for a bet
 * @property {(Hand & { bet: number })[]} played
 * @property {string[]} suits
 */

/** @returns {Work} */
function fresh() {
  return { step: "predict", choice: 0, guess: null, open: null, played: [], suits: pickSuits() };
}

/** @param {HTMLElement} room @param {SizingTables} tables */
export function openSizing(room, tables) {
  const work = recall("sizing", fresh());
  const deal = dealer(tables.offers);
  const chart = new Chart(find(room, ".rivals"));
  const showCrowds = openCrowds(room, tables);
  const slider = find(room, "input", HTMLInputElement);
  const button = find(room, ".deal");

  function render() {
    showSteps(room, work);
    showCards(room, tables, work);
    showBet(room, tables, work);
    showRivals(chart, tables, work);
    if (work.step === "crowds" && work.guess !== null) showCrowds(work.guess);
  }

  /** @param {Partial<Work>} changes */
  function change(changes) {
    keep("sizing", Object.assign(work, changes));
    render();
  }

  function advance() {
    if (work.step === "predict") {
      // An Enter on arriving must not use up the prediction.
      if (work.guess || work.choice) change({ step: "play", guess: work.guess ?? work.choice });
      else show(room, { call: "First move the slider to your guess." });
    } else if (work.open) {
      const hand = { ...work.open, bet: tables.bets[work.choice] };
      change({ open: null, played: [...work.played, hand] });
    } else {
      change({ open: deal(), suits: pickSuits() });
    }
    (slider.disabled ? button : slider).focus({ preventScroll: true });
  }

  button.addEventListener("click", advance);
  slider.addEventListener("input", () => {
    keep("sizing", Object.assign(work, { choice: slider.valueAsNumber }));
    showBet(room, tables, work);
  });
  slider.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // Or the same press would reach the button, which gets the focus.
    button.click();
  });
  for (const step of ["predict", "play", "crowds"]) {
    onClick(room, `.stages [value="${step}"]`, () => change({ step }));
  }
  onClick(room, ".onward", () => {
    change({ step: "crowds" });
    find(room, '.stages [value="crowds"]').focus();
  });
  onClick(room, ".retry", () => {
    const loss = "You lose your prediction and your hands, and start again with 100 chips.";
    askToErase("Erase your work on this screen?", loss, () => {
      change(fresh());
      slider.focus();
    });
  });
  // A browser that comes back to the page may move the slider by itself.
  addEventListener("pageshow", () => showBet(room, tables, work));
  render();
}

/** @param {HTMLElement} room @param {Work} work */
function showSteps(room, { step, guess }) {
  room.dataset.step = step;
  for (const stage of find(room, ".stages").querySelectorAll("button")) {
    stage.ariaCurrent = stage.value === step ? "step" : null;
    stage.disabled = guess === null && stage.value !== "predict";
  }
}

/** The hand on the table, if there is one. @param {SizingTables} tables @param {Work} work */
function onTable({ offers }, { step, open, played }) {
  if (step === "predict") return { offer: offers[offers.length - 1], third: null };
  return open ? { offer: open.offer, third: null } : played.at(-1);
}

/** @param {HTMLElement} room @param {SizingTables} tables @param {Work} work */
function showCards(room, tables, work) {
  const hand = onTable(tables, work);
  const cards = find(room, ".cards");
  const ranks = hand
    ? [hand.offer.ranks[0], hand.third === null ? 0 : DEUCE + hand.third, hand.offer.ranks[1]]
    : [0, 0, 0];
  ranks.forEach((rank, place) => {
    // A card that is already there stays, so that it does not turn over again.
    const card = rank ? face(rank, work.suits[place]) : back();
    if (!card.isEqualNode(cards.children[place])) cards.children[place].replaceWith(card);
  });
  const chance = (/** @type {"win" | "miss" | "post"} */ end) =>
    hand ? share(hand.offer[end]) : "–";
  show(room, { win: chance("win"), miss: chance("miss"), post: chance("post") });
  show(room, { call: call(tables, work) });
}

/** @param {SizingTables} tables @param {Work} work */
function call(tables, { step, guess, open, played }) {
  if (step === "predict") {
    return guess === null
      ? "Hand after hand, which bet grows fastest?"
      : "This was your prediction.";
  }
  if (open) return `Hand ${played.length + 1}. How much will you bet?`;
  const last = played.at(-1);
  if (!last) return `Prediction kept. Now play ${HANDS} hands.`;
  const [before, after] = fortunes(tables, played, (hand) => hand.bet).slice(-2);
  const payoff = last.offer.payoffs[last.third];
  const where = payoff > 0 ? "Between" : payoff === -tables.post ? "A match" : "Outside";
  const moved = `You ${payoff > 0 ? "win" : "lose"} ${chips(Math.abs(after - before))}.`;
  const next = played.length >= HANDS ? " Now see the crowds." : "";
  return `${where}. ${last.bet ? moved : "You bet nothing."}${next}`;
}

/** @param {HTMLElement} room @param {SizingTables} tables @param {Work} work */
function showBet(room, tables, { step, choice, guess, open, played }) {
  const predicting = step === "predict";
  const hands = predicting ? [] : played;
  const held = fortunes(tables, hands, (hand) => hand.bet)[hands.length];
  const shown = predicting ? (guess ?? choice) : choice;
  const [bet, pot] = [tables.bets[shown], tables.pot * held];
  const choosing = predicting ? guess === null : open !== null;
  const stake = `${share(bet)} of the pot${choosing || predicting ? `: ${chips(bet * pot)} chips` : ""}`;
  const slider = find(room, "input", HTMLInputElement);
  Object.assign(slider, { value: shown, disabled: !choosing, ariaValueText: stake });
  const labels = predicting ? ["Play", "Predict"] : ["Deal", bet ? "Bet" : "Pass"];
  find(room, ".deal").textContent = labels[Number(choosing)];
  show(room, { held: chips(held), pot: chips(pot), played: `${hands.length}`, stake });
}

/** @param {Chart} chart @param {SizingTables} tables @param {Work} work */
function showRivals(chart, tables, { played }) {
  const { timid, best, whole } = tables.crowds;
  /** @type {(style: string, name: string, held: number[]) => import("./chart.js").Line} */
  const line = (style, name, held) => ({
    style,
    label: `${name} ${chips(held[played.length])}`,
    points: thin([...held.entries()]),
  });
  const mine = fortunes(tables, played, (hand) => hand.bet);
  chart.draw({
    x: { label: "hands", reach: [0, HANDS] },
    y: { label: "chips", reach: [0, 2 * START] },
    lines: [
      line("timid", "Timid", follow(tables, played, timid)),
      line("best", "Best", follow(tables, played, best)),
      line("whole", "Whole pot", follow(tables, played, whole)),
      line("mine", "You", mine),
    ],
  });
}
