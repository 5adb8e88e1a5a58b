"use strict";
const byId = (id) => document.getElementById(id);
const steps = [...document.querySelectorAll("#steps > li")];
const videos = [...document.querySelectorAll("video")];
let current = 0, timer = null;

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
  byId("caption").textContent = title + ("stale" in step.dataset ? ": no frames were taken, so these are the last before it." : "");
  const list = byId("steps"), below = step.offsetTop + step.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(step.offsetTop, Math.max(list.scrollTop, below));
  for (const mark of document.querySelectorAll(".cursor")) mark.setAttribute("transform", `translate(${current * mark.dataset.pitch})`);
}

function play(on) {
  clearInterval(timer);
  timer = on ? setInterval(() => (current < steps.length - 1 ? show(current + 1) : play(false)), 700) : null;
  byId("play").textContent = on ? "Pause" : "Play";
}

function choose(number) {
  play(false);
  show(number);
  if (steps[current].dataset.seconds) for (const video of videos) video.currentTime = steps[current].dataset.seconds;
}

if (steps.length) {
  byId("position").oninput = (event) => choose(Number(event.target.value));
  byId("back").onclick = () => choose(current - 1);
  byId("forward").onclick = () => choose(current + 1);
  byId("play").onclick = () => { if (!timer && current === steps.length - 1) show(0); play(!timer); };
  steps.forEach((step, number) => (step.onclick = () => choose(number)));
  document.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.altKey && !event.metaKey && !event.target.closest("input, video, .wide")) choose(current + by);
  };
  show(0);
}

// The two videos play as one, and the steps follow them.
for (const video of videos) {
  const other = videos.find((each) => each !== video);
  video.onplay = () => other?.play().catch(() => {});
  video.onpause = () => video.ended || other?.pause();
  video.onratechange = () => other && (other.playbackRate = video.playbackRate);
  video.onseeked = () => {
    const atEnd = video.currentTime >= Math.min(video.duration, other?.duration);
    if (other && !atEnd && Math.abs(other.currentTime - video.currentTime) > 0.3) other.currentTime = video.currentTime;
  };
  video.ontimeupdate = () => {
    const number = steps.findLastIndex((step) => step.dataset.seconds <= video.currentTime);
    if (!video.paused && number >= 0 && number !== current) show(number);
  };
}
