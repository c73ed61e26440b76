/** Hide the fields of the methods that are not chosen, and the file field unless a file is the start. */
export function showOnlyWhatApplies(form: HTMLFormElement): void {
  const update = () => {
    const chosen = new FormData(form);
    for (const group of form.querySelectorAll<HTMLElement>("[data-method]")) {
      group.hidden = !group.dataset.method?.split(" ").includes(String(chosen.get("method")));
    }
    for (const group of form.querySelectorAll<HTMLElement>("[data-start-source]")) {
      group.hidden = group.dataset.startSource !== chosen.get("start_source");
    }
  };
  form.addEventListener("change", update);
  update();
}
