// Place: ground control points on the reference frame, saved as the file that `ingest --gcps` reads.

import { get, getPicture, latest, put } from "../api.js";
import { facts, field, fill, h, iconButton, section, select } from "../dom.js";
import { number, plural, quoted } from "../format.js";
import * as stage from "../stage.js";
import { set, state } from "../state.js";

const SYSTEMS = [
  ["degrees", "Latitude, longitude (WGS 84)"],
  ["projected", "Easting, northing"],
];
// Two coordinates in one paste. A space parts them only where it cannot lie within one, as it does in "N 41 23.2".
const PAIR =
  /^\s*(\S.*?)(?:\s*[;\t]\s*|,\s+|(?<=\.\d+)(?:,|\s+(?=-?\d))|(?<=\d.*[NS])\s+|(?<=^\s*[NS].*)\s+(?=[EW]))(\S.*?)\s*$/;
const [intro, list, result] = [section(null), section(null), section(null)];
let sheet = null; // { region, file, version, frame, crs, points }, and the server's last word on them
let rows = [];

/** Latitude is typed first, though the file has longitude first. */
const axes = () =>
  sheet.crs === null
    ? [
        [1, "Latitude"],
        [0, "Longitude"],
      ]
    : [
        [0, "Easting"],
        [1, "Northing"],
      ];
const metres = (value) => (Number.isFinite(value) ? `${value.toFixed(value < 100 ? 1 : 0)} m` : "–");

const save = latest(async () => {
  const own = sheet;
  const { region, crs, points, version } = own;
  const answer = await put("points", { region }, { crs, points, version }).catch((error) => error);
  Object.assign(own, answer instanceof Error ? { fit: null, problem: `Not saved. ${answer.message}` } : answer);
  if (own === sheet) renderResult();
});

const open = latest(async () => {
  const region = state.region.name;
  try {
    if (sheet?.region !== region || state.shown === null) sheet = { region, ...(await get("points")) };
  } catch (error) {
    sheet = null;
    return fill(place.panel, section(null, h("p.notice.bad", error.message)));
  }
  if (state.mode !== place) return;
  set({ frame: sheet.frame });
  fill(place.panel, intro, list, result);
  renderIntro();
  renderPoints();
});

function changed() {
  Object.assign(sheet, { mistakes: {}, fit: null });
  renderPoints();
  save();
}

function click(pixel, event) {
  if (!sheet || state.shown !== sheet.frame || event.button) return;
  sheet.points.push({ pixel, place: ["", ""], enabled: true });
  changed();
  rows.at(-1).inputs[0].focus();
}

function renderIntro() {
  const use = (crs) => {
    // What was typed stays in its field.
    if ((crs === null) !== (sheet.crs === null)) for (const point of sheet.points) point.place.reverse();
    sheet.crs = crs;
    changed();
  };
  const code = h("input", { type: "text", value: sheet.crs ?? "", placeholder: "EPSG:32647" });
  code.onchange = () => use(code.value);
  const codeField = Object.assign(field("Their coordinate system", code), { hidden: sheet.crs === null });
  const chooseSystem = (system) => {
    codeField.hidden = system === "degrees";
    code.value ||= state.region.place?.crs ?? "";
    use(codeField.hidden ? null : code.value);
  };
  fill(intro, [
    h("h2", "Put the region on the map"),
    h(
      "p.hint",
      `Points are placed on frame ${sheet.frame}. Click on landmarks that are far apart, and type where they are.`,
    ),
    select(SYSTEMS, sheet.crs === null ? "degrees" : "projected", chooseSystem, { ariaLabel: "Coordinates" }),
    codeField,
  ]);
}

function row(point, at) {
  const inputs = axes().map(([axis, name]) => {
    const input = h("input", {
      type: "text",
      value: point.place[axis],
      placeholder: name,
      ariaLabel: `${name} ${at + 1}`,
      maxLength: 60,
    });
    input.oninput = () => (point.place[axis] = input.value);
    input.onchange = save;
    input.onpaste = (event) => {
      const [, ...pair] = event.clipboardData.getData("text").match(PAIR) ?? [];
      if (!pair.length) return;
      event.preventDefault();
      axes().forEach(([axis], side) => (inputs[side].value = point.place[axis] = pair[side]));
      save();
    };
    return input;
  });
  const use = h(
    "button.number",
    { ariaPressed: String(point.enabled), title: "Use this point, or leave it out" },
    at + 1,
  );
  use.onclick = () => {
    point.enabled = !point.enabled;
    changed();
  };
  const remove = iconButton("remove", `Remove point ${at + 1}`, () => sheet.points.splice(at, 1) && changed());
  const [misfit, mistake] = [h("span.hint.misfit"), h("p")];
  return { inputs, misfit, mistake, element: h("div.point", use, inputs, misfit, remove, mistake) };
}

function renderPoints() {
  rows = sheet.points.map(row);
  const heads = h(
    "div.point",
    h("span"),
    axes().map(([, name]) => h("span.hint", name)),
    h("span.hint.misfit", "Error"),
  );
  const none = h("p.hint", "No points yet. Scroll on the picture to zoom in.");
  fill(list, rows.length ? [heads, rows.map((each) => each.element)] : none);
  stage.drawPins(
    sheet.points.map((point, at) => ({
      point: point.pixel,
      kind: point.enabled ? "control" : "control.dim",
      label: at + 1,
      title: "Drag to move",
      click: () => rows[at].inputs[0].focus(),
      drop: (pixel) => (point.pixel = pixel) && changed(),
    })),
  );
  renderResult();
}

function renderResult() {
  const { fit, problem, mistakes, used, file, region, points } = sheet;
  rows.forEach(({ misfit, mistake }, at) => {
    fill(misfit, points[at].enabled ? metres(fit?.misfits_m[at]) : "Left out");
    fill(mistake, mistakes?.[at]);
  });
  const words = ["firesentry-data", "ingest", "SOURCE", state.store.path, "--region", region, "--gcps", file];
  const known = state.region.place;
  fill(result, [
    problem && h("p.notice.bad", problem),
    !fit &&
      !problem &&
      used < 3 &&
      h(
        "p.notice",
        `It takes ${plural(3 - used, used ? "more point" : "point")} with coordinates. Five show the error.`,
      ),
    fit && [
      facts([
        ["Typical error", used > 4 ? metres(fit.georeference_residual_m) : "Unknown below 5 points"],
        ["Pixel", `${fit.pixel_size_m.map(number).join(" × ")} m`],
      ]),
      h("p.hint", "The points are saved. To apply them, repeat your ingest command with its other options:"),
      h("code.command", words.map(quoted).join(" ")),
    ],
    !fit && known && h("p.hint", `The region has a place already, from ${known.method}.`),
  ]);
}

export const place = {
  name: "place",
  title: "Place",
  panel: h("div", section(null, h("p.hint", "Reading the points…"))),
  still: true,
  open,
  click,
  picture: (frame) => getPicture("picture", { frame, name: state.picture === "ir" ? "camera" : state.picture }),
};
