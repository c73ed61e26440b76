import { API, call } from "../../api";
import { find, make } from "../../dom";
import { fail } from "../problems";
import { Draft } from "./draft";
import { untilEnded, type WithJob } from "./jobs";
import type { Store } from "./store";

/** Train an action from the labelled ranges, and tell how that ends, even after a reload. */
export function bindTraining(run: string, store: Store): void {
  const [form, state] = [find<HTMLFormElement>("#train"), find("#training")];
  const [draft, button] = [new Draft(form, store.prefix), find<HTMLButtonElement>("button", form)];
  const storageName = `${store.prefix}training`;
  function say(kind: string, ...content: (Node | string)[]): void {
    Object.assign(state, { className: `notice ${kind}`, hidden: false }).replaceChildren(...content);
  }

  async function start(): Promise<string> {
    const lesson = draft.values();
    await store.flush(); // the labels must be there
    return (await call<WithJob>("POST", `${API}runs/${run}/train/`, lesson)).id;
  }

  async function follow(action: Promise<string> | string): Promise<void> {
    button.disabled = true;
    say("", "Training…");
    try {
      const id = await action;
      sessionStorage.setItem(storageName, id);
      const { name, job } = await untilEnded<WithJob & { name: string }>(`${API}actions/${id}/`, 500, ({ job }) => {
        if (job.no_worker) say("", "No worker is running. The training waits for one.");
      });
      if (job.status !== "done") throw new Error(`${name} was not trained. ${job.error || "It was cancelled."}`);
      say("good", `${name} is trained. It is under `, make("a", { href: "/actions/" }, "Actions"), ".");
      draft.set({ name: "" });
    } catch (error) {
      say("error", (error as Error).message);
      if (!state.offsetParent) fail(error);
    }
    sessionStorage.removeItem(storageName);
    button.disabled = false;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    void follow(start());
  };
  const unfinished = sessionStorage.getItem(storageName);
  if (unfinished) void follow(unfinished);
}
