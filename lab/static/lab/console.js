// The experimenter's console: asks for the session's state every second, and sends orders.
import { drawChart } from "./console-chart.js";

const url = document.getElementById("console").dataset.url;
const byId = (id) => document.getElementById(id);
let state, forecast, forecastAfterStart, refusal;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function order(fields) {
  const body = new URLSearchParams([...new FormData(byId("token")), ...Object.entries(fields)]);
  try {
    refusal = (await (await fetch(url, { method: "POST", body })).json()).error;
  } catch {
    refusal = "The order may not have arrived. Check the state below, and try again.";
  }
  await refresh();
}

function confirmed(action) {
  if (action === "end") {
    return confirm("End the session now? Finished periods are paid; the open period counts for nobody.");
  }
  const warning = `Not ready yet: ${state.preparing}. They will get no seat, only the show-up fee. Start anyway?`;
  return action !== "start" || !state.preparing || confirm(warning);
}

function personRow(person) {
  const row = element("tr");
  row.classList.toggle("attention", person.needs_attention);
  const browser = person.connected ? "● connected" : "○ offline";
  const actions = element("td");
  const offer = (action, text) => {
    const button = element("button", text, "btn btn-sm btn-outline-secondary");
    button.onclick = () => order({ action, person: person.number });
    actions.append(button);
  };
  if (person.move_code) actions.append(element("strong", `Type ${person.move_code} at /move on the new computer `));
  if (person.penalised) offer("waive", "Waive penalty");
  if (person.stage === "play") {
    offer(...(person.handed_over ? ["hand_back", "Hand back"] : ["hand_over", "Hand to agent"]));
  }
  if (person.stage !== "unopened") offer("move", "Move");
  row.append(
    element("td", `P${person.number + 1} ${person.label}`),
    element("td", person.stage === "unopened" ? "" : browser),
    element("td", person.state),
    element("td", person.group ? `${person.group} ${person.role}` : ""),
    element("td", person.quiz_attempts || ""),
    element("td", person.pay, "text-end"),
    actions,
  );
  return row;
}

function drawPeople() {
  // Only rows that changed are replaced, so that a button does not vanish under the mouse.
  state.people.forEach((person, place) => {
    const old = byId("people").children[place];
    const drawn = JSON.stringify(person);
    if (old?.dataset.drawn === drawn) return;
    const row = personRow(person);
    row.dataset.drawn = drawn;
    old ? old.replaceWith(row) : byId("people").append(row);
  });
}

function groupLine(group) {
  const game = group.games > 1 ? `game ${group.game} of ${group.games}, ` : "";
  const place = `${game}period ${group.period}, ${group.seconds_left} s left`;
  return element("li", `Group ${group.number} (computers: ${group.agents}): ${group.phase === "over" ? "finished" : place}`);
}

function draw() {
  byId("status").textContent = state.status;
  byId("summary").textContent = state.started
    ? `Session ${state.number}`
    : `Session ${state.number}: ${state.ready} ready and ${state.preparing} preparing, for ${state.capacity} seats`;
  const shown = {
    start: !state.started,
    pause: state.running && !state.over,
    resume: !state.running,
    add_time: state.started && !state.over,
    end: !state.over,
  };
  for (const button of document.querySelectorAll("[data-action]")) button.hidden = !shown[button.dataset.action];
  byId("message").textContent = state.message ? `On every screen: ${state.message}` : "";
  byId("groups").replaceChildren(...state.groups.map(groupLine));
  drawPeople();
  if (!forecast) return;
  const charts = Object.entries(forecast.measures).map(([name, band]) => drawChart(name, band, state.observed[name] ?? []));
  byId("charts").replaceChildren(...charts);
  byId("legend").textContent =
    `Solid: this session's groups. Dashed and shaded: the mean and the middle 80% of ${forecast.groups} simulated groups (${forecast.models}).`;
}

async function refresh() {
  let problem = refusal;
  try {
    state = await (await fetch(`${url}/state`)).json();
    draw();
    if (state.agent_failure) {
      problem = "An agent could not move, so play is paused. Every choice is stored. Mend the model, " +
        `restart the server and press Resume; or press End early. The error: ${state.agent_failure}`;
    }
    if (state.failure) problem = `Play has stopped, and resumes by itself once this is mended: ${state.failure}`;
    if (forecastAfterStart !== state.started) { // the group's size may change at the start
      forecastAfterStart = state.started;
      forecast = await (await fetch(`${url}/forecast`)).json();
      draw();
    }
  } catch {
    problem = "The server does not answer, or you are logged out. What is shown may be out of date.";
  }
  byId("problem").hidden = !problem;
  byId("problem").textContent = problem ?? "";
}

document.querySelector(".nav-link.Console").classList.add("active");
for (const button of document.querySelectorAll("[data-action]")) {
  button.onclick = () => confirmed(button.dataset.action) && order({ ...button.dataset });
}
byId("announce").onsubmit = (event) => {
  event.preventDefault();
  order({ action: "message", value: event.target.elements.value.value });
  event.target.reset();
};
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, 1000));
}
