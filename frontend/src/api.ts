export const API = "/api/v1/";
// Deleting an upload needs this header, and nothing else minds it.
export const HEADERS = {
  "X-CSRFToken": document.querySelector<HTMLMetaElement>("meta[name=csrf-token]")?.content ?? "",
  "Tus-Resumable": "1.0.0",
};

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly answer: unknown,
  ) {
    super(explain(answer) || `The server answered ${status}.`);
  }
}

export async function call<T>(method: string, url: string, body?: object): Promise<T> {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(url, {
    method,
    headers: { ...HEADERS, ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error("The server cannot be reached. Check the connection, then try again.");
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

function explain(answer: unknown): string {
  if (typeof answer === "string" && answer.startsWith("CSRF")) return "This page is out of date. Load it again.";
  if (typeof answer !== "object" || answer === null) return String(answer ?? "");
  const named = (field: string) => (/^(detail|problems|\d+)$/.test(field) ? "" : `${field.replaceAll("_", " ")}: `);
  return Object.entries(answer)
    .map(([field, problem]) => named(field) + explain(problem))
    .join(" ")
    .trim();
}
