// The comparison report: each replay is the ordinary view in a frame, and one timeline drives them all.

const [scrubber, speed, play, clock, holder, packed] = [
  "scrubber",
  "speed",
  "play",
  "clock",
  "replays",
  "packed",
].map((id) => /** @type {HTMLInputElement} */ (document.getElementById(id)));
const bytes = Uint8Array.from(atob(packed.textContent ?? ""), (letter) => letter.charCodeAt(0));
/** @type {{shell: string, recordings: string[]}} */
const { shell, recordings } = await new Response(
  new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
).json();
const frames = recordings.map((recording) => {
  const srcdoc = shell.replace("@recording@", recording).replace("<body>", "<body data-embedded>");
  return holder.appendChild(Object.assign(document.createElement("iframe"), { srcdoc, title: "Replay" }));
});

let [time, playing, drawnAt] = [0, false, 0];
/** @type {number[] | undefined} The source and destination last chosen in either replay. */
let ends;

scrubber.oninput = () => {
  [time, playing] = [scrubber.valueAsNumber, false];
};
play.onclick = () => {
  playing = !playing;
  if (playing && time >= Number(scrubber.max)) time = 0;
};
addEventListener("message", ({ source, data }) => {
  if (!frames.some((frame) => frame.contentWindow === source)) return;
  ends = data.ends ?? ends;
  if (data.seek !== undefined) [time, playing] = [data.seek, false];
});

/** @param {number} wall In ms. */
function draw(wall) {
  if (playing)
    time = Math.min(
      Number(scrubber.max),
      time + (Math.min(wall - drawnAt, 250) / 1000) * Number(speed.value),
    );
  playing &&= time < Number(scrubber.max);
  drawnAt = wall;
  scrubber.value = String(time);
  play.textContent = playing ? "Pause" : "Play";
  clock.textContent = `${time.toFixed(3)} of ${scrubber.max} s`;
  for (const frame of frames)
    frame.contentWindow?.postMessage({ time, speed: Number(speed.value), ends }, "*");
  requestAnimationFrame(draw);
}
requestAnimationFrame(draw);

export {};
