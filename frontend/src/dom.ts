/** The one element that matches; a page without it is a fault in its template. */
export function find<T extends HTMLElement>(selector: string, within: ParentNode = document): T {
  const element = within.querySelector<T>(selector);
  if (!element) throw new Error(`The page lacks ${selector}`);
  return element;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Show a form's one message, or clear it. A form that is a mere row has it below itself. */
export function tell(form: HTMLElement, kind?: "error" | "good", ...content: (Node | string)[]): void {
  const card = form.closest(".card, .panel, dialog") ?? find("main");
  for (const old of card.querySelectorAll(".notice.told")) old.remove();
  if (!kind) return;
  const notice = make(
    "p",
    { className: `notice told ${kind}`, role: kind === "error" ? "alert" : "status" },
    ...content,
  );
  if (card === form) form.append(notice);
  else (form.closest("table, .heading, .row:not(form)") ?? form).after(notice);
  notice.scrollIntoView({ block: "nearest" });
}
