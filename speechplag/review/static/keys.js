// Deciding by keyboard. A key chooses and Enter saves, so that one slip records nothing.

const form = document.querySelector("#decision");
const enabled = document.querySelector("#keys");
const audio = document.querySelector("audio");
const playButtons = [...document.querySelectorAll("button[data-start]")];
const ARROW_SCROLL = { arrowdown: 40, arrowup: -40, arrowleft: 0, arrowright: 0 };
let played = 0;

function choose(verdict) {
  form.querySelector(`input[value="${verdict}"]`).click();
}

const actions = {
  1: () => choose("plagiarized"),
  2: () => choose("not_plagiarized"),
  3: () => choose("unsure"),
  r: () => form.elements.reason.focus(),
  n: () => form.elements.note.focus(),
  s: () => document.querySelector("#skip")?.click(),
  p: () => playButtons[played++ % playButtons.length]?.click(),
  " ": () => (audio?.paused ? audio.play().catch(() => {}) : audio?.pause()),
  enter: () => form.requestSubmit(),
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  const focused = event.target;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return null;
  // On a radio button, an arrow would move the choice.
  if (focused.name === "verdict" && key in ARROW_SCROLL) return () => scrollBy(0, ARROW_SCROLL[key]);
  if (event.repeat) return null;
  if (focused === form.elements.note || focused === form.elements.reason) {
    if (key === "escape") return () => focused.blur();
    return key === "enter" && !event.shiftKey ? actions.enter : null;
  }
  // Enter and Space keep their usual meaning on a control that was reached by Tab.
  if ((key === "enter" || key === " ") && focused.closest("a, button, audio, select, summary, [type=checkbox]")) {
    return null;
  }
  return actions[key];
}

// A control that was clicked would keep the focus, and take the next Enter, Space or arrow for itself.
function returnFocusAfterClicks() {
  let byKeyboard = false;
  const release = (control) => setTimeout(() => control.blur());
  document.addEventListener("keydown", (event) => (byKeyboard = event.key === "Tab"), true);
  document.addEventListener("keyup", () => (byKeyboard = false), true);
  document.addEventListener("focusin", ({ target }) => {
    if (!byKeyboard && enabled.checked && target.matches("audio")) release(target);
  });
  document.addEventListener("click", ({ target, detail }) => {
    const control = target.closest("button, summary, input") ?? target.closest("label")?.control;
    if (detail && control?.matches(":not(select)")) release(control);
  });
  for (const menu of document.querySelectorAll("select")) {
    let pointed = false;
    menu.addEventListener("pointerdown", () => (pointed = true));
    menu.addEventListener("blur", () => (pointed = false));
    menu.addEventListener("change", () => pointed && menu.blur());
  }
}

enabled.checked = localStorage.getItem("keys") !== "off";
enabled.addEventListener("change", () => localStorage.setItem("keys", enabled.checked ? "on" : "off"));
document.addEventListener("keydown", (event) => {
  const action = enabled.checked && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
returnFocusAfterClicks();
