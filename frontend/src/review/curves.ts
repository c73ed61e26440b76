import { API, call } from "../api";
import { find, make } from "../dom";
import { address } from "./address";
import { drawCurves, formatted, type Series } from "./curve-plot";
import { type ByFrame, COLOURS, plainName, type ReviewData, RUN_COLOURS } from "./data";
import type { FrameAxis } from "./frame-axis";
import type { Player } from "./player";

interface Offered {
  name: string;
  joint: string;
  title: string;
  unit: string;
}

interface Answer {
  offered: Offered[];
  first_frame: number;
  values: ByFrame;
  confidence: ByFrame;
  reference?: ByFrame;
}

/** The chosen joint, and one of its angles, positions or speeds plotted for each shown run and the reference. */
export class Curves {
  joint: string | null = null;
  private readonly jointMenu = find<HTMLSelectElement>("#joint");
  private readonly curveMenu = find<HTMLSelectElement>("#curve");
  private readonly canvas = find<HTMLCanvasElement>("#curve-plot");
  /** By run. */
  private offered: Offered[][] | null = null;
  private chosen: Offered | undefined;
  private series: Series[] = [];
  private note = "";
  private choices = 0;

  constructor(
    private readonly data: ReviewData,
    private readonly player: Player,
    private readonly axis: FrameAxis,
    private readonly onChoice: () => void,
  ) {
    this.jointMenu.append(...data.points.map((name) => new Option(plainName(name), name)));
    this.jointMenu.onchange = () => this.choose(this.jointMenu.value || null);
    this.curveMenu.onchange = () => this.choose(this.joint, this.curveMenu.value);
    find("#close-curve").onclick = () => this.choose(null);
    axis.add(() => this.draw());
  }

  /** What the address names. */
  open(): void {
    const joint = address.text("joint");
    if (joint && this.data.points.includes(joint)) void this.choose(joint, address.text("curve"));
  }

  /** Without a curve's name, the measure that is shown is kept if this joint has it too. Null closes the plot. */
  async choose(joint: string | null, name: string | null = null): Promise<void> {
    const choice = ++this.choices;
    [this.joint, this.jointMenu.value] = [joint, joint ?? ""];
    find("#curve-bar").hidden = this.canvas.hidden = !joint;
    address.set("joint", joint);
    address.set("curve", name);
    this.show([], "Loading…");
    this.onChoice();
    if (!joint) return;
    try {
      this.offered ??= await Promise.all(this.data.runs.map(async ({ id }) => (await ask(id)).offered));
      if (choice !== this.choices) return;
      const curve = this.offer(joint, name, this.offered.flat());
      const series = curve ? await this.fetchSeries(curve.name, this.offered) : [];
      if (choice === this.choices) this.show(series, `No run that is shown has the ${plainName(joint)}.`);
    } catch (error) {
      if (choice === this.choices) this.show([], (error as Error).message);
    }
  }

  /** Write each series' value in the current frame. */
  mark(): void {
    if (!this.joint) return;
    const readings = this.series.map(({ label, colour, firstFrame, values, confidence }) => {
      const [value, sure] = [values, confidence].map((own) => own?.[this.player.frame - firstFrame] ?? null);
      const text = value === null ? "–" : formatted(value, this.chosen?.unit ?? "");
      const reading = make("span", {}, `${label} ${text}`, sure === null ? "" : `, confidence ${sure.toFixed(2)}`);
      reading.style.color = colour;
      return reading;
    });
    find("#readings").replaceChildren(...(readings.length ? readings : [this.note]));
  }

  /** Fill the menu with the joint's curves, and pick one. */
  private offer(joint: string, name: string | null, all: Offered[]): Offered | undefined {
    const own = [...new Map(all.filter((each) => each.joint === joint).map((each) => [each.name, each])).values()];
    const curve =
      own.find((each) => each.name === name) ?? own.find((each) => each.title === this.chosen?.title) ?? own[0];
    this.curveMenu.replaceChildren(
      ...own.map((each) => new Option(`${each.title}, ${each.unit}`, each.name, false, each === curve)),
    );
    address.set("curve", curve?.name ?? null);
    this.chosen = curve;
    return curve;
  }

  /** Each run brings the reference for its own frames, so the longest is taken. */
  private async fetchSeries(name: string, offered: Offered[][]): Promise<Series[]> {
    const answers = await Promise.all(
      this.data.runs.map(({ id }, n) => (offered[n].some((each) => each.name === name) ? ask(id, name) : null)),
    );
    const series = this.data.runs.map(({ label }, n): Series => {
      const { first_frame = 0, values = [], confidence = [] } = answers[n] ?? {};
      return { label, colour: RUN_COLOURS[n], firstFrame: first_frame, values, confidence };
    });
    const [longest] = answers.toSorted((a, b) => (b?.reference?.length ?? 0) - (a?.reference?.length ?? 0));
    if (!longest?.reference) return series;
    const { first_frame: firstFrame, reference: values } = longest;
    return [...series, { label: "Reference", colour: COLOURS.reference, firstFrame, values }];
  }

  /** The note stands in when there is no series. */
  private show(series: Series[], note: string): void {
    [this.series, this.note] = [series, note];
    this.draw();
    this.mark();
  }

  private draw(): void {
    if (this.joint) drawCurves(this.canvas, this.axis, this.series, this.chosen?.unit ?? "");
  }
}

const ask = (run: string, name = "") => call<Answer>("GET", `${API}runs/${run}/curves/?name=${name}`);
