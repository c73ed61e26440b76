/** Resolves to what makes the fetched frame the shown one, so that everything changes in one step. */
export type Fetch = (frame: number) => Promise<() => void>;

/** The one clock. A frame is shown only once every video has it, and the newest request wins. */
export class Player {
  frame = 0;
  speed = 1;
  looping = true;
  /** The in and out points, both included. Playing keeps between them. */
  range: [first: number, last: number];
  onChange = () => {};
  private wanted = 0;
  private stale = false;
  private busy = false;
  private started: { time: number; frame: number } | null = null;

  constructor(
    readonly frameCount: number,
    private readonly fps: number,
    private readonly fetchFrame: Fetch,
    private readonly fail: (error: unknown) => void,
  ) {
    this.range = [0, frameCount - 1];
  }

  get playing(): boolean {
    return this.started !== null;
  }

  get hasRange(): boolean {
    return this.range[0] > 0 || this.range[1] < this.frameCount - 1;
  }

  toggle(): void {
    const [first, last] = this.range;
    const from = this.playing ? this.frame : this.wanted;
    this.started = this.playing ? null : { time: 0, frame: 0 };
    this.seek(this.playing && (from < first || from >= last) ? first : from);
  }

  /** Returns the frame that it comes to rest on. */
  pause(): number {
    if (this.playing) this.step(0);
    return this.wanted;
  }

  /** Pause on a frame. */
  goTo(frame: number): void {
    this.started = null;
    this.seek(frame);
  }

  setSpeed(speed: number): void {
    this.speed = speed;
    this.seek(this.playing ? this.frame : this.wanted);
  }

  step(frames: number): void {
    this.goTo((this.playing ? this.frame : this.wanted) + frames);
  }

  seek(frame: number): void {
    this.wanted = Math.min(Math.max(Math.round(frame), 0), this.frameCount - 1);
    this.started &&= { time: performance.now(), frame: this.wanted };
    this.stale = true;
    if (!this.busy) void this.catchUp();
  }

  private async catchUp(): Promise<void> {
    this.busy = true;
    try {
      while (this.stale || this.started) {
        if (this.started) this.advance(this.started);
        const frame = this.wanted;
        if (this.stale || frame !== this.frame) {
          this.stale = false;
          const commit = await this.fetchFrame(frame);
          this.frame = frame;
          commit();
          this.onChange();
        }
        if (this.started) await new Promise(requestAnimationFrame);
      }
    } catch (error) {
      this.started = null;
      this.fail(error);
    } finally {
      this.busy = false;
    }
  }

  private advance(since: { time: number; frame: number }): void {
    const [first, last] = this.range;
    const due = since.frame + Math.floor(((performance.now() - since.time) / 1000) * this.fps * this.speed);
    if (due <= last) this.wanted = due;
    else if (this.looping) this.wanted = first + ((due - first) % (last - first + 1));
    else [this.wanted, this.started, this.stale] = [last, null, true];
  }
}
