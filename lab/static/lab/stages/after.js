// The screens after play, and those of people who do not play.

import { numberLine } from "../boards/beauty.js";
import { el, form, heading, options, redrawer } from "../dom.js";
import { refusal } from "../frame.js";
import { historyCard, ownResults, resultCard, rulesOf } from "../history.js";
import { money, page, say, settings } from "../page.js";
import { footer } from "./before.js";

/** A sheet with the last result and the history beside it. */
function withResults(sheet) {
  const results = ownResults();
  const last = results.at(-1);
  if (!last) return sheet;
  const rules = rulesOf.get(last.game);
  const line = rules?.p && last.shown && el("div.card", numberLine(rules, last));
  return el("div.closing", el("aside", resultCard(last), line, historyCard(results)), sheet);
}

export function questionnaire(send) {
  const end = footer(say("Continue to your payment"));
  const fields = page.questionnaire.map(({ name, question, options: pairs }) =>
    pairs
      ? options(name, question, pairs)
      : el("label.free", question, el("textarea", { name, rows: 3, maxLength: page.max_text })),
  );
  const submit = () => {
    const given = [...new FormData(sheet)].filter(([, answer]) => answer.trim());
    send({ type: "questionnaire", answers: Object.fromEntries(given) });
  };
  const sheet = form(
    "form.sheet",
    submit,
    heading(say("All periods are over")),
    el("p.hint", say("A few last questions. You may skip any, and none affects your pay.")),
    fields,
    end.node,
  );
  return { node: withResults(sheet), update: (view) => end.complain(refusal(view)) };
}

/** A last screen, whose lower part follows the pay: the experimenter may still waive a penalty. */
function ending(title, text, drawPay) {
  const lower = el("div");
  const draw = redrawer(lower, (due) => due && [drawPay(due), onward(due)]);
  const node = el("div.sheet.calm", heading(title), el("p", text), lower);
  return { node, update: (view) => draw(view.pay) };
}

function onward({ completion_url: href, next_app: next }) {
  return el(
    "div.actions",
    href && el("a.button.primary", { href, rel: "noreferrer" }, say("Complete the study")),
    next && el("form", { method: "post" }, el("button.primary", say("Continue"))),
  );
}

const total = (due) =>
  el("p.due", el("span", say("Your payment")), el("strong", money(due.total, due.currency)));

function statement(due) {
  const line = (name, amount) => el("div", el("dt", name), el("dd", money(amount, due.currency)));
  const earned =
    settings.payment === "lottery"
      ? say("Lotteries won: {count}", { count: due.lotteries_won })
      : say("Your points: {points}", { points: due.points });
  return [
    total(due),
    el(
      "dl.statement",
      line(say("Show-up fee"), due.show_up_fee),
      line(earned, due.earnings),
      due.penalty > 0 && line(say("Missed choice"), -due.penalty),
      due.forgiven > 0 && line(say("Losses that you do not pay"), due.forgiven),
    ),
  ];
}

export function pay() {
  const screen = ending(say("Thank you"), say("The study is over."), statement);
  return { ...screen, node: withResults(screen.node) };
}

export const declined = () =>
  ending(
    say("Thank you for your time"),
    say("You have chosen not to take part. That is perfectly fine."),
    (due) => due.total > 0 && total(due),
  );

export const surplus = () =>
  ending(
    say("Thank you for coming"),
    say(
      "You cannot take part this time: the session is full, has started or has ended. You receive the show-up fee.",
    ),
    total,
  );

export const moved = () =>
  ending(
    say("Your seat has moved"),
    say("The study goes on at another computer. You can close this page."),
  );
