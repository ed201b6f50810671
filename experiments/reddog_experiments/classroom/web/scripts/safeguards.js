// No single slip may destroy work.

import { find, onClick } from "./dom.js";
import { forget, outdated } from "./storage.js";

export function guardWork() {
  // A held Enter would play hands unseen.
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Enter" || !event.repeat) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  // A tab that has fallen behind would write its old work over the new.
  for (const event of ["focus", "pageshow"]) {
    addEventListener(event, () => outdated() && location.reload());
  }
  // Not confirm(), which takes a second Enter for a yes.
  const question = find(document, "dialog", HTMLDialogElement);
  onClick(document, ".start-over", () => question.showModal());
  onClick(question, ".cancel", () => question.close());
  onClick(question, ".erase", () => {
    forget();
    location.hash = "";
    location.reload();
  });
}
