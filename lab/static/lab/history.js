// The periods that are over: kept here, since the server sends each only once.

import { plainTable } from "./blocks.js";
import { actionName, columnsName, OUTCOMES } from "./boards/labels.js";
import { el, figures } from "./dom.js";
import { number, page, percent, say } from "./page.js";

export const history = [];
export const rulesOf = new Map(); // by game
const byTurns = page.screen === "trust";
let seat;

export function remember(play) {
  history.splice(play.history_from, Infinity, ...play.history);
  if (play.rules) rulesOf.set(play.rules.game, play.rules);
  seat = play;
}

/** The periods in which this seat took part. */
export const ownResults = () => history.filter((result) => "points" in result);

function when({ game, period }) {
  if (seat.games === 1) return say("Period {period}", { period });
  const values = { game: game + 1, period };
  return byTurns
    ? say("Sequence {game}, period {period}", values)
    : say("Part {game}, period {period}", values);
}

const absent = (result) => ["takeover", "missed"].includes(result.source);
const columnLabels = (result) => page.columns?.[seat.role][result.game];

/** A result's [caption, figure] pairs, from own choice to points. */
function facts(result) {
  const { choice, shown, outcome, points } = result;
  const earned = [say("Points"), number(points)];
  if (byTurns) return [[say("Outcome"), OUTCOMES[outcome]], earned];
  const own = [say("Your choice"), absent(result) ? "–" : actionName(choice)];
  if (page.screen === "mean") return [own, earned];
  if (page.screen === "beauty_contest") {
    const figure = (name) => (shown ? number(shown[name]) : "–");
    return [own, [say("Average"), figure("mean")], [say("Target"), figure("target")], earned];
  }
  const column = shown ? (columnLabels(result)?.[shown.column] ?? number(shown.column)) : "–";
  return [own, [columnsName(), column], earned];
}

function remark(result) {
  if (result.source === "missed") return say("You made no choice, so you earned nothing.");
  if (result.source === "takeover") return say("A computer moved for you, so you earned nothing.");
  if (page.screen !== "mean") return null;
  if (!result.shown) return say("Nobody else made a choice, so no row paid anything.");
  const labels = columnLabels(result);
  const { shares } = result.shown;
  const chosen = shares.map((share, i) => share && `${labels[i]}:\u00a0${percent(share)}`);
  return say("The others chose {shares}.", { shares: chosen.filter(Boolean).join(" · ") });
}

export function resultCard(result) {
  const note = remark(result);
  return el(
    "section.card.result",
    el("h2", say("Your last result"), el("span", when(result))),
    figures(...facts(result)),
    note && el("p.hint", note),
  );
}

export function historyCard(results) {
  const head = [say("Period"), ...facts(results[0]).map(([caption]) => caption)];
  if (seat.games > 1) head[0] = byTurns ? say("Sequence · period") : say("Part · period");
  const rows = results.map((result) => [
    (seat.games > 1 ? `${result.game + 1} · ` : "") + result.period,
    ...facts(result).map(([, figure]) => figure),
  ]);
  const table = plainTable(head, rows.reverse());
  return el("section.card.history", el("h2", say("Your history")), table);
}
