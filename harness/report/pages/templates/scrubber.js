"use strict";
const byId = (id) => document.getElementById(id);
const steps = [...document.querySelectorAll("#steps > li")];
const videos = [...document.querySelectorAll("video")];
let current = 0, timer = null;

// One camera's video may have been cut short, so the steps follow the longer.
const longest = () => videos.reduce((best, each) => (each.duration > (best.duration || 0) ? each : best));
const secondsOf = (step) => Math.min(Number(step.dataset.seconds), longest().duration || Infinity);

function show(number) {
  current = Math.max(0, Math.min(steps.length - 1, number));
  const step = steps[current], title = step.querySelector("button").textContent;
  for (const other of steps) other.ariaCurrent = other === step ? "step" : null;
  for (const camera of ["fixed", "wrist"]) {
    const name = step.dataset[camera], picture = byId(camera);
    if (name) picture.src = name; else picture.removeAttribute("src");
    picture.alt = name ? `${title}, ${camera} camera` : `No ${camera} frame`;
  }
  byId("position").value = current;
  byId("position").ariaValueText = title;
  byId("caption").textContent = title + ("stale" in step.dataset ? ". No frames were taken, so these are the last before it." : "");
  const list = byId("steps"), below = step.offsetTop + step.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(step.offsetTop, Math.max(list.scrollTop, below));
  for (const mark of document.querySelectorAll(".cursor")) mark.setAttribute("transform", `translate(${current * mark.dataset.pitch})`);
}

function choose(number) {
  if (timer) playStills(false);
  show(number);
  for (const video of videos) video.currentTime = secondsOf(steps[current]);
}

function playStills(on) {
  clearInterval(timer);
  timer = on ? setInterval(() => (current < steps.length - 1 ? show(current + 1) : playStills(false)), 700) : null;
  byId("play").textContent = on ? "Pause" : "Play";
}

function playOrPause() {
  // A video that this browser cannot play has no duration.
  const video = videos.length && longest();
  if (video.duration) return video.paused ? video.play().catch(() => {}) : video.pause();
  if (!timer && current === steps.length - 1) show(0);
  playStills(!timer);
}

// Several steps may share a moment, such as a blocked move and the video's end. The chosen one stays.
function follow(video) {
  const number = Math.max(0, steps.findLastIndex((step) => secondsOf(step) <= video.currentTime + 0.005));
  if (secondsOf(steps[number]) !== secondsOf(steps[current])) show(number);
}

for (const video of videos) {
  const other = videos.find((each) => each !== video);
  video.onplay = () => {
    byId("play").textContent = "Pause";
    if (other && video.currentTime < other.duration) other.play().catch(() => {});
  };
  video.onpause = () => {
    if (!video.ended) other?.pause();
    if (videos.every((each) => each.paused)) byId("play").textContent = "Play";
  };
  video.onratechange = () => other && (other.playbackRate = video.playbackRate);
  video.onseeked = () => {
    const bothAtTheEnd = Math.min(video.currentTime, other?.currentTime) >= Math.min(video.duration, other?.duration);
    const apart = Math.abs(other?.currentTime - video.currentTime);
    if (!bothAtTheEnd && apart > (video.paused ? 0.02 : 0.3)) other.currentTime = video.currentTime;
  };
  video.ontimeupdate = () => video === longest() && follow(video);
}

if (steps.length) {
  byId("position").oninput = (event) => choose(Number(event.target.value));
  byId("back").onclick = () => choose(current - 1);
  byId("forward").onclick = () => choose(current + 1);
  byId("play").onclick = playOrPause;
  steps.forEach((step, number) => (step.onclick = () => choose(number)));
  document.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.metaKey && !event.target.closest("input, video, .wide")) choose(current + by);
  };
  choose(Number(byId("position").value));
}
