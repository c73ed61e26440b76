import { find, make } from "../dom";
import type { ReviewData } from "./data";
import type { Player } from "./player";

const TEXT_FIELDS = "textarea, input:not([type=range], [type=checkbox], [type=file])";

let isDragging = false;
for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
  document.addEventListener(type, ({ target }) => {
    isDragging = type === "pointerdown" && target instanceof HTMLCanvasElement;
  });
}

/** Whether someone is in the middle of typing or dragging, or of a dialog. */
export const isOccupied = () =>
  isDragging || document.querySelector(`:is(${TEXT_FIELDS}):focus, dialog[open]`) !== null;

export async function untilReleased(): Promise<void> {
  while (isDragging) await new Promise(requestAnimationFrame);
}

/** The keyboard's commands, each also on its button if it has one. The help sheet lists them. */
export class Commands {
  private readonly byKey = new Map<string, () => void>();

  constructor() {
    // A control keeps its own keys only if the keyboard led to it. After a click on Undo, Space plays.
    let cameByKeyboard = true;
    document.addEventListener("pointerdown", () => {
      cameByKeyboard = false;
    });
    document.addEventListener("keydown", (event) => {
      const target = event.target as HTMLElement;
      cameByKeyboard ||= event.key === "Tab";
      if (event.altKey || document.querySelector("dialog[open]")) return;
      const ownKeys = event.key === " " ? "select, button, summary, [type=checkbox], [type=file]" : "select";
      if (target.matches(TEXT_FIELDS) || (cameByKeyboard && target.matches(ownKeys))) {
        if (event.key === "Escape") target.blur();
        return;
      }
      const name =
        { " ": "Space", ArrowLeft: "←", ArrowRight: "→" }[event.key] ??
        event.key.replace(/^[a-z]$/, (key) => key.toUpperCase());
      const held = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey && /^[A-Z←→]$/.test(name) ? "Shift+" : ""}`;
      const act = this.byKey.get(held + name);
      if (!act) return;
      event.preventDefault();
      if (!cameByKeyboard) target.blur(); // some browsers would press it even so, as the key comes up
      act();
    });
    this.add("?", "Show this sheet", () => find<HTMLDialogElement>("#help").showModal(), "#show-help");
  }

  /** Without a description, it is left off the sheet. */
  add(key: string, description: string, act: () => void, button?: string): void {
    this.byKey.set(key, act);
    if (description) find("#help dl").append(make("dt", {}, make("kbd", {}, key)), make("dd", {}, description));
    if (button) Object.assign(find(button), { onclick: act, title: `${description} (${key})` });
  }
}

/** Play, step, speed, loop and the counter. `notes` says more of a frame. */
export function bindPlayback(
  player: Player,
  data: ReviewData,
  commands: Commands,
  notes: (frame: number) => (string | undefined)[],
): () => void {
  const [scrub, speed] = [find<HTMLInputElement>("#scrub"), find<HTMLSelectElement>("#speed")];
  const [play, counter, loop] = [find("#play"), find("#counter"), find("#loop")];
  const second = Math.round(data.fps);
  commands.add("Space", "Play or pause", () => player.toggle(), "#play");
  commands.add("←", "Previous frame", () => player.step(-1), "#back");
  commands.add("→", "Next frame", () => player.step(1), "#forward");
  commands.add("Shift+←", "Back a second", () => player.step(-second));
  commands.add("Shift+→", "On a second", () => player.step(second));
  commands.add("Home", "To the in point", () => player.seek(player.range[0]));
  commands.add("End", "To the out point", () => player.seek(player.range[1]));
  commands.add(
    "L",
    "Loop",
    () => {
      player.looping = !player.looping;
      loop.ariaPressed = String(player.looping);
    },
    "#loop",
  );
  speed.onchange = () => player.setSpeed(Number(speed.value));
  scrub.max = String(player.frameCount - 1);
  scrub.oninput = () => player.seek(scrub.valueAsNumber);
  return () => {
    const { frame } = player;
    counter.textContent = [`Frame ${frame}`, `${(frame / data.fps).toFixed(2)} s`, ...notes(frame)]
      .filter(Boolean)
      .join(" · ");
    play.textContent = player.playing ? "Pause" : "Play";
    if (!scrub.matches(":active")) scrub.valueAsNumber = frame;
  };
}
