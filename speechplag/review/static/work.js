// Shows how far an upload has got, then how far its scoring has, and moves on when that ends.

import { tell } from "./forms.js";

const upload = document.querySelector("#upload");
const job = document.querySelector("[data-job]");
const progress = document.querySelector("#progress");

function show(stage, done, total) {
  progress.hidden = false;
  progress.querySelector("span").textContent = stage;
  const bar = progress.querySelector("progress");
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

function fail(message) {
  progress.hidden = true;
  upload.querySelector("button").disabled = false;
  tell(upload, message);
}

upload?.addEventListener("submit", (event) => {
  event.preventDefault();
  const data = new FormData(upload);
  const size = [...data.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  if (size > Number(progress.dataset.limit)) return fail("These files are over the limit. Upload them in parts.");
  upload.querySelector("button").disabled = true;
  const request = new XMLHttpRequest();
  request.upload.onprogress = (sent) => show("Uploading", sent.loaded, sent.total);
  request.onerror = () => fail("The upload did not arrive. Check that the server is running, and try again.");
  request.onload = () => {
    if (request.status === 200) location.assign(request.responseURL);
    else fail(request.responseText);
  };
  request.open("POST", upload.action);
  request.send(data);
});

async function watch() {
  // The server may be restarting, and the job will then go on.
  const answer = await fetch(job.dataset.job).catch(() => null);
  if (answer?.redirected) return location.reload();
  for (const part of [progress, document.querySelector("#working")]) part.hidden = !answer?.ok;
  document.querySelector("#stopped").hidden = Boolean(answer?.ok);
  if (answer?.ok) {
    const state = await answer.json();
    if (state.then) return location.replace(state.then);
    const count = state.total ? `: ${state.done.toLocaleString("en")} of ${state.total.toLocaleString("en")}` : "";
    show(state.stage + count, state.done, state.total);
  }
  setTimeout(watch, 600);
}

if (job) watch();
