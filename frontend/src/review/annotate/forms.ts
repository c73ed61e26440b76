import { call, newKey } from "../../api";
import { find } from "../../dom";
import type { Commands } from "../controls";
import type { Player } from "../player";
import { announce, fail } from "../problems";
import type { Run } from "../run";
import { Draft } from "./draft";
import type { Annotation, DataOf } from "./kinds";
import type { Store } from "./store";

type Values = Record<string, string>;

/** The forms that add and change comments, labels and swaps. Returns what opens a comment or a label for editing. */
export function bindForms(run: Run, player: Player, store: Store, commands: Commands): (each: Annotation) => void {
  commands.add("Ctrl+Z", "Undo", () => store.step("undo"), "#undo");
  commands.add("Ctrl+Shift+Z", "Redo", () => store.step("redo"), "#redo");
  commands.add("Ctrl+Y", "", () => store.step("redo"));
  const focus = (tab: string, field: string) => () => {
    find(`#tab-${tab}`).click();
    find(field).focus();
  };
  commands.add("A", "Label the range with an action", focus("annotations", "#label [name=action]"));
  commands.add("C", "Comment on this frame", focus("comments", "#comment [name=text]"));

  /** `save` returns false to leave the form as it is. */
  function bind(id: string, save: (values: Values) => unknown): Draft {
    const draft = new Draft(find<HTMLFormElement>(`#${id}`), store.prefix);
    draft.form.onsubmit = (event) => {
      event.preventDefault();
      if (save(draft.values()) === false) return;
      draft.form.reset();
      (document.activeElement as HTMLElement).blur();
    };
    return draft;
  }
  const add = (each: Omit<Annotation, "key">) => store.edit([{ key: newKey(), ...each } as Annotation]);
  const span = () => ({ first: player.range[0], last: player.range[1] });

  bind("label", ({ action }) =>
    add({ kind: "label", data: { ...span(), action: action.trim(), ...store.ownerAt(player.range[0]) } }),
  );
  bind(
    "swap",
    ({ limbs }) =>
      (player.hasRange || confirm("No in and out points are set. Swap over the whole run?")) &&
      add({ kind: "swap", data: { ...span(), limbs: limbs as DataOf["swap"]["limbs"], run: run.data.id } }),
  );
  const comment = bind("comment", ({ frame, text }) =>
    add({ kind: "comment", data: { frame: Number(frame), text: text.trim(), resolved: false } }),
  );
  // A comment belongs to the frame where it was begun, wherever the player goes afterwards.
  comment.field("text").onfocus = ({ relatedTarget }) => {
    const isBegun = comment.field("text").value || relatedTarget === comment.field("frame");
    if (!isBegun) comment.set({ frame: player.pause() });
  };

  const editors: Partial<Record<Annotation["kind"], Draft>> = {
    label: bind("edit-label", ({ key, base, action, first, last }) => {
      const data = { action: action.trim(), first: Number(first), last: Number(last), ...store.ownerAt(Number(first)) };
      if (data.first <= data.last) return store.edit([{ key, kind: "label", data }], Number(base));
      fail("The range ends before it starts.");
      return false;
    }),
    comment: bind("edit-comment", ({ key, base, frame, text }) => {
      const data = { resolved: false, ...store.get(key)?.data, frame: Number(frame), text: text.trim() };
      return store.edit([{ key, kind: "comment", data }], Number(base));
    }),
  };
  for (const editor of Object.values(editors)) {
    editor.form.hidden = !editor.values().key;
    editor.form.onreset = () => editor.form.toggleAttribute("hidden", true);
  }
  bindImport(store);

  return ({ key, kind, data }) => {
    const editor = editors[kind];
    if (!editor) return;
    if (!editor.form.hidden && !confirm("Give up the edit that you have not saved?")) return;
    editor.set({ key, base: store.baseOf(key), ...data });
    editor.form.hidden = false;
    editor.field(kind === "label" ? "action" : "text").focus();
  };
}

function bindImport(store: Store): void {
  const picker = find<HTMLInputElement>("#import-annotations");
  picker.onchange = async () => {
    const body = new FormData();
    body.set("file", picker.files?.[0] ?? "");
    picker.value = "";
    try {
      const { added, differing } = await call<{ added: number; differing: number }>("POST", `${store.url}file/`, body);
      announce(
        `${added} added.${differing ? ` ${differing} differ from the sequence's own, which are kept.` : ""}`,
        "good",
      );
      await store.look();
    } catch (error) {
      fail(error);
    }
  };
}
