import { API, call } from "../../api";
import { Chunks } from "../chunks";
import type { ReviewData } from "../data";
import { type Frames, openFrames } from "./frames";

const LOOK_EVERY_MS = 3000;
let proxiesMade: Promise<void> | undefined;

/** A camera's proxy or, for as long as a worker is still making that, one clip after another. */
export async function openCamera(
  video: string,
  { sequence, fps, frameCount, clipFrames }: ReviewData,
): Promise<Frames> {
  if (!clipFrames) return openFrames(video, fps);
  const clips = new Chunks(clipFrames, (clip) => openFrames(video.replace(".mp4", `/${clip}.mp4`), fps), 3);
  let whole: Frames | null = null;
  proxiesMade ??= untilProxiesAreMade(sequence);
  proxiesMade
    .then(async () => {
      whole = await openFrames(video, fps);
    })
    .catch(() => "the clips go on");
  let last: { frame: number; clip: Frames } | null = null;
  return async (frame) => {
    const clip = whole ?? (await clips.load(frame));
    if (last && last.clip !== clip) await last.clip(-1);
    const isGoingOn = last && frame > last.frame && frame < last.frame + clipFrames;
    last = { frame, clip };
    if (clip === whole) return whole(frame);
    if (isGoingOn && frame + clipFrames < frameCount)
      clips.load(frame + clipFrames).catch(() => "it is asked for again when it is needed");
    return clip(frame % clipFrames);
  };
}

async function untilProxiesAreMade(sequence: string): Promise<void> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    const state = await call<{ job: { status: string } }>("GET", `${API}sequences/${sequence}/`).catch(() => null);
    if (state?.job.status === "done") return;
  }
}
