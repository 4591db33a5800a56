import { render } from "preact";
import { site } from "../runtime/tabcall";
import { Engine } from "./state/engine";
import { messageOf } from "./state/notices";
import { Session } from "./state/session";
import "./styles/index.css";
import { Page } from "./views/Page";

const engine = new Engine();
const root = document.getElementById("page") as HTMLElement;

site()
  .then((site) => Session.open(site, engine))
  .then(
    (session) => render(<Page session={session} />, root),
    (error) =>
      render(
        <div class="banner error" role="alert">
          {messageOf(error)}
        </div>,
        root,
      ),
  );
