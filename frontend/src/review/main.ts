import { find, showProblem } from "../dom";
import { CameraView } from "./camera-view";
import { download, Poses, type ReviewData } from "./data";
import { ErrorPlot } from "./error-plot";
import { openFrames } from "./frames";
import { Player } from "./player";
import { Scene } from "./scene";
import "./review.css";

const fail = (error: unknown) => showProblem(find("#problem"), error);

async function start(): Promise<void> {
  const data: ReviewData = JSON.parse(find("#review-data").textContent);
  const [values, actions, evaluation, views] = await Promise.all([
    download(data.poses).then((response) => response.arrayBuffer()),
    download(data.actions).then((response) => response.json()),
    data.evaluation && download(data.evaluation).then((response) => response.json()),
    Promise.all(data.cameras.map(async (c) => new CameraView(data, c, await openFrames(c.video, data.fps)))),
  ]);
  const poses = new Poses(new Float32Array(values), data.joints.length);
  const portrait = data.cameras.every(({ size: [width, height] }) => height > width);
  const columns = Math.min(views.length, Math.ceil(Math.sqrt(views.length) * (portrait ? 2 : 1)));
  find("#views").style.setProperty("--columns", String(columns || 1));
  find("#views").append(...views.map((view) => view.element));
  const scene = openScene(data, poses);
  const plot =
    evaluation &&
    new ErrorPlot(find("#errors"), evaluation.by_frame_mm, data.firstFrame, (frame) => player.seek(frame));
  const scrub = find<HTMLInputElement>("#scrub");
  const showReference = document.querySelector<HTMLInputElement>("#show-reference");

  function show(frame: number): void {
    const [found, reference] = [poses.found(frame), poses.reference(frame)];
    for (const view of views) view.draw(found, showReference?.checked ? reference : null);
    scene?.draw(found, reference);
    plot?.mark(frame);
    const number = data.firstFrame + frame;
    const note = found ? plot?.errors[frame]?.toFixed(0).concat(" mm") : "nobody in view";
    find("#counter").textContent = [`Frame ${number}`, `${(number / data.fps).toFixed(2)} s`, actions[frame], note]
      .filter(Boolean)
      .join(" · ");
    find("#play").textContent = player.playing ? "Pause" : "Play";
    if (!scrub.matches(":active")) scrub.valueAsNumber = frame;
  }

  const fetchFrame = (frame: number) => Promise.all(views.map((view) => view.frames.seek(data.firstFrame + frame)));
  const player = new Player(poses.frameCount, data.fps, fetchFrame, show, fail);
  scrub.max = String(poses.frameCount - 1);
  scrub.addEventListener("input", () => player.seek(scrub.valueAsNumber));
  showReference?.addEventListener("change", () => player.seek(player.frame));
  bindControls(player);
  player.seek(0);
}

function openScene(data: ReviewData, poses: Poses): Scene | null {
  try {
    return new Scene(find("#scene"), data, poses);
  } catch {
    fail("The 3D view needs WebGL, which this browser has turned off.");
    return null;
  }
}

function bindControls(player: Player): void {
  const actions: [button: string, key: string, act: () => void][] = [
    ["#play", " ", () => player.toggle()],
    ["#back", "ArrowLeft", () => player.step(-1)],
    ["#forward", "ArrowRight", () => player.step(1)],
  ];
  for (const [button, key, act] of actions) {
    find(button).addEventListener("click", act);
    document.addEventListener("keydown", (event) => {
      const pressesControl = key === " " && (event.target as Element).matches("button, [type=checkbox]");
      if (event.key !== key || event.altKey || event.metaKey || pressesControl) return;
      event.preventDefault();
      act();
    });
  }
}

start().catch(fail);
