"use strict";
const byId = (id) => document.getElementById(id);
const { follow, exhibits } = JSON.parse(byId("frames").textContent);
const [stage, play, scrub, speed, choice] = ["stage", "play", "scrub", "speed", "choice"].map(byId);
const groups = [...stage.querySelectorAll(".track")];
let tracks, now = 0, animation = null;

const polyline = (track, end) => "M" + track.x.slice(0, end).map((x, i) => `${x} ${track.y[i]}`).join(" ");

function drawTrack(track, group) {
  const after = track.t.findIndex((t) => t > now);
  const next = after < 0 ? track.t.length - 1 : after;
  const frame = after < 0 ? next : next - 1;
  const share = after < 0 ? 0 : (now - track.t[frame]) / (track.t[next] - track.t[frame]);
  const at = (values) => values[frame] + share * (values[next] - values[frame]);
  const [x, y] = [at(track.x), at(track.y)];
  group.querySelector(".trail").setAttribute("d", `${polyline(track, frame + 1)} ${x} ${y}`);
  group.querySelector(".robot").setAttribute("transform", `translate(${x} ${y}) rotate(${at(track.heading)})`);
  group.querySelectorAll(".beam").forEach((beam, sensor) => {
    const reach = at(track.beams[sensor]) / 100;
    beam.setAttribute("transform", `scale(${reach})`);
    beam.classList.toggle("seeing", reach < 0.97);
  });
  return [x, y];
}

function seek(time) {
  now = Math.min(time, Number(scrub.max));
  scrub.value = now;
  byId("clock").value = `${(now / 1000).toFixed(1)} s`;
  const [x, y] = tracks.map((track, index) => drawTrack(track, groups[index])).at(-1);
  if (follow) stage.setAttribute("viewBox", `${x - follow / 2} ${y - follow / 2} ${follow} ${follow}`);
}

function pause() {
  cancelAnimationFrame(animation);
  animation = null;
  play.textContent = "Play";
}

function start() {
  pause();
  if (now >= Number(scrub.max)) seek(0);
  play.textContent = "Pause";
  let before = null;
  animation = requestAnimationFrame(function advance(time) {
    seek(now + (time - (before ?? time)) * speed.value);
    before = time;
    if (now < Number(scrub.max)) animation = requestAnimationFrame(advance);
    else pause();
  });
}

function choose(index) {
  tracks = exhibits[index];
  choice.selectedIndex = index;
  document.querySelectorAll(".details").forEach((details, other) => (details.hidden = other !== index));
  groups.forEach((group, place) => {
    group.style.display = tracks[place] ? "" : "none";
    if (!tracks[place]) return;
    group.style.color = tracks[place].color;
    group.querySelector(".route").setAttribute("d", polyline(tracks[place]));
  });
  scrub.max = Math.max(...tracks.map((track) => track.t.at(-1)));
  seek(0);
}

play.addEventListener("click", () => (animation === null ? start() : pause()));
scrub.addEventListener("input", () => seek(Number(scrub.value)));
choice.addEventListener("change", () => choose(choice.selectedIndex));
for (const card of document.querySelectorAll("[data-exhibit]")) {
  card.addEventListener("click", () => {
    choose(Number(card.dataset.exhibit));
    if (!matchMedia("(prefers-reduced-motion)").matches) start();
  });
}
choose(0);
