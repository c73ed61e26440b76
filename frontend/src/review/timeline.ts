import { find } from "../dom";
import type { Annotation } from "./annotate/kinds";
import { type ByFrame, COLOURS, RUN_COLOURS } from "./data";
import { type FrameAxis, GUTTER_PX, resetCanvas } from "./frame-axis";
import type { Player } from "./player";
import type { Run } from "./run";

const ACTION_COLOURS = ["#2f6f9f", "#8a5a1f", "#5a4a9f", "#2f7f6a", "#8f3f5f", "#6f7a2f", "#4f5f8f"];
// Each lane's top and height.
const LANES = {
  Frame: [0, 14],
  Action: [16, 15],
  Labelled: [33, 15],
  Confidence: [50, 20],
  Error: [72, 28],
  Annotations: [102, 15],
} as const;
const [PEOPLE_TOP, PERSON_HEIGHT] = [119, 12];
/** A lane's name, or a person's number. */
type Lane = keyof typeof LANES | number;

const placeOf = (lane: Lane) =>
  typeof lane === "number" ? [PEOPLE_TOP + (lane - 1) * (PERSON_HEIGHT + 2), PERSON_HEIGHT] : LANES[lane];

/** Actions, confidence, error and annotations by frame, and when each of several people is in view. */
export class Timeline {
  private readonly canvas = find<HTMLCanvasElement>("#lanes");
  private readonly context = this.canvas.getContext("2d") as CanvasRenderingContext2D;
  private readonly names: string[] = [];

  constructor(
    private readonly player: Player,
    private readonly runs: Run[],
    private readonly people: Run[],
    private readonly annotations: () => readonly Annotation[],
    private readonly axis: FrameAxis,
  ) {
    if (people.length) this.canvas.style.height = `${placeOf(people.length + 1)[0] - 2}px`;
    axis.add(() => this.draw());
  }

  draw(): void {
    const { canvas, context, runs, player } = this;
    resetCanvas(context);
    const { summary } = runs[0];
    for (const lane of ["Action", "Labelled", "Confidence", "Error", "Annotations"] as const)
      this.bar(lane, 0, player.frameCount, COLOURS.lane);
    for (const [first, last] of summary.doubtful) this.bar("Confidence", first, last, "#ffc46b55");
    let first = summary.firstFrame;
    for (const [name, frames] of summary.actions) {
      if (name) this.bar("Action", first, first + frames - 1, this.colourOf(name), name);
      first += frames;
    }
    for (const [first, last, name] of summary.labels ?? [])
      this.bar("Labelled", first, last, this.colourOf(name), name);
    this.curve("Confidence", runs[0], summary.confidence, 100, COLOURS.left);
    const most = runs.reduce(
      (top, run) => (run.summary.errors ?? []).reduce<number>((a, b) => Math.max(a, b ?? 0), top),
      0,
    );
    for (const [index, run] of [...runs.entries()].reverse())
      this.curve("Error", run, run.summary.errors ?? [], most, RUN_COLOURS[index]);
    if (!runs.some((run) => run.summary.errors)) this.write("No reference", "Error", GUTTER_PX + 4, COLOURS.quiet);
    this.drawAnnotations();
    this.drawPeople();
    this.drawRuler();
    context.fillStyle = "#000a";
    if (player.hasRange) {
      context.fillRect(GUTTER_PX, 15, this.axis.x(player.range[0]) - GUTTER_PX, canvas.height);
      context.fillRect(this.axis.x(player.range[1] + 1), 15, canvas.width, canvas.height);
    }
    context.clearRect(0, 0, GUTTER_PX, canvas.height);
    for (const { data } of this.people) this.write(`Person ${data.person}`, data.person, 0, data.colour);
    for (const lane of Object.keys(LANES) as (keyof typeof LANES)[])
      this.write(lane, lane, 0, COLOURS.quiet, most && lane === "Error" ? -7 : 0);
    if (most) this.write(`0–${Math.ceil(most)} mm`, "Error", 0, COLOURS.quiet, 6);
  }

  private drawPeople(): void {
    for (const { data, summary } of this.people) {
      this.bar(data.person, 0, this.player.frameCount, COLOURS.lane);
      let first = summary.firstFrame;
      for (const [name, frames] of summary.actions) {
        if (name) this.bar(data.person, first, first + frames - 1, data.colour);
        first += frames;
      }
    }
  }

  private drawAnnotations(): void {
    const all = this.annotations();
    for (const each of all) {
      if (each.kind === "label")
        this.bar("Labelled", each.data.first, each.data.last, this.colourOf(each.data.action), each.data.action);
      if (each.kind === "swap") this.bar("Annotations", each.data.first, each.data.last, `${COLOURS.mark}66`, "swap");
    }
    for (const each of all) {
      if (each.kind === "comment")
        this.bar("Annotations", each.data.frame, each.data.frame, each.data.resolved ? COLOURS.quiet : "#ffe45e");
      if (each.kind === "pin" || each.kind === "person")
        this.bar("Annotations", each.data.frame, each.data.frame, COLOURS.mark);
    }
  }

  private drawRuler(): void {
    const { first, frames } = this.axis;
    const least = (70 * frames) / (this.canvas.clientWidth - GUTTER_PX);
    const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    const step = decade * ([1, 2, 5].find((times) => times * decade >= least) ?? 10);
    for (let frame = Math.ceil(first / step) * step; frame < first + frames; frame += step)
      this.write(`╷${frame}`, "Frame", this.axis.x(frame + 0.5) - 3, COLOURS.quiet);
  }

  private bar(lane: Lane, first: number, last: number, colour: string, name = ""): void {
    const left = Math.max(this.axis.x(first), GUTTER_PX - 3);
    const width = Math.max(this.axis.x(last + 1) - left, 3);
    this.context.fillStyle = colour;
    this.context.fillRect(left, placeOf(lane)[0], width, placeOf(lane)[1]);
    if (name && this.context.measureText(name).width < width - 8) this.write(name, lane, left + 5, "#fff");
  }

  private curve(lane: Lane, run: Run, values: ByFrame, most: number, colour: string): void {
    const [top, height] = placeOf(lane);
    this.context.strokeStyle = colour;
    const y = (value: number) => top + height - 1 - ((height - 2) * value) / (most || 1);
    this.axis.trace(this.context, values, run.summary.firstFrame, y);
  }

  private write(text: string, lane: Lane, x: number, colour: string, down = 0): void {
    this.context.fillStyle = colour;
    this.context.fillText(text, x, placeOf(lane)[0] + placeOf(lane)[1] / 2 + 1 + down);
  }

  private colourOf(action: string): string {
    if (action === "other") return COLOURS.line;
    if (!this.names.includes(action)) this.names.push(action);
    return ACTION_COLOURS[this.names.indexOf(action) % ACTION_COLOURS.length];
  }
}
