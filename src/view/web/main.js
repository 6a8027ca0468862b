// Starts the page. One that shows a change has two sides, of which one is in the document at a time.

import { modelOf } from "./model.js";
import { startSide } from "./side.js";
import { select } from "./support.js";

const FRAME = ["header", "main"];

/** @param {Page[]} pages One, the mappings before and after a change, or a system and its modules. */
function startPage(pages) {
  const blank = FRAME.map((tag) => select(tag).cloneNode(true));
  /** Each is drawn when it is first shown. @type {Map<Page, {side: Side, frame: Node[]}>} */
  const started = new Map();
  /** @type {Side | null} */
  let current = null;

  /** @type {(name: string | null) => Side} */
  const turnTo = (name) => {
    const page = pages.find((it) => (it.change?.side ?? it.tab ?? "") === name) ?? pages[pages.length - 1];
    const [previous, known] = [current, started.get(page)];
    if (previous && previous === known?.side) return previous;
    const frame = known?.frame ?? blank.map((it) => it.cloneNode(true));
    FRAME.forEach((tag, index) => select(tag).replaceWith(frame[index]));
    document.title = `${page.title} · Loom`;
    document.body.dataset.status = page.status;
    current = known?.side ?? startSide(modelOf(page), turnByHand);
    if (!known && page.tab) fillTabs(page);
    started.set(page, { side: current, frame });
    if (previous && !page.tab) current.takeOver(previous);
    return current;
  };
  /** The pressed button has left the document, so its twin takes the keyboard. @param {string} name */
  const turnByHand = (name) => {
    turnTo(name);
    select("#sides [aria-pressed=true]").focus();
  };
  const fillTabs = (/** @type {Page} */ shown) => {
    const buttons = pages.map(({ tab }) => {
      const button = Object.assign(document.createElement("button"), { textContent: tab, value: tab });
      button.setAttribute("aria-pressed", String(tab === shown.tab));
      button.addEventListener("click", () => turnByHand(tab ?? ""));
      return button;
    });
    select("#sides").replaceChildren(...buttons);
    Object.assign(select("#sides"), { hidden: false, ariaLabel: "The system, or a kind of core" });
  };

  const followFragment = () => {
    const fragment = location.hash;
    turnTo(new URLSearchParams(fragment.slice(1)).get("side")).follow(fragment);
  };
  addEventListener("hashchange", followFragment);
  addEventListener("keydown", (event) => {
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey && !(event.target instanceof HTMLInputElement);
    if (event.key === "Escape") current?.unpin();
    if (event.key === "b" && isPlain && pages[0].change) {
      turnByHand(current === started.get(pages[0])?.side ? "after" : "before");
    }
  });
  followFragment();
}

startPage(JSON.parse(select("#data").textContent ?? ""));
