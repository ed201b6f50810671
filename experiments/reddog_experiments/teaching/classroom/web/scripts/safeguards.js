// No single wrong press may destroy work.

import { find, onClick, show } from "./dom.js";
import { forget, hasUnsavedWork, reloadIfStale } from "./storage.js";

/** Browsers call clicks up to 500 ms apart double, but a brisk player means each of those. */
const DOUBLE_CLICK_MS = 300;
/** Further than a finger moves before the browser takes it for a scroll. */
const DRAG_PX = 24;

/** The rule for all buttons: each press counts, but a double click or a held Enter is one press. */
export function guardButtons() {
  let pressed = -Infinity;
  addEventListener(
    "click",
    (event) => {
      if (!(event.target instanceof Element && event.target.closest("button"))) return;
      const double = event.detail > 1 && event.timeStamp - pressed < DOUBLE_CLICK_MS;
      // A stale window must not download or erase on the strength of what it shows.
      if (double || reloadIfStale()) ignore(event);
      else pressed = event.timeStamp;
    },
    { capture: true },
  );
  addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && ignore(event), {
    capture: true,
  });
}

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

export function guardWork() {
  for (const event of ["focus", "pageshow"]) addEventListener(event, reloadIfStale);
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
  onClick(document, "dialog .cancel", () => find(document, "dialog", HTMLDialogElement).close());
  onClick(document, ".start-over", () => {
    const loss = "You lose your hands, strategy and name. The page is ready for the next student.";
    askToErase("Erase your work on every screen?", loss, () => {
      forget();
      location.hash = "";
      location.reload();
    });
  });
}

/**
 * Not confirm(), which takes a second Enter for a yes.
 * @param {string} question @param {string} loss @param {() => void} erase
 */
export function askToErase(question, loss, erase) {
  const dialog = find(document, "dialog", HTMLDialogElement);
  show(dialog, { question, loss });
  find(dialog, ".erase").onclick = () => {
    dialog.close();
    erase();
  };
  dialog.showModal();
}

/**
 * A browser moves a slider as soon as a finger lands on it, even to scroll. So the move counts
 * only once the touch has proved to be a tap or a sideways drag.
 */
export function guardSliders() {
  /** @type {{ slider: HTMLInputElement, value: string, x: number, scrolls: boolean } | null} */
  let touch = null;

  function accept() {
    const slider = touch?.slider.value !== touch?.value && touch?.slider;
    touch = null;
    if (slider) slider.dispatchEvent(new Event("input"));
  }

  addEventListener("pointerdown", ({ target, pointerType, clientX }) => {
    if (pointerType !== "mouse" && target instanceof HTMLInputElement && target.type === "range") {
      touch = { slider: target, value: target.value, x: clientX, scrolls: false };
    }
  });
  addEventListener(
    "input",
    (event) => {
      if (event.target !== touch?.slider) return;
      event.stopPropagation();
      if (touch.scrolls) touch.slider.value = touch.value;
    },
    { capture: true },
  );
  addEventListener("pointermove", ({ clientX }) => {
    if (touch && Math.abs(clientX - touch.x) > DRAG_PX) accept();
  });
  // The browser cancels the pointer when it starts to scroll.
  addEventListener("pointercancel", () => {
    if (!touch) return;
    touch.scrolls = true;
    touch.slider.value = touch.value;
  });
  for (const end of ["pointerup", "touchend", "touchcancel"]) addEventListener(end, accept);
}
