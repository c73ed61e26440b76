type Rows = [number[], number[], number[]];
export type Point = [x: number, y: number];
export type Triple = [number, number, number];

/** A proxy video's pinhole camera: camera point = rotation × world point + translation; x right, y down, z forward. */
export interface CameraData {
  name: string;
  video: string;
  size: [number, number];
  matrix: Rows;
  rotation: Rows;
  translation: Triple;
}

export interface RunData {
  id: string;
  label: string;
  /** Their number and colour among the people of their run. */
  person: number;
  colour: string;
  summary: string;
  frames: string;
}

/** Frames are the sequence's, everywhere. The first run is the one under review. */
export interface ReviewData {
  sequence: string;
  user: string;
  canEdit: boolean;
  /** Of the sequence's inputs that this page shows, which its annotations and layers go by. */
  version: number;
  isDepth: boolean;
  fps: number;
  frameCount: number;
  /** Null once the proxies are made. Until then the server makes clips of this length as they are asked for. */
  clipFrames: number | null;
  up: Triple;
  joints: string[];
  /** The joints, then the landmarks that some runs have. `bones` index these. */
  points: string[];
  bones: [number, number][];
  cameras: CameraData[];
  runs: RunData[];
  /** Everyone of the first run, with that run itself, if it has several people. */
  people: RunData[];
  /** Whose marks apply to the first run, from each of these frames on. */
  identities: [frame: number, identity: number][];
  torus?: TorusData;
}

export interface TorusData {
  trajectory: string;
  pixels: string;
  silhouettes: string;
  evaluation: string | null;
  figureShape: [rows: number, columns: number];
}

/** From a run's first frame. Null marks a gap. */
export type ByFrame = (number | null)[];

// Blue and orange stay apart for colour-blind viewers.
export const COLOURS = {
  left: "#38b6ff",
  right: "#ff9f1c",
  middle: "#ffffff",
  reference: "#9be564",
  mark: "#ff4fd8",
  theirs: "#ffe45e",
  quiet: "#8b95a5",
  line: "#2b3340",
  lane: "#0f1319",
};
/** For the runs beside the one under review, which has its sides' colours in the views and white in plots. */
export const RUN_COLOURS = ["#e6eaf0", "#c08bff", "#ffe45e", "#ff6f91"];

export function jointColour(name: string): string {
  if (name.startsWith("left")) return COLOURS.left;
  return name.startsWith("right") ? COLOURS.right : COLOURS.middle;
}

export function boneColour(data: ReviewData, [start, end]: [number, number]): string {
  const colour = jointColour(data.points[end]);
  return colour === jointColour(data.points[start]) ? colour : COLOURS.middle;
}

export const plainName = (name: string) => name.replaceAll("_", " ");

/** Ranges bypass the cache, where those of one file would wait for each other. */
export async function download(url: string, headers?: HeadersInit): Promise<Response> {
  const response = await fetch(url, { headers, cache: headers ? "no-store" : "default" }).catch(() => null);
  if (!response) throw new Error("The server cannot be reached. Check the connection, then move to another frame.");
  if (!response.ok) throw new Error(`The server answered ${response.status}. Load the page again.`);
  return response;
}

export const downloadJson = async <T>(url: string): Promise<T> => (await download(url)).json();
