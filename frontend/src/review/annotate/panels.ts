import { call } from "../../api";
import { find, make } from "../../dom";
import type { Commands } from "../controls";
import type { ReviewData } from "../data";
import type { Player } from "../player";
import { fail } from "../problems";
import type { Run } from "../run";
import { bindForms } from "./forms";
import { type Annotation, type Change, describe, frameOf, framesText, type Revision } from "./kinds";
import { LongList } from "./long-list";
import type { Store } from "./store";
import { bindTraining } from "./train";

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
  const openEditor = data.canEdit ? bindForms(run, player, store, commands) : null;
  if (data.canEdit) bindTraining(run.data.id, store);
  const jump = (each: Annotation) => link(framesText(each), () => player.goTo(frameOf(each)));
  const editing = (text: string, change: Change) => (data.canEdit ? [link(text, () => store.edit([change]))] : []);
  const edit = (each: Annotation) => (openEditor ? [link("Edit", () => openEditor(each))] : []);
  const remove = ({ key, kind }: Annotation) => editing("Remove", { key, kind, data: null });
  const text = (...content: (Node | string)[]) => make("span", { className: "grow" }, ...content);

  function annotationRow(each: Annotation): HTMLElement {
    if (each.kind !== "comment")
      return make(
        "li",
        {},
        jump(each),
        text(describe(each)),
        ...(each.kind === "label" ? edit(each) : []),
        ...remove(each),
      );
    const { resolved, by = data.user } = each.data;
    const toggle = editing(resolved ? "Reopen" : "Resolve", { ...each, data: { ...each.data, resolved: !resolved } });
    return make(
      "li",
      { className: resolved ? "resolved" : "" },
      jump(each),
      text(make("small", {}, `${by}: `), each.data.text),
      ...(by === data.user && !resolved ? edit(each) : []), // it goes on bearing its author's name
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
    const page = await call<Revision[]>("GET", `${store.url}history/?${store.query}${before}`);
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

  const [commentList, markList] = ["#comments", "#annotations"].map((id) => new LongList(find(id), annotationRow));
  return () => {
    const all = store.all();
    const comments = all.filter((each) => each.kind === "comment");
    const open = comments.filter((each) => !each.data.resolved).length;
    find("#tab-comments").textContent = open ? `Comments (${open})` : "Comments";
    const marks = all.filter((each) => each.kind !== "comment");
    find("#mark-count").textContent = marks.length ? ` (${marks.length.toLocaleString("en")})` : "";
    if (!find("#panel-comments").hidden) commentList.show(comments);
    if (!find("#panel-annotations").hidden) markList.show(marks);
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
