// Saves a strategy as the table that `reddog grade` reads.

import { decisions, hand } from "./key.js";

const MAX_NAME = 40;

/** @param {import("./key.js").Strategy} strategy @param {string} student */
export function download(strategy, student) {
  const name = textCell(student);
  const rows = decisions.map(
    ({ spread }) => `${name},${spread},${hand.raises[strategy[spread]]}\n`,
  );
  // The byte-order mark tells Excel that the file is UTF-8.
  const table = `\ufeffname,spread,raise\n${rows.join("")}`;
  const link = document.createElement("a");
  link.href = `data:text/csv,${encodeURIComponent(table)}`;
  link.download = `${fileName(student)}.csv`;
  link.click();
}

/** A CSV cell. An apostrophe stops a spreadsheet from running it as a formula. @param {string} text */
function textCell(text) {
  const escaped = text.trim().replace(/^'*[=+@-]/, "'$&");
  return `"${escaped.replaceAll('"', '""')}"`;
}

/** Letters and digits of any script, joined by hyphens; empty if there are none. @param {string} student */
export function fileName(student) {
  const words = student.normalize().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return [...words.join("-")].slice(0, MAX_NAME).join("");
}
