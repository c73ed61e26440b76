import { download } from "./data";

/** Something long, fetched a stretch of frames at a time. Only the stretches last asked for are kept. */
export class Chunks<T> {
  private readonly asked = new Map<number, Promise<T>>();
  private readonly ready = new Map<number, T>();

  constructor(
    private readonly framesEach: number,
    private readonly fetchChunk: (chunk: number) => Promise<T>,
    private readonly kept = 12,
  ) {}

  load(frame: number): Promise<T> {
    const chunk = Math.floor(frame / this.framesEach);
    const loading = this.asked.get(chunk) ?? this.begin(chunk);
    this.asked.delete(chunk);
    this.asked.set(chunk, loading);
    for (const oldest of [...this.asked.keys()].slice(0, -this.kept)) {
      this.asked.delete(oldest);
      this.ready.delete(oldest);
    }
    return loading;
  }

  /** Every frame within `reach` of this one, of `frameCount` in all. Those further ahead begin to load too. */
  loadAround(frame: number, reach: number, frameCount: number): Promise<unknown> {
    const [first, last] = [Math.max(frame - reach, 0), Math.min(frame + reach, frameCount - 1)];
    if (first > last) return Promise.resolve();
    const needed = [this.load(last)];
    for (let at = first; at < last; at += this.framesEach) needed.push(this.load(at));
    const ahead = Math.min(last + this.framesEach / 4, frameCount - 1);
    this.load(ahead).catch(() => "it is asked for again when it is needed");
    return Promise.all(needed);
  }

  /** The chunk, and the frame's place in it. */
  at(frame: number): [T, number] | null {
    const content = this.ready.get(Math.floor(frame / this.framesEach));
    return content === undefined ? null : [content, frame % this.framesEach];
  }

  private async begin(chunk: number): Promise<T> {
    try {
      const content = await this.fetchChunk(chunk);
      if (this.asked.has(chunk)) this.ready.set(chunk, content);
      return content;
    } catch (error) {
      this.asked.delete(chunk); // so that it is tried again
      throw error;
    }
  }
}

/** A file with the same number of bytes for each frame. */
export function rowsOf(url: string, bytesEach: number, framesEach: number): Chunks<ArrayBuffer> {
  const bytes = bytesEach * framesEach;
  return new Chunks(framesEach, async (chunk) => {
    return (await download(url, { Range: `bytes=${chunk * bytes}-${(chunk + 1) * bytes - 1}` })).arrayBuffer();
  });
}
