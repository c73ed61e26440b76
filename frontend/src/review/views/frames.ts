import { CustomSource, Input, MP4, type VideoSample, VideoSampleSink } from "mediabunny";
import { download } from "../data";

/**
 * A proxy video, addressed by frame. One call must finish before the next. Past its ends there is no picture, and
 * asking for frame -1 lets go of its decoder. Whoever is given a picture closes it.
 */
export type Frames = (frame: number) => Promise<VideoFrame | null>;

// Proxies have a key frame this often, so a longer step forward is quicker as a seek.
const KEY_FRAME_INTERVAL = 15;
const [WAIT_MS, MOST_WAITS] = [10, 100];

// The middle of the frame: its very start often rounds into the frame before.
const timeOf = (frame: number, fps: number) => (frame + 0.5) / fps;

/** WebCodecs' decoder needs HTTPS or localhost; elsewhere a video element stands in. */
export async function openFrames(url: string, fps: number): Promise<Frames> {
  if ("VideoDecoder" in window) {
    const track = await new Input({ source: inSmallRanges(url), formats: [MP4] }).getPrimaryVideoTrack();
    if (track && (await track.canDecode())) return decodedFrames(new VideoSampleSink(track), fps);
  }
  return elementFrames(url, fps);
}

/** A seek may end while the element still holds its last picture, which its timestamp gives away. */
async function elementFrames(url: string, fps: number): Promise<Frames> {
  const video = Object.assign(document.createElement("video"), { src: url, muted: true, preload: "auto" });
  await nextEvent(video, "loadeddata");
  let last = 0;
  return async (frame) => {
    if (frame < 0 || timeOf(frame, fps) > video.duration) return null;
    video.currentTime = timeOf(frame, fps);
    await nextEvent(video, "seeked");
    const stale = frame === last ? null : last;
    last = frame;
    // Not every browser stamps the picture with its own time, so the wait has an end.
    for (let waits = 0; ; waits++) {
      const picture = new VideoFrame(video);
      if (Math.round(picture.timestamp * 1e-6 * fps) !== stale || waits === MOST_WAITS) return picture;
      picture.close();
      await new Promise((resolve) => setTimeout(resolve, WAIT_MS));
    }
  };
}

/** The library's own UrlSource reads half a megabyte for each seek, where a few frames are a tenth of that. */
function inSmallRanges(url: string): CustomSource {
  const range = (first: number, last: number) => download(url, { Range: `bytes=${first}-${last}` });
  return new CustomSource({
    prefetchProfile: "fileSystem",
    getSize: async () => Number((await range(0, 0)).headers.get("Content-Range")?.split("/")[1]),
    async read(start, end) {
      const bytes = new Uint8Array(end - start);
      // The server may send less than was asked for.
      for (let filled = 0; filled < bytes.length; ) {
        const part = new Uint8Array(await (await range(start + filled, end - 1)).arrayBuffer());
        bytes.set(part, filled);
        filled += part.length;
      }
      return bytes;
    },
  });
}

function decodedFrames(sink: VideoSampleSink, fps: number): Frames {
  let samples: AsyncGenerator<VideoSample, void> | null = null;
  let sample: VideoSample | null = null;
  let reached = Number.NEGATIVE_INFINITY;
  return async (frame) => {
    if (frame < reached || frame > reached + KEY_FRAME_INTERVAL) {
      // A jump decodes no further than it must. Only going on from it reads ahead.
      await samples?.return();
      sample?.close();
      [samples, sample, reached] = [null, await sink.getSample(timeOf(frame, fps)), frame];
      if (sample && Math.round(sample.timestamp * fps) === frame) return sample.toVideoFrame();
      reached = Number.NEGATIVE_INFINITY;
      return null;
    }
    while (reached < frame) {
      samples ??= sink.samples(timeOf(frame, fps));
      const { value } = await samples.next();
      if (!value) {
        samples = null;
        return null;
      }
      sample?.close();
      [sample, reached] = [value, Math.round(value.timestamp * fps)];
    }
    return sample?.toVideoFrame() ?? null;
  };
}

function nextEvent(video: HTMLVideoElement, name: "loadeddata" | "seeked"): Promise<unknown> {
  return new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, { once: true });
    video.onerror = () => reject(new Error("The video cannot be played."));
  });
}
