import { Input, MP4, UrlSource, type VideoSample, VideoSampleSink } from "mediabunny";

/** Whoever is given one closes it. */
export type Picture = VideoFrame | ImageBitmap;

/** A proxy video, addressed by frame. One call must finish before the next. Past its end there is no picture. */
export type Frames = (frame: number) => Promise<Picture | null>;

// Proxies have a key frame this often, so a longer step forward is quicker as a seek.
const KEY_FRAME_INTERVAL = 15;

// The middle of the frame: its very start often rounds into the frame before.
const timeOf = (frame: number, fps: number) => (frame + 0.5) / fps;

/** WebCodecs needs HTTPS or localhost; elsewhere a video element stands in. */
export async function openFrames(url: string, fps: number): Promise<Frames> {
  if ("VideoDecoder" in window) {
    const source = new UrlSource(url, { maxCacheSize: 16 * 2 ** 20 });
    const track = await new Input({ source, formats: [MP4] }).getPrimaryVideoTrack();
    if (track && (await track.canDecode())) return decodedFrames(new VideoSampleSink(track), fps);
  }
  const video = Object.assign(document.createElement("video"), { src: url, muted: true, preload: "auto" });
  await nextEvent(video, "loadeddata");
  return async (frame) => {
    if (timeOf(frame, fps) > video.duration) return null;
    video.currentTime = timeOf(frame, fps);
    await nextEvent(video, "seeked");
    return createImageBitmap(video);
  };
}

function decodedFrames(sink: VideoSampleSink, fps: number): Frames {
  let samples: AsyncGenerator<VideoSample, void> | null = null;
  let sample: VideoSample | null = null;
  let reached = -1;
  return async (frame) => {
    if (!samples || frame < reached || frame > reached + KEY_FRAME_INTERVAL) {
      await samples?.return();
      [samples, reached] = [sink.samples(timeOf(frame, fps)), -1];
    }
    while (reached < frame) {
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
