// A payoff table: own choice down, what the others do across.

import { el, scroller, setText } from "../dom.js";
import { number, page, percent, say } from "../page.js";
import { actionName, columnsName } from "./labels.js";

const MAX_ROWS = 15;
const MAX_COLUMNS = 20;
const MAX_CELLS_WITH_BOTH = 10; // across, where a cell holds two numbers
const EXCERPT = 7;

const showsBoth = (rules) => rules.other_table && (page.screen !== "mean" || page.roles.length > 1);

/** Whether there are too many rows or columns to show at once. */
export const tooTall = (rules) => rules.actions.length > MAX_ROWS;
export const tooWide = (rules) =>
  rules.columns.length > (showsBoth(rules) ? MAX_CELLS_WITH_BOTH : MAX_COLUMNS);

/** The rows and columns to show: all of them, or an excerpt around a cell. */
export function around(rules, row, column) {
  const span = (count, centre, cut) => {
    const length = cut ? EXCERPT : count;
    const wanted = Math.floor(centre ?? count / 2) - Math.floor(length / 2);
    const first = Math.max(0, Math.min(count - length, wanted));
    return Array.from({ length }, (_, offset) => first + offset);
  };
  return {
    rows: span(rules.actions.length, row, tooTall(rules)),
    columns: span(rules.columns.length, column, tooWide(rules)),
  };
}

/** `radios` (one per action) make the rows choices; `guesses` are the calculator's inputs. */
export function grid(rules, { rows, columns }, { radios, guesses, calculates } = {}) {
  const heads = columns.map((column) => el("th", { scope: "col" }, rules.columns[column]));
  const shares = columns.map(() => el("td"));
  const actual = rows.map(() => el("td.sum.actual"));
  const guessed = rows.map(() => el("td.sum"));
  const cells = rows.map((row) => columns.map((column) => cell(rules, row, column)));
  const lines = rows.map((row, place) => {
    const name = el("label", radios?.[row], el("span", actionName(rules.actions[row])));
    const sums = [actual[place], calculates && guessed[place]];
    const line = el("tr", el("th", { scope: "row" }, name), cells[place], sums);
    if (radios) line.onclick = (event) => event.target.closest("label") || radios[row].click();
    return line;
  });
  const tall = (selector, text) => el(selector, { scope: "col", rowSpan: 2 }, text);
  const table = el(
    "table.grid",
    el(
      "thead",
      el(
        "tr",
        tall("th.corner", say("Your choice")),
        el("th.across", { colSpan: columns.length, scope: "colgroup" }, el("span", columnsName())),
        tall("th.sum.actual", say("Actual points")),
        calculates && tall("th.sum", say("Points if guess is right")),
      ),
      el("tr", heads),
      el("tr.shares.actual", el("th", { scope: "row" }, say("Chosen by")), shares),
    ),
    el("tbody", lines),
    guesses &&
      el(
        "tfoot",
        el(
          "tr",
          el("th", { scope: "row" }, say("Your guess, %")),
          columns.map((column) => el("td", guesses[column])),
        ),
      ),
  );
  for (const head of heads) head.style.width = `${(calculates ? 60 : 90) / columns.length}%`;
  table.style.setProperty("--rows", rows.length);
  table.classList.toggle("dense", rows.length > 9 || columns.length > 9);
  const excerpt = tooTall(rules) || tooWide(rules);
  const note = excerpt && el("p.hint", say("This is an excerpt of the full table."));

  /** `row` is the recorded choice; `column` and `cell` (a row) point out a result. */
  function mark({ row, column, cell: cellRow, shown, calculated }) {
    table.classList.toggle("with-actual", Boolean(shown?.shares));
    rows.forEach((own, place) => {
      lines[place].classList.toggle("chosen", own === row);
      setText(actual[place], shown?.payoffs ? number(shown.payoffs[own]) : "");
      setText(guessed[place], calculated ? number(calculated[own]) : "");
      cells[place].forEach((node, across) => {
        node.classList.toggle("applied", columns[across] === column);
        node.classList.toggle("hit", columns[across] === column && own === cellRow);
      });
    });
    columns.forEach((other, across) => {
      heads[across].classList.toggle("applied", other === column);
      setText(shares[across], shown?.shares ? percent(shown.shares[other]) : "");
    });
  }

  return { node: el("div.payoffs", scroller(table), note), mark };
}

function cell(rules, row, column) {
  const own = number(rules.table[row][column]);
  if (!showsBoth(rules)) return el("td", own);
  const theirs = number(rules.other_table[row][column]);
  return el("td", el("b", own), el("span.theirs", el("span.divider", " | "), theirs));
}

export function legend(rules) {
  return showsBoth(rules)
    ? say("Each cell shows your points in bold, then the other side's.")
    : say("The table shows your points.");
}
