// Says where the waiting is, when it is worst and for what. A click goes there.
"use strict";

function showTroubles(replay, words, goTo) {
  const { troubles, elements } = replay;
  const strong = (text) => html("b", {}, text);
  const when = (time) =>
    replay.clock ? words.time(time).replace(/^(\d\d:\d\d):\d\d$/, "$1") : words.duration(time);
  const button = (trouble, ...children) => {
    const element = html("button", {}, ...children);
    element.addEventListener("click", () => goTo(trouble));
    return element;
  };
  const causes = (trouble) => {
    const main = trouble.causes.filter(([, share]) => share >= 0.1);
    const named = main.map(([cause, share]) =>
      main.length > 1 ? `${cause} (${percent(share)})` : cause,
    );
    return main.length ? `for ${named.join(", ")}` : "";
  };

  const row = (trouble, rank) => {
    const { place, share, most, worst } = trouble;
    const fill = html("i", {
      style: `width: ${100 * share}%; background: ${seriesColor(trouble, rank)}`,
    });
    const name = html(
      "span",
      {},
      strong(elements[place]?.name ?? "elsewhere"),
      ` ${causes(trouble)}`,
    );
    const heading = html("span", { class: "bar" }, name, strong(percent(share)));
    const peak = html("small", {}, `worst at ${when(worst)}, with ${whole(most)} waiting`);
    return html("li", {}, button(trouble, heading, html("span", { class: "meter" }, fill), peak));
  };
  byId("troubles").append(...troubles.map(row));

  const [first] = troubles;
  byId("trouble").hidden = !first;
  if (!first) return setText(byId("headline"), "Nobody waits in this replay.");
  const where = ["The most waiting is at ", strong(elements[first.place].name)];
  const why = [
    ", for ",
    strong(first.causes[0][0]),
    ". It is worst at ",
    strong(when(first.worst)),
  ];
  const go = html("span", { class: "go" }, "Show me");
  byId("headline").append(
    button(first, ...where, ...why, `, with ${whole(first.most)} waiting. `, go),
  );
}
