import { call } from "../../api";
import { find, make } from "../../dom";
import type { Commands } from "../controls";
import type { ReviewData } from "../data";
import type { Player } from "../player";
import { announce, fail } from "../problems";
import type { Run } from "../run";
import {
  type Annotation,
  type Change,
  type DataOf,
  describe,
  frameOf,
  framesText,
  newKey,
  type Revision,
} from "./kinds";
import type { Store } from "./store";

const MOST_LISTED = 300;
const HISTORY_PAGE = 100;

const link = (text: string, onclick: () => void) =>
  make("button", { className: "link", type: "button", onclick }, text);

/** The lists of annotations, comments and edits, with their forms. Returns what brings them up to date. */
export function annotationPanels(
  data: ReviewData,
  run: Run,
  player: Player,
  store: Store,
  commands: Commands,
): () => void {
  if (data.canEdit) bindForms(run, player, store, commands);
  const jump = (each: Annotation) => link(framesText(each), () => player.step(frameOf(each) - player.frame));
  const editing = (text: string, change: Change) => (data.canEdit ? [link(text, () => store.edit(change))] : []);
  const remove = ({ key, kind }: Annotation) => editing("Remove", { key, kind, data: null });
  const text = (...content: (Node | string)[]) => make("span", { className: "grow" }, ...content);

  function annotationRow(each: Annotation): HTMLElement {
    if (each.kind !== "comment") return make("li", {}, jump(each), text(describe(each)), ...remove(each));
    const { resolved, by = data.user } = each.data;
    const toggle = editing(resolved ? "Reopen" : "Resolve", { ...each, data: { ...each.data, resolved: !resolved } });
    return make(
      "li",
      { className: resolved ? "resolved" : "" },
      jump(each),
      text(make("small", {}, `${by}: `), each.data.text),
      ...toggle,
      ...(resolved ? remove(each) : []),
    );
  }

  function historyRow(revision: Revision, earlier: Revision[]): HTMLElement {
    const last = revision.data ? revision : earlier.find((each) => each.key === revision.key && each.data);
    const what = last?.data ? describe(last) : revision.kind;
    const when = new Date(revision.created).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
    const isCurrent = (store.get(revision.key) as Revision | undefined)?.id === revision.id;
    const restoring =
      revision.data && !isCurrent
        ? editing("Restore", { key: revision.key, kind: revision.kind, data: revision.data } as Change)
        : [];
    const about = text(
      revision.data ? what : `Removed: ${what}`,
      make("br"),
      make("small", {}, `${revision.author ?? "Someone"}, ${when}`),
    );
    return make("li", {}, ...(last?.data ? [jump(last)] : []), about, ...restoring);
  }

  async function showHistory(shown: Revision[]): Promise<void> {
    const before = shown.length ? `&before=${shown.at(-1)?.id}` : "";
    const page = await call<Revision[]>("GET", `${store.url}history/?pixels=proxy${before}`);
    const all = [...shown, ...page];
    const more =
      page.length === HISTORY_PAGE
        ? [
            make(
              "li",
              {},
              link("Earlier edits", () => showHistory(all).catch(fail)),
            ),
          ]
        : [];
    find("#history").replaceChildren(...all.map((revision, index) => historyRow(revision, all.slice(index))), ...more);
  }

  return () => {
    const all = store.all().sort((a, b) => frameOf(a) - frameOf(b));
    const comments = all.filter((each) => each.kind === "comment");
    const open = comments.filter((each) => !each.data.resolved).length;
    find("#tab-comments").textContent = open ? `Comments (${open})` : "Comments";
    find("#comments").replaceChildren(...comments.slice(0, MOST_LISTED).map(annotationRow));
    find("#annotations").replaceChildren(
      ...all
        .filter((each) => each.kind !== "comment")
        .slice(0, MOST_LISTED)
        .map(annotationRow),
    );
    if (!find("#panel-history").hidden) showHistory([]).catch(() => "it is asked for again with the next change");
    const labels = document.querySelector<HTMLSelectElement>("#train select[name=label]");
    if (!labels) return;
    const [names, chosen] = [
      new Set(all.flatMap((each) => (each.kind === "label" ? [each.data.action] : []))),
      labels.value,
    ];
    labels.replaceChildren(...[...names].map((name) => new Option(name, name, false, name === chosen)));
    find("#train").hidden = !names.size;
  };
}

function bindForms(run: Run, player: Player, store: Store, commands: Commands): void {
  commands.add("Ctrl+Z", "Undo", () => store.step("undo"), "#undo");
  commands.add("Ctrl+Shift+Z", "Redo", () => store.step("redo"), "#redo");
  commands.add("Ctrl+Y", "", () => store.step("redo"));
  const focus = (tab: string, field: string) => () => {
    find(`#tab-${tab}`).click();
    find(field).focus();
  };
  commands.add("A", "Label the range with an action", focus("annotations", "#label input"));
  commands.add("C", "Comment on this frame", focus("comments", "#comment input"));

  function onSubmit(
    selector: string,
    changeOf: (value: string, span: { first: number; last: number }) => Change | null,
  ): void {
    const form = find<HTMLFormElement>(selector);
    form.onsubmit = (event) => {
      event.preventDefault();
      const field = find<HTMLInputElement>("input, select", form);
      const change = changeOf(field.value.trim(), { first: player.range[0], last: player.range[1] });
      if (!change) return;
      store.edit(change);
      form.reset();
      field.blur();
    };
  }
  onSubmit("#label", (action, span) => ({ key: newKey(), kind: "label", data: { ...span, action } }));
  onSubmit("#swap", (limbs, span) => {
    if (player.hasRange || confirm("No in and out points are set. Swap over the whole run?")) {
      return {
        key: newKey(),
        kind: "swap",
        data: { ...span, limbs: limbs as DataOf["swap"]["limbs"], run: run.data.id },
      };
    }
    return null;
  });
  onSubmit("#comment", (text) =>
    text ? { key: newKey(), kind: "comment", data: { frame: player.frame, text, resolved: false } } : null,
  );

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
