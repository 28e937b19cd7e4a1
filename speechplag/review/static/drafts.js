// Keeps a decision in this tab until the server has it, so that neither signing in nor a reload loses a note.

const form = document.querySelector("#decision");
const saved = document.querySelector("[data-saved-draft]");

function keepDraft() {
  const { verdict, reason, note } = form.elements;
  const draft = JSON.parse(sessionStorage.getItem(form.dataset.draft));
  if (draft?.note && !note.value) {
    [verdict.value, reason.value, note.value] = [draft.verdict, draft.reason, draft.note];
    tell("restored");
  }
  form.addEventListener("input", () => {
    const now = { verdict: verdict.value, reason: reason.value, note: note.value };
    sessionStorage.setItem(form.dataset.draft, JSON.stringify(now));
  });
}

// `maxlength` would cut a pasted note without a word.
function checkLength() {
  const { note } = form.elements;
  const over = [...note.value.trim()].length - Number(note.dataset.longest);
  const notice = form.querySelector('[data-notice="too-long"]');
  notice.querySelector("span").textContent = over.toLocaleString("en");
  notice.hidden = over <= 0;
  note.setCustomValidity(over > 0 ? notice.textContent : "");
}

function tell(state) {
  for (const name of ["restored", "signed-out", "unreachable"]) {
    form.querySelector(`[data-notice="${name}"]`).hidden = name !== state;
  }
}

async function saveIfSignedIn(event) {
  event.preventDefault();
  const answer = await fetch("/signed-in", { redirect: "manual" }).catch(() => null);
  if (!answer) return tell("unreachable");
  if (!answer.ok) return tell("signed-out");
  const session = await answer.json();
  if (session.account !== form.dataset.account) return tell("signed-out");
  // Signing in again in another tab gives forms a new token.
  form.elements.token.value = session.token;
  form.submit();
}

if (saved) sessionStorage.removeItem(saved.dataset.savedDraft);
if (form) {
  keepDraft();
  checkLength();
  form.addEventListener("input", checkLength);
  form.addEventListener("submit", saveIfSignedIn);
}
