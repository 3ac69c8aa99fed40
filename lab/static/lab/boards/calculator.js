// The "what if" calculator. The server does the sums, and logs each one.

import { el, setText } from "../dom.js";
import { page, readNumber, say } from "../page.js";

export function calculator(rules, { calculate, changed }) {
  let answer = null;
  const guesses = rules.columns.map((label) =>
    el("input.guess", {
      inputMode: "decimal",
      maxLength: 7,
      placeholder: "0",
      "aria-label": say("Your guess for {label}, in percent", { label }),
      onfocus: (event) => event.target.select(),
      oninput() {
        report();
        changed();
      },
      onkeydown(event) {
        if (event.key !== "Enter") return;
        event.preventDefault(); // Enter would confirm the choice
        submit();
      },
    }),
  );
  const shares = () => guesses.map(({ value }) => (value.trim() ? readNumber(value) : 0));
  const total = el("span.total", { role: "status" });
  const button = el("button.quiet", { type: "button", onclick: submit }, say("Calculate"));

  /** Show the total, and return whether the guess is complete. */
  function report(insist = false) {
    const readable = shares().every((share) => share >= 0);
    const sum = shares().reduce((a, b) => a + b);
    const complete = readable && Math.abs(sum - 100) < page.share_tolerance;
    const text = complete
      ? say("Total: {sum}%", { sum })
      : say("Total: {sum}% (must be 100%)", { sum });
    setText(total, readable ? text : say("Enter percentages from 0 to 100."));
    total.classList.toggle("problem", insist && !complete);
    return complete;
  }

  function submit() {
    if (report(true)) calculate(shares());
  }

  /** Each row's payoff, as long as the last answer belongs to the guess on screen. */
  function payoffs(calculation) {
    answer = calculation ?? answer;
    const current = shares();
    return answer?.shares.every((share, i) => share === current[i]) ? answer.payoffs : null;
  }

  report();
  return { guesses, controls: el("div.calculator", total, button), payoffs };
}
