// Opens the lessons, and shows the one that the address names.

import { openBankroll } from "./bankroll.js";
import { find } from "./dom.js";
import { presets, sizing, visit } from "./key.js";
import { openReplay } from "./replay.js";
import { guardButtons, guardSliders, guardWork } from "./safeguards.js";
import { openSizing } from "./sizing.js";
import { openStrategy } from "./strategy.js";
import { openTable } from "./table.js";

function route() {
  const links = [...find(document, "nav").querySelectorAll("a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    find(document, link.hash).hidden = link !== current;
  }
  const dealer = document.querySelector(
    `${current.hash} .deal:enabled, ${current.hash} .raises:enabled > *`,
  );
  if (dealer instanceof HTMLElement) dealer.focus({ preventScroll: true });
  scrollTo(0, 0);
}

guardButtons();
guardSliders();
guardWork();
const mine = [...presets.never];
openStrategy(find(document, "#strategy"), mine);
// After the builder, which fills `mine` with the strategy that was kept.
openTable(find(document, "#table"), mine);
if (visit) openBankroll(find(document, "#bankroll"), visit);
openSizing(find(document, "#sizing"), sizing);
openReplay(find(document, "#replay"));
// Loading ends by moving the focus to the address's fragment, so it needs routing again.
for (const event of ["hashchange", "load"]) addEventListener(event, route);
route();
