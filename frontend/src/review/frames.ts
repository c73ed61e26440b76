import { Input, MP4, UrlSource, type VideoSample, VideoSampleSink } from "mediabunny";

/** A proxy video, addressed by frame. `seek` must finish before it is called again. */
export interface Frames {
  seek(frame: number): Promise<void>;
  draw(context: CanvasRenderingContext2D): void;
}

/** WebCodecs needs HTTPS or localhost; elsewhere a video element stands in. */
export async function openFrames(url: string, fps: number): Promise<Frames> {
  if ("VideoDecoder" in window) {
    const track = await new Input({ source: new UrlSource(url), formats: [MP4] }).getPrimaryVideoTrack();
    if (track && (await track.canDecode())) return new DecodedFrames(new VideoSampleSink(track), fps);
  }
  const video = Object.assign(document.createElement("video"), { src: url, muted: true, preload: "auto" });
  await nextEvent(video, "loadeddata");
  return new ElementFrames(video, fps);
}

// Proxies have a key frame this often, so a longer step forward is quicker as a seek.
const KEY_FRAME_INTERVAL = 15;

// The middle of the frame: its very start often rounds into the frame before.
const timeOf = (frame: number, fps: number) => (frame + 0.5) / fps;

class DecodedFrames implements Frames {
  private samples: AsyncGenerator<VideoSample, void> | null = null;
  private sample: VideoSample | null = null;
  private frame = -1;

  constructor(
    private readonly sink: VideoSampleSink,
    private readonly fps: number,
  ) {}

  async seek(frame: number): Promise<void> {
    if (!this.samples || frame < this.frame || frame > this.frame + KEY_FRAME_INTERVAL) {
      await this.samples?.return();
      this.samples = this.sink.samples(timeOf(frame, this.fps));
      this.frame = -1;
    }
    while (this.frame < frame) {
      const { value } = await this.samples.next();
      if (!value) return;
      this.sample?.close();
      this.sample = value;
      this.frame = Math.round(value.timestamp * this.fps);
    }
  }

  draw(context: CanvasRenderingContext2D): void {
    this.sample?.draw(context, 0, 0);
  }
}

class ElementFrames implements Frames {
  constructor(
    private readonly video: HTMLVideoElement,
    private readonly fps: number,
  ) {}

  async seek(frame: number): Promise<void> {
    this.video.currentTime = timeOf(frame, this.fps);
    await nextEvent(this.video, "seeked");
  }

  draw(context: CanvasRenderingContext2D): void {
    context.drawImage(this.video, 0, 0);
  }
}

function nextEvent(video: HTMLVideoElement, name: "loadeddata" | "seeked"): Promise<unknown> {
  return new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, { once: true });
    video.onerror = () => reject(new Error("This browser cannot play the H.264 videos."));
  });
}
