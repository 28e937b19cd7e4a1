// Keeps what was typed from being lost: a form is sent only while its session lasts, and a decision stays in
// this tab until the server has it.

const session = document.querySelector("[data-session]").dataset.session;
const decision = document.querySelector("#decision");
let asking = false;
let cleared = null;

// A form has one notice at a time. Without a message, it has none.
export function tell(form, message, kind = "error") {
  form.querySelector("[data-notice]")?.remove();
  if (!message) return;
  const notice = Object.assign(document.createElement("p"), { className: `note ${kind}`, textContent: message });
  notice.dataset.notice = "";
  notice.setAttribute("role", "alert");
  form.prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
  return notice;
}

function askToSignIn(form) {
  // Only a decision outlives its page, so other forms wait here while another tab signs in.
  const outlives = form === decision;
  const then = new URLSearchParams({ then: location.pathname.replace(/\/decisions$/, "") + location.search });
  const link = Object.assign(document.createElement("a"), {
    href: outlives ? `/sign-in?${then}` : "/sign-in",
    target: outlives ? "" : "_blank",
    textContent: "Sign in again",
  });
  const advice = outlives ? ". Your note is kept in this tab." : " in another tab, and then send this once more.";
  tell(form, "You are signed out, so nothing was saved. ").append(link, advice);
}

async function sendIfSignedIn(event) {
  const { target: form, submitter } = event;
  if (!form.querySelector("textarea, [type=file]") || form === cleared) return;
  event.preventDefault();
  event.stopPropagation();
  // A double click must not send it twice.
  if (asking) return;
  asking = true;
  const answer = await fetch("/signed-in", { redirect: "manual" }).catch(() => null);
  const now = answer?.ok && (await answer.json().catch(() => null));
  asking = false;
  if (answer?.type === "opaqueredirect") return askToSignIn(form);
  if (!now) return tell(form, "The server does not answer, so nothing was saved. What you typed is still here.");
  if (now.session !== session) {
    return tell(form, "Another class or account is open in this browser now, so nothing was saved. Change back in another tab, and then send this once more.");
  }
  // Signing in again gives forms a new token.
  form.elements.token.value = now.token;
  tell(form, "");
  cleared = form;
  form.requestSubmit(submitter);
  cleared = null;
}

function keepDraft() {
  const { verdict, reason, note } = decision.elements;
  const draft = JSON.parse(sessionStorage.getItem(decision.dataset.draft));
  if (draft?.note && !note.value) {
    [verdict.value, reason.value, note.value] = [draft.verdict, draft.reason, draft.note];
    tell(decision, "Your note was kept. It is not saved yet.", "");
  }
  decision.addEventListener("input", () => {
    const now = { verdict: verdict.value, reason: reason.value, note: note.value };
    sessionStorage.setItem(decision.dataset.draft, JSON.stringify(now));
  });
}

// `maxlength` would cut a pasted note without a word.
function checkLength() {
  const { note } = decision.elements;
  const longest = Number(note.dataset.longest);
  const over = [...note.value.trim()].length - longest;
  const [allowed, excess] = [longest, over].map((count) => count.toLocaleString("en"));
  const message = over > 0 ? `A note can have ${allowed} characters, and this one has ${excess} too many.` : "";
  if (message !== note.validationMessage) tell(decision, message);
  note.setCustomValidity(message);
}

for (const saved of document.querySelectorAll("[data-saved-draft]")) sessionStorage.removeItem(saved.dataset.savedDraft);
document.addEventListener("submit", sendIfSignedIn, true);
if (decision) {
  keepDraft();
  checkLength();
  decision.addEventListener("input", checkLength);
}
