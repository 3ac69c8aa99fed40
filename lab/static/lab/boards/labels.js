// The words for actions, columns and outcomes. The data's own codes never reach the screen.

import { page, say, typed } from "../page.js";

const WORDS = {
  entry: { out: say("Stay out"), enter: say("Enter") },
  pot: { small: say("Small pot"), large: say("Large pot") },
  trust: {
    loan: say("Lend"),
    no_loan: say("Do not lend"),
    repay: say("Repay"),
    default: say("Do not repay"),
  },
};

export const OUTCOMES = {
  no_loan: say("No loan"),
  repay: say("Repaid"),
  default: say("Not repaid"),
};

export function actionName(label) {
  if (page.screen === "beauty_contest") return typed(Number(label));
  return WORDS[page.screen]?.[label] ?? label;
}

export function roleName(role) {
  const names = { row: "1", column: "2", lender: say("Lender"), borrower: say("Borrower") };
  return names[role];
}

/** What a payoff table's columns stand for. */
export function columnsName() {
  switch (page.screen) {
    case "order_statistic":
      return page.examples[""].statistic === "median" ? say("Median") : say("Lowest choice");
    case "entry":
      return say("Others who enter");
    case "pot":
      return say("Others at the large pot");
    case "mean":
      return say("The others' choices");
    default:
      return say("The other's choice");
  }
}
