/** The one clock. A frame is shown only once every video has it, and the newest request wins. */
export class Player {
  frame = 0;
  private wanted = 0;
  private stale = true;
  private busy = false;
  private started: { time: number; frame: number } | null = null;

  constructor(
    readonly frameCount: number,
    private readonly fps: number,
    private readonly fetchFrame: (frame: number) => Promise<unknown>,
    private readonly show: (frame: number) => void,
    private readonly fail: (error: unknown) => void,
  ) {}

  get playing(): boolean {
    return this.started !== null;
  }

  toggle(): void {
    this.started = this.playing ? null : { time: performance.now(), frame: this.frame };
    this.seek(this.frame);
  }

  step(frames: number): void {
    const from = this.playing ? this.frame : this.wanted;
    this.started = null;
    this.seek(from + frames);
  }

  seek(frame: number): void {
    this.wanted = Math.min(Math.max(frame, 0), this.frameCount - 1);
    this.started &&= { time: performance.now(), frame: this.wanted };
    this.stale = true;
    if (!this.busy) this.catchUp().catch(this.fail);
  }

  private async catchUp(): Promise<void> {
    this.busy = true;
    try {
      while (this.stale || this.started) {
        if (this.started) {
          const elapsed = Math.floor(((performance.now() - this.started.time) / 1000) * this.fps);
          this.wanted = (this.started.frame + elapsed) % this.frameCount;
        }
        const frame = this.wanted;
        if (this.stale || frame !== this.frame) {
          this.stale = false;
          await this.fetchFrame(frame);
          this.frame = frame;
          this.show(frame);
        }
        await new Promise(requestAnimationFrame);
      }
    } finally {
      this.busy = false;
    }
  }
}
