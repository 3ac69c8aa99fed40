// Shows the screen of the stage that the server names.
//
// A screen is {node, update(view)}. It is built once and then updated in place, so that typed
// input and the focus survive every message.

import { setClock } from "./clock.js";
import { connect } from "./connection.js";
import { buildFrame } from "./frame.js";
import { remember } from "./history.js";
import { page } from "./page.js";
import { declined, moved, pay, questionnaire, surplus } from "./stages/after.js";
import { consent, instructions, lobby, quiz } from "./stages/before.js";
import { play, practice } from "./stages/play.js";

const SCREENS = {
  consent,
  instructions,
  quiz,
  practice,
  lobby,
  play,
  questionnaire,
  pay,
  declined,
  surplus,
  moved,
};

const frame = buildFrame();
let view = {};
let screen;

const send = connect(page.socket, {
  onLost() {
    frame.show(view, view.stage === "moved");
    screen?.update?.({ ...view, offline: true });
  },
  onView(next) {
    const before = view.stage;
    view = next;
    if (!before) send({ type: "back" });
    if (view.play) remember(view.play);
    frame.show(view, true);
    if (view.stage !== before) enter(view.stage);
    screen.update?.(view);
  },
});

function enter(stage) {
  setClock(null);
  frame.closeInstructions();
  screen = SCREENS[stage](send, view);
  frame.main.dataset.stage = stage;
  frame.main.replaceChildren(screen.node);
  screen.node.querySelector("h1")?.focus();
  window.scrollTo(0, 0);
}

// The next screen or period can open within milliseconds. The second half of a double click, or
// a key that is still held, must not answer it.
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("form, button") && swallow(event),
  true,
);
document.addEventListener(
  "keydown",
  (event) => {
    const answers = event.target.matches("button, [type=radio]") || event.key === "Enter";
    if (event.repeat && answers && event.key !== "Tab") swallow(event);
  },
  true,
);
