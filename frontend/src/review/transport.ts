import { find, showProblem } from "../dom";
import { CameraView } from "./camera-view";
import { download, Poses, type ReviewData } from "./data";
import { openFrames } from "./frames";
import { Player } from "./player";

export const fail = (error: unknown) => showProblem(find("#problem"), error);

export interface Run {
  data: ReviewData;
  poses: Poses;
  actions: string[];
  views: CameraView[];
}

/** What every review page loads. The videos go into the page. */
export async function openRun(data: ReviewData): Promise<Run> {
  const [values, actions, views] = await Promise.all([
    download(data.poses).then((response) => response.arrayBuffer()),
    download(data.actions).then((response) => response.json()),
    Promise.all(data.cameras.map(async (c) => new CameraView(data, c, await openFrames(c.video, data.fps)))),
  ]);
  const portrait = data.cameras.every(({ size: [width, height] }) => height > width);
  const columns = Math.min(views.length, Math.ceil(Math.sqrt(views.length) * (portrait ? 2 : 1)));
  find("#views").style.setProperty("--columns", String(columns || 1));
  find("#views").append(...views.map((view) => view.element));
  return { data, poses: new Poses(new Float32Array(values), data.joints.length), actions, views };
}

/** Wire the playback controls. `show` draws a frame, and returns what to add to the counter. */
export function startPlayer(
  { data, poses, actions, views }: Run,
  show: (frame: number) => (string | undefined)[],
  prepare?: (frame: number) => Promise<unknown>,
): Player {
  const scrub = find<HTMLInputElement>("#scrub");

  function showWithCounter(frame: number): void {
    const notes = show(frame);
    const number = data.firstFrame + frame;
    const state = poses.found(frame) ? [actions[frame], ...notes] : ["nobody in view"];
    find("#counter").textContent = [`Frame ${number}`, `${(number / data.fps).toFixed(2)} s`, ...state]
      .filter(Boolean)
      .join(" · ");
    find("#play").textContent = player.playing ? "Pause" : "Play";
    if (!scrub.matches(":active")) scrub.valueAsNumber = frame;
  }

  const fetchFrame = (frame: number) =>
    Promise.all([prepare?.(frame), ...views.map((view) => view.frames.seek(data.firstFrame + frame))]);
  const player = new Player(poses.frameCount, data.fps, fetchFrame, showWithCounter, fail);
  scrub.max = String(poses.frameCount - 1);
  scrub.addEventListener("input", () => player.seek(scrub.valueAsNumber));
  bindControls(player);
  player.seek(0);
  return player;
}

export function withWebGl<T>(open: () => T): T | null {
  try {
    return open();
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
      if (
        event.key !== key ||
        event.altKey ||
        event.metaKey ||
        pressesControl ||
        document.querySelector("dialog[open]")
      )
        return;
      event.preventDefault();
      act();
    });
  }
}
