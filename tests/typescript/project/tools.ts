import { type Line, Speed, ToolSaid } from "./types.js";

type StalwartContext = { user: string; callId: string; secrets: Record<string, string> };

/** Give the arguments back. */
export function echo({ text, amount }: { text: string; amount: number }) {
  console.log("noise");
  return { text, amount };
}

/**
 * Save some text.
 * @param text - What to save.
 * @writes
 * @undo {"tool": "decline"}
 * @at_most 5
 */
// a remark between the two
export const save = async (text: string): Promise<void> => {};

/** Do nothing. @writes */
export function decline(): never {
  throw new ToolSaid("Declined.");
}

/** Plan a delivery. */
export function plan(lines: Line[], call: StalwartContext, speed: Speed = Speed.Slow, note: "a" | "b" | null = "a") {
  const year = lines[0].parts?.[0].due?.getUTCFullYear();
  return { year, speed, note, user: call.user, key: process.env.KEY, other: process.env.OTHER ?? null };
}

/** End in the way that is named. @writes */
export async function end(how: string) {
  if (how === "exit") process.exit(1);
  if (how === "timeout") throw new Error("no", { cause: { code: "UND_ERR_HEADERS_TIMEOUT" } });
  if (how === "error") throw new Error("no");
  return NaN;
}

export function _hidden() {}
export { echo as again };
