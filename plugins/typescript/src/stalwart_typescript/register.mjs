// Node wants an import's exact file name, and TypeScript projects write "./db" or "./db.js".
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    const stem = specifier.replace(/\.m?js$/, "");
    for (const ending of specifier.startsWith(".") ? [".ts", ".mts", "/index.ts", ".js"] : []) {
      try {
        return await next(stem + ending, context);
      } catch {
        continue;
      }
    }
    throw error;
  }
}
