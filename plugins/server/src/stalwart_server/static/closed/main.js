// In place of the chat page, for someone who is not identified.

import { h, mount, page } from "../shared/dom.js";
import { logo } from "../shared/icons.js";
import { learn, t } from "../shared/language.js";
import { appearance } from "../shared/parts.js";

learn({
  closed: [
    "This page is for people who have signed in. Sign in to the application that sent you here, and come back.",
    "Esta página é para quem já entrou. Entre no aplicativo que trouxe você até aqui e volte.",
  ],
});

mount(h("main.alone", logo(), h("h1", page.title), h("p.muted", t("closed")), appearance()));
