import { fill, h, page } from "../shared/dom.js";
import { post } from "../shared/http.js";
import { logo } from "../shared/icons.js";
import { t } from "../shared/language.js";
import { appearance, notice } from "../shared/parts.js";

function form(problem) {
  const name = h("input", { required: true, autocomplete: "username", autofocus: true });
  const token = h("input", { required: true, type: "password", autocomplete: "current-password" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await post("api/sign-in", { name: name.value, token: token.value });
      location.reload();
    } catch (error) {
      fill(problem, notice(error.code === "unauthorized" ? t("signIn.wrong") : error.message));
    }
  }
  return h(
    "form.stack",
    { onsubmit },
    h("label.field", t("signIn.name"), name),
    h("label.field", t("signIn.token"), token),
    h("button.button.primary", t("signIn.submit")),
  );
}

export function signIn() {
  const why = page.spent ? t("signIn.spent") : page.refusal;
  const problem = h("div", why && notice(why));
  return h(
    "main.alone",
    logo(),
    h(
      "div",
      h("h1", t("signIn.title")),
      h("p.muted", t(page.takesToken ? "signIn.lead" : "signIn.how")),
    ),
    page.takesToken && form(problem),
    problem,
    appearance(),
  );
}
