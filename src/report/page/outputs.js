// Shows two arms' tokens side by side, and test images with an arm's answer.

const quoted = text => text === "" ? "the end" : JSON.stringify(text);

// Maps a divergence to a colour strength, from 0 at 0.0001 nats to 100 at 1 nat.
const heat = shift => shift > 0 ? Math.round(25 * Math.max(0, Math.min(4, Math.log10(shift) + 4))) : 0;

function likeliest(exhibit, position) {
  const listed = top => top.map(
      ([text, logprob]) => html(
          "span", {class: "likely"}, `${JSON.stringify(text)} ${(100 * Math.exp(logprob)).toFixed(1)}%`));
  const side = name => html(
      "code", {}, position[name + "_top"]?.length ? listed(position[name + "_top"]) : quoted(position[name]));
  return [position.index + 1, figureText(position.shift), side("base"), side("new")];
}

function traceView(exhibit, trace) {
  const head = ["token", "nats", exhibit.base, exhibit.new];
  const chosen = html("div", {"aria-live": "polite"});
  const column = name => {
    const tokens = trace.positions.map(
        position => html(
            "span", {
              class: position.flipped ? "token flipped" : "token",
              style: `--shift: ${heat(position.shift)}%`,
              onfocus: () => chosen.replaceChildren(table([head, likeliest(exhibit, position)])),
            },
            position[name].replaceAll("\n", "↵") || "∅"));
    const box = html("div", {class: "tokens"}, tokens.length ? tokens : trace[name + "_text"]);
    rove(box, tokens);
    return html("div", {}, note(exhibit[name]), box);
  };
  const flips = trace.positions.filter(position => position.flipped);
  return [
    html("div", {class: "pair"}, column("base"), column("new")),
    chosen,
    flips.length > 0 && table([head, ...flips.map(position => likeliest(exhibit, position))]),
    trace.base_text !== trace.new_text &&
        fold(
            "The prompt, and each arm's own reply",
            () =>
                [html("pre", {}, trace.prompt),
                 html(
                     "div", {class: "pair"}, html("pre", {}, trace.base_text),
                     html("pre", {}, trace.new_text))]),
  ];
}

function outputsView(exhibit, openFirst) {
  const largest = trace => Math.max(0, ...trace.positions.map(position => position.shift ?? 0));
  const differs = trace => trace.base_text !== trace.new_text;
  const traces = [...exhibit.traces].sort((a, b) => differs(b) - differs(a) || largest(b) - largest(a));
  const line = (trace, i) => {
    const flips = trace.positions.filter(position => position.flipped).length;
    const title = html(
        "span", {class: differs(trace) ? "unresolved" : "pass"},
        html("span", {class: "status"}, differs(trace) ? "other text" : "same text"),
        html(
            "span", {},
            `${flips} of ${trace.positions.length} changed, shifts to ${figureText(largest(trace))}`),
        html("span", {}, shortened(trace.prompt.replace(/\s+/g, " "), 90)));
    return fold(title, () => traceView(exhibit, trace), i === 0 && openFirst);
  };
  const shown = 5;
  return [
    html("h3", {}, exhibit.label), traces.slice(0, shown).map(line),
    traces.length > shown &&
        fold(`${traces.length - shown} more prompts`, () => traces.slice(shown).map(trace => line(trace)))
  ];
}

function imagesView({title, pictures, answer, boxes}) {
  const frame = ([left, top, right, bottom], kind) => svg("rect", {
    class: kind,
    x: Math.min(left, right),
    y: Math.min(top, bottom),
    width: Math.abs(right - left),
    height: Math.abs(bottom - top)
  });
  const drawn = ({width, height, png}) =>
      svg("svg", {
        class: "picture",
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": title,
        style: `max-width: min(100%, ${width}px)`
      },
          svg("image", {href: "data:image/png;base64," + png, width, height}),
          boxes?.truth.map(({box}) => frame(box, "truth")),
          boxes?.answer.map(
              ({label, box}) => [frame(box, "answer"), svg("text", {x: box[0] + 4, y: box[3] + 32}, label)]));
  return html(
      "figure", {style: "width: 30rem"}, html("figcaption", {}, title), pictures.map(drawn),
      boxes && note("Dashed boxes are the truth, and solid ones the model's."),
      html("pre", {}, answer || "(no text)"));
}

function ladderView(exhibits) {
  const labels = Object.keys(exhibits[0].readings)
                     .filter(name => name.startsWith("ladder."))
                     .sort((a, b) => parseInt(a.slice(7)) - parseInt(b.slice(7)));
  const names = [...new Set([...labels, ...Object.keys(exhibits[0].readings)])];
  return html(
      "div", {class: "charts"},
      curveChart(
          `Tokens of an image: ${exhibits[0].label}`,
          exhibits.map(({arm, readings}) => [arm, placed(labels, name => readings[name]?.value)]),
          {labels: labels.map(name => name.slice(7))}),
      table([
        ["", ...exhibits.map(({arm}) => arm)],
        ...names.map(
            name => [name, ...exhibits.map(({readings}) => readings[name]?.value ?? readings[name]?.absent)])
      ]));
}
