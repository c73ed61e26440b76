import { API, call } from "../../api";
import { find, make } from "../../dom";
import { address } from "../address";
import { type Commands, isOccupied } from "../controls";
import { downloadJson, type ReviewData } from "../data";
import { announce, fail, withdraw } from "../problems";
import type { Preview } from "../run";
import { untilEnded, type WithJob } from "./jobs";
import type { Store } from "./store";

const LOOK_EVERY_MS = 100;

type Child = WithJob & { has_preview: boolean; people: { id: string }[] };

/** Start a child run, and show it beside its parent when it is done. Its poses go to `show` before that. */
export function bindRetrack(data: ReviewData, store: Store, commands: Commands, show: (poses: Preview) => void): void {
  const button = find<HTMLButtonElement>("#retrack");
  const link = (text: string, onclick: () => void) => make("button", { className: "link", onclick }, text);

  async function retrack(): Promise<void> {
    await store.flush();
    const { id } = await call<WithJob>("POST", `${API}runs/${data.runs[0].id}/retrack/`);
    const url = `${API}runs/${id}/`;
    const cancel = link("Cancel", () => call("POST", `${url}cancel/`).catch(fail));
    announce("Re-tracking…", "", cancel);
    let isShown = false;
    const { job, people } = await untilEnded<Child>(url, LOOK_EVERY_MS, async (child) => {
      if (child.job.no_worker) find("#problem span").textContent = "No worker is running. The re-track waits for one.";
      if (isShown || !child.has_preview) return;
      isShown = true;
      show(await downloadJson<Preview>(`${url}files/preview.json/`).catch(() => ({}))); // it goes when the run is done
      announce("These are the new poses. Saving the run…", "", cancel);
    });
    if (job.error) throw new Error(job.error);
    if (job.status === "done") return open(people[data.runs[0].person - 1]?.id ?? id);
    show({});
    withdraw();
  }

  /** It waits for someone who is typing or dragging, whose next keys would otherwise be the new page's commands. */
  async function open(child: string): Promise<void> {
    let isWanted = false;
    const mustWait = () => !isWanted && (isOccupied() || store.isSaving);
    if (mustWait()) {
      show({});
      const now = link("Open it now", () => {
        isWanted = true;
      });
      announce("The re-track is done. It opens when you have finished here.", "good", now);
    }
    while (mustWait()) await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
    location.assign(address.of([child, data.runs[0].id]));
  }

  commands.add(
    "R",
    "Re-track with the corrections, into a new run",
    async () => {
      if (button.disabled) return;
      button.disabled = true;
      await retrack().catch((error) => {
        show({});
        fail(error);
      });
      button.disabled = false;
    },
    "#retrack",
  );
}
