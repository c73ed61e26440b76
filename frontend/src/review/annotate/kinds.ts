import { type Point, plainName } from "../data";

interface Span {
  first: number;
  last: number;
}

/** Whose it is. The main person's have no identity. */
interface Owned {
  identity?: number;
}

/** What each kind of annotation holds. Points are in the proxies' pixels. */
export interface DataOf {
  pin: Owned & { frame: number; camera: string; joint: string; points: Point[] };
  person: Owned & { frame: number; camera: string; points: Point[] };
  ignore: Span & { camera: string; points: Point[] };
  swap: Span & { limbs: "arms" | "legs" | "body"; run: string };
  label: Owned & Span & { action: string };
  comment: { frame: number; text: string; resolved: boolean; by?: string };
}

export type Kind = keyof DataOf;
export type Annotation = { [K in Kind]: { key: string; kind: K; data: DataOf[K] } }[Kind];
/** An annotation's new state; null data removes it. */
export type Change = Annotation | { key: string; kind: Kind; data: null };
export type Revision = Change & { id: number; author: string | null; created: string };

export const pinKey = ({ identity, frame, joint, camera }: Omit<DataOf["pin"], "points">) =>
  `pin${identity ?? ""}:${frame}:${joint}:${camera}`;

export function frameOf({ data }: Annotation): number {
  return "frame" in data ? data.frame : data.first;
}

export function framesText({ data }: Annotation): string {
  return "frame" in data ? String(data.frame) : `${data.first}–${data.last}`;
}

export function describe({ kind, data }: Annotation): string {
  switch (kind) {
    case "pin":
      return `Pin: ${plainName(data.joint)} in ${data.camera}`;
    case "person":
      return `Person to follow, in ${data.camera}`;
    case "ignore":
      return `Ignored region of ${data.camera}`;
    case "swap":
      return `Swap left and right: ${data.limbs}`;
    case "label":
      return `Label: ${data.action}`;
    case "comment":
      return `${data.resolved ? "Resolved" : "Comment"}: ${data.text}`;
  }
}
