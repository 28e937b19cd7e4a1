// Plays the word, passage or sentence that is clicked, and follows the voice in the transcript.

// The recognizer can place a word's start a quarter of a second late.
const LEAD_IN = 0.3;
const TAIL = 0.2;
const players = [...document.querySelectorAll(".player")];

// A saved file may have no storage, and then the speed lasts only as long as the page.
function rememberedSpeed(chosen) {
  try {
    if (chosen) localStorage.setItem("speed", chosen);
    return localStorage.getItem("speed") ?? "1";
  } catch {
    return chosen ?? "1";
  }
}

function setSpeed(speed) {
  for (const player of players) {
    const audio = player.querySelector("audio");
    player.querySelector(".speed").value = speed;
    audio.playbackRate = audio.defaultPlaybackRate = Number(speed);
  }
}

function connect(player) {
  const audio = player.querySelector("audio");
  const waveform = player.querySelector(".waveform");
  const buttons = [...player.querySelectorAll("button[data-start]")];
  const transcript = player.closest(".heard")?.querySelector(".audible");
  const duration = Number(audio.dataset.duration);
  // Each is [offset in the transcript, seconds].
  const times = JSON.parse(audio.dataset.times);
  const timeAt = (offset) => (times.findLast(([at]) => at <= offset) ?? [0, 0])[1];
  const words = [...(transcript?.querySelectorAll("[data-at]") ?? [])];
  const starts = new Map(words.map((word) => [word, timeAt(Number(word.dataset.at))]));
  // Where channels were heard apart, the transcript is not in the order of time.
  words.sort((a, b) => starts.get(a) - starts.get(b));
  let stopAt = Infinity;
  let spoken;

  function play(start, end = Infinity) {
    stopAt = end;
    audio.currentTime = Math.max(0, start);
    // A play that a later click interrupts is no fault, and one that fails fires "error".
    audio.play().catch(() => {});
  }

  function playPassage(button) {
    play(Number(button.dataset.start) - LEAD_IN, Number(button.dataset.end) + TAIL);
  }

  function follow() {
    const now = audio.currentTime;
    waveform.querySelector(".playhead").setAttribute("x", `${(100 * now) / duration}%`);
    spoken?.classList.remove("spoken");
    spoken = words.findLast((word) => starts.get(word) <= now);
    spoken?.classList.add("spoken");
    if (now >= stopAt) {
      stopAt = Infinity;
      audio.pause();
    }
  }

  function followEachFrame() {
    follow();
    if (!audio.paused) requestAnimationFrame(followEachFrame);
  }

  async function explainFailure() {
    const answer = await fetch(audio.src).catch(() => null);
    const notice = player.querySelector(".no-sound");
    if (answer?.status === 410) notice.textContent = await answer.text();
    notice.hidden = false;
  }

  audio.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.querySelector("audio").pause();
    followEachFrame();
  });
  audio.addEventListener("timeupdate", follow);
  audio.addEventListener("error", explainFailure);
  if (audio.error) explainFailure();
  player.querySelector(".speed").addEventListener("change", ({ target }) => setSpeed(rememberedSpeed(target.value)));
  waveform.addEventListener("click", (event) => {
    const box = waveform.getBoundingClientRect();
    play((duration * (event.clientX - box.left)) / box.width);
  });
  for (const button of buttons) button.addEventListener("click", () => playPassage(button));
  transcript?.addEventListener("click", (event) => {
    if (!getSelection().isCollapsed) return;
    const word = event.target.closest("[data-at]");
    const passage = event.target.closest("[data-passage]")?.dataset.passage;
    const button = buttons.find((each) => each.dataset.plays === passage);
    if (word) play(starts.get(word) - LEAD_IN);
    else if (button) playPassage(button);
  });
}

players.forEach(connect);
setSpeed(rememberedSpeed());
