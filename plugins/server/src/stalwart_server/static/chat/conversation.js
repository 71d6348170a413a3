// One thread: what the server holds of it, and the turn that is on its way.

import { announce, kept } from "../shared/dom.js";
import { Failure, get, post } from "../shared/http.js";
import { language, t } from "../shared/language.js";
import { stream } from "./stream.js";

export function newName() {
  const bytes = crypto.getRandomValues(new Uint8Array(10));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Conversation {
  state = { history: [], decisions: [], pending: [], running: false, thumbs: {} };
  /** `{input, id, known, text, calls}`, where `known` counts the entries before it. */
  live = null;
  steered = [];
  stopping = false;
  deciding = false;
  /** `{text, retry, passing}`. A passing one goes when the server answers again. */
  problem = null;
  loaded = false;
  #asked = 0;

  /** `changed()` redraws, and `giveBack(text)` returns words that were not taken. */
  constructor(threadId, changed, giveBack) {
    Object.assign(this, { threadId, changed, giveBack });
    // A turn is kept until it is answered. Its id makes it safe to send again after a reload.
    this.outbox = kept("sessionStorage", `outbox:${threadId}`);
  }

  get running() {
    return this.live ? !this.problem?.retry : this.state.running || this.deciding;
  }

  async open() {
    await this.refresh();
    const unsent = this.outbox.get();
    if (unsent && !this.live) await this.#take(unsent);
  }

  async refresh(ended = null) {
    const asked = ++this.#asked;
    try {
      const state = await get("history", { threadId: this.threadId });
      if (asked === this.#asked || ended) this.#hear(state);
      if (this.problem?.passing) this.problem = null;
    } catch (error) {
      this.problem ??= { text: error.message, passing: true };
    }
    if (ended && this.live === ended) this.live = null;
    if (!this.running) this.stopping = false;
    this.changed();
  }

  #hear(state) {
    const replies = ({ history }) => history.filter(({ status }) => status);
    const fresh = replies(state).slice(replies(this.state).length);
    if (this.loaded && fresh.length) announce(fresh.map(({ text }) => text).join(" "));
    Object.assign(this, { state, loaded: true });
  }

  send(input) {
    if (this.running) return this.#steer(input);
    if (this.live) this.giveBack(this.live.input);
    const turn = { input, id: newName(), language, known: this.state.history.length };
    this.outbox.set(turn);
    return this.#take(turn);
  }

  async #take({ known, ...turn }) {
    const live = { ...turn, known, text: "", calls: [] };
    Object.assign(this, { live, problem: null, loaded: true });
    this.changed();
    try {
      const done = await stream({ ...turn, threadId: this.threadId }, (name, data) => {
        if (name === "chunk") live.text += data.choices[0].delta.content;
        if (name === "tool") live.calls = [...live.calls.filter(({ id }) => id !== data.id), data];
        this.changed();
      });
      if (!done.success && !done.reply) throw new Failure(done);
      if (!done.success) this.problem = { text: done.error };
    } catch (error) {
      const again = error.code === "offline" || error.code === "storage_unavailable";
      this.problem = {
        text: error.message,
        retry: again && (() => this.#take({ known, ...turn })),
      };
      if (again) return this.changed();
      this.giveBack(turn.input);
    }
    await this.refresh(live);
    this.outbox.set(null);
  }

  async #steer(input) {
    const added = { text: input };
    this.steered.push(added);
    this.changed();
    try {
      await post("steer", { input, language, threadId: this.threadId, id: newName() });
    } catch (error) {
      this.problem = { text: error.message };
      this.giveBack(input);
    }
    this.steered = this.steered.filter((other) => other !== added);
    await this.refresh();
  }

  async stop() {
    try {
      this.stopping = (await post("cancel", { threadId: this.threadId })).cancelled;
    } catch (error) {
      this.problem = { text: error.message, passing: true };
    }
    this.changed();
  }

  /** Throws what the card should show. */
  async decide({ id }, decision, edits) {
    Object.assign(this, { problem: null, deciding: true });
    this.changed();
    try {
      const { reply } = await post("confirm", {
        id,
        decision,
        threadId: this.threadId,
        arguments: edits,
      });
      if (reply.waiting.some((call) => call.id === id)) throw new Error(reply.text);
    } catch (error) {
      if (!error.code || error.code === "offline") throw error;
      this.problem = { text: error.code === "conflict" ? t("settled") : error.message };
    } finally {
      this.deciding = false;
      await this.refresh();
    }
  }

  rate(run, thumb) {
    return post("feedback", { threadId: this.threadId, run, thumb });
  }
}
