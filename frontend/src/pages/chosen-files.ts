import { find } from "../dom";

/** Files by their paths, with the folders that they were chosen in. */
export type Chosen = Map<string, File>;

const isClutter = (path: string) => /(^|\/)(\.|__MACOSX|Thumbs\.db|desktop\.ini)/i.test(path);

export function onFilesChosen(zone: HTMLElement, take: (files: Chosen) => void): void {
  function choose(files: [string, File][]): void {
    const chosen = new Map(files.filter(([path]) => !isClutter(path)).sort(([a], [b]) => (a < b ? -1 : 1)));
    find("[data-chosen]", zone).textContent =
      `${chosen.size} ${chosen.size === 1 ? "file" : "files"}, ${sizeText(bytesOf(chosen))}`;
    take(chosen);
  }

  for (const picker of zone.querySelectorAll("input")) {
    picker.addEventListener("change", () =>
      choose([...(picker.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file])),
    );
  }
  // Anywhere on the page: beside the zone, the browser would leave the page to show the file.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (entries.length) choose((await Promise.all(entries.map(filesIn))).flat());
  });
}

async function filesIn(entry: FileSystemEntry): Promise<[string, File][]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: [string, File][][] = [];
  for (;;) {
    // A folder's entries come a hundred at a time.
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (!batch.length) return files.flat();
    files.push(...(await Promise.all(batch.map(filesIn))));
  }
}

export function bytesOf(files: Chosen): number {
  return [...files.values()].reduce((bytes, file) => bytes + file.size, 0);
}

export function sizeText(bytes: number): string {
  return bytes < 2 ** 30 ? `${(bytes / 2 ** 20).toFixed(1)} MB` : `${(bytes / 2 ** 30).toFixed(2)} GB`;
}
