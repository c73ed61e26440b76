import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { call } from "../api";
import { find } from "../dom";
import { AXIS, SERIES_COLOURS } from "./style";

interface Curve {
  label: string;
  evaluation: string;
  fps: number;
}

/** Each series has its own x values. */
function chart(
  container: HTMLElement,
  labels: [x: string, y: string],
  series: [string, number[], (number | null)[]][],
  dots: boolean,
): void {
  const size = () => ({ width: container.clientWidth, height: 260 });
  const fromZero: uPlot.Range.Function = (_plot, _least, most) => [0, 1.08 * most];
  const plot = new uPlot(
    {
      ...size(),
      scales: { x: { time: false, ...(dots && { range: fromZero }) }, y: { range: fromZero } },
      axes: labels.map((label) => ({ ...AXIS, label })),
      legend: { live: false },
      cursor: { drag: { x: !dots } },
      series: [
        { label: labels[0] },
        ...series.map(([label], index) => {
          const stroke = SERIES_COLOURS[index % SERIES_COLOURS.length];
          return {
            label,
            stroke,
            width: 1.5,
            points: { show: dots, size: 9, fill: stroke },
            ...(dots && { paths: () => null }),
          };
        }),
      ],
    },
    uPlot.join(series.map(([, x, y]) => [x, y])),
    container,
  );
  new ResizeObserver(() => plot.setSize(size())).observe(container);
}

const given = (id: string) => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const points: Record<string, [number, number][]> | null = given("points");
const curves: Curve[] | null = given("curves");

if (points) {
  const series = Object.entries(points).map(([label, own]): [string, number[], number[]] => {
    own.sort(([a], [b]) => a - b);
    return [label, own.map(([ms]) => ms), own.map(([, mm]) => mm)];
  });
  chart(find("#points-chart"), ["Milliseconds a frame", "Mean error, mm"], series, true);
}
if (curves) {
  const series = curves.map(async ({ label, evaluation, fps }): Promise<[string, number[], (number | null)[]]> => {
    const report = await call<{ first_frame: number; by_frame_mm: (number | null)[] }>("GET", evaluation);
    return [label, report.by_frame_mm.map((_, frame) => (report.first_frame + frame) / fps), report.by_frame_mm];
  });
  chart(find("#curves-chart"), ["Seconds into the recording", "Error, mm"], await Promise.all(series), false);
}
